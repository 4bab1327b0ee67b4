"""Finds the packages that use the host's drivers: NVIDIA's, or those for graphics and ODBC."""

import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from gen2nix import data
from gen2nix.builders.bootstrap import names
from gen2nix.data import catalog
from gen2nix.decide.needs.linked import OPENED, Linked
from gen2nix.decide.plugins import is_in_a_plugin_directory
from gen2nix.model.facts import ElfFile
from gen2nix.model.needs import Cuda, HostDrivers, Library, LibraryPackage, Opened, SystemDependency
from gen2nix.model.packages import Node, Packages

_CUDA = "libcuda.so.1"

# auditwheel puts a hash into the name of each library that it adds to a wheel.
_BUNDLED = re.compile(r"(lib.+)-[0-9a-f]{8}\..+")


class GpuDriver(HostDrivers):
    """A need for a library of NVIDIA's driver, whose name is a soname."""


def gpu_driver_needs(
    packages: Packages, found: Sequence[SystemDependency]
) -> Iterator[SystemDependency]:
    linked: dict[str, list[SystemDependency]] = {}
    for need in found:
        if isinstance(need, Linked) and need.when == "build":
            linked.setdefault(need.package, []).append(need)
    users = set()
    for id, node in packages.nodes.items():
        for library, evidence in _uses(node, linked.get(id, [])):
            if not _is_declined(node, library):
                users.add(id)
                yield GpuDriver(id, library, "run", evidence)

    for library in filter(names.is_driver, packages.settings.system_libraries):
        yield GpuDriver("", library, "run", "the `system-libraries` setting names it")
    has_user = any(node.id in users for node in packages.environment)
    if not has_user and any(isinstance(need, Cuda) for need in found):
        yield GpuDriver("", _CUDA, "run", "the environment has CUDA")


def passed_over(node: Node) -> Iterator[tuple[str, str]]:
    """Yields the driver's libraries that the package names and does not get, with the reason."""
    for hint in node.facts.drivers or ():
        if hint.is_optional:
            remedy = "the package is not about GPUs, so only system-libraries brings it in"
            yield hint.name, f"{hint.evidence}, but {remedy}"
    for library, evidence in _uses(node, []):
        if _is_declined(node, library):
            yield library, f"{evidence}, but `without` names it"


def _is_declined(node: Node, library: str) -> bool:
    return any(fnmatchcase(library, glob) for glob in node.rules.without)


def _uses(node: Node, linked: Sequence[SystemDependency]) -> Iterator[tuple[str, str]]:
    """Yields libraries of the driver with their evidence, the most telling first."""
    for need in linked:
        if names.is_driver(need.name):
            yield need.name, need.evidence
    for library in filter(names.is_driver, sorted(node.links)):
        yield library, "one of its files links it"
    if node.component:
        yield _CUDA, "it is a part of CUDA"
    if any(file.kernels for file in node.facts.elf):
        yield _CUDA, "it has GPU kernels"
    if any(need.name in data.toolkit_sonames(None) for need in linked):
        yield _CUDA, "it links CUDA"
    for hint in node.facts.drivers or ():
        if not hint.is_optional:
            yield hint.name, hint.evidence
    if node.rules.driver:
        yield _CUDA, OPENED
    for library in filter(names.is_driver, node.rules.loads):
        yield library, OPENED


def host_driver_needs(
    packages: Packages, found: Sequence[SystemDependency]
) -> Iterator[SystemDependency]:
    installed = {node.id: node for node in packages.installed}
    for need in found:
        row, node = need.system_package, installed.get(need.package)
        is_used = isinstance(need, Library | Opened) and (node or not need.package)
        if not (is_used and isinstance(row, LibraryPackage) and row.opens_drivers):
            continue
        if node and _is_incidental(node, need):
            continue
        yield HostDrivers(need.package, need.name, "run", need.evidence)
        renderer = catalog.find("name", row.renderer) if row.renderer else None
        if renderer and not (node and node.goes_without(renderer)):
            evidence = f"it renders through {need.name} where the host has no driver"
            yield Opened(need.package, renderer.key, "run", evidence, renderer, is_optional=True)

    for id, node in installed.items():
        for match in filter(None, map(_BUNDLED.fullmatch, sorted(node.offers))):
            row = catalog.of_soname(f"{match[1]}.so")
            if row and row.opens_drivers and not node.goes_without(row, match[0]):
                evidence = "the wheel has this library, which opens the host's drivers"
                yield HostDrivers(id, match[0], "run", evidence)


def _is_incidental(node: Node, need: SystemDependency) -> bool:
    """Tells whether only a toolkit in the wheel names the library, as OpenCV's Qt names OpenGL."""
    stem = need.name.partition(".so")[0]

    def is_among(names: Iterable[str]) -> bool:
        return any(name.partition(".so")[0] == stem for name in names)

    def is_own(file: ElfFile) -> bool:
        return not (file.program or _BUNDLED.fullmatch(file.name) or is_in_a_plugin_directory(file))

    opening = {it.path for it in node.facts.opens or () if is_among(it.names)}
    files = [file for file in node.facts.elf if file.path in opening or is_among(file.needs)]
    is_asked_for = is_among([*node.facts.loads, *node.rules.loads, *node.rules.system_libraries])
    if not files or is_asked_for:
        return False
    return is_among(node.offers) or not any(map(is_own, files))  # Chromium has its own renderer.
