"""Finds the packages that use the host's PAM or drivers: NVIDIA's, or for graphics and ODBC."""

import re
from collections.abc import Iterable, Iterator, Sequence

from gen2nix import data
from gen2nix.builders.bootstrap import names
from gen2nix.data import catalog
from gen2nix.decide.needs.linked import OPENED, Linked
from gen2nix.decide.plugins import is_in_a_plugin_directory
from gen2nix.model.facts import ElfFile
from gen2nix.model.needs import (
    Cuda,
    Glibc,
    HostDrivers,
    Library,
    LibraryPackage,
    Opened,
    SystemDependency,
    build_needs,
)
from gen2nix.model.packages import Node, Packages, matches_any

_CUDA = "libcuda.so.1"

# auditwheel puts a hash into the name of each library that it adds to a wheel.
_BUNDLED = re.compile(r"(lib.+)-[0-9a-f]{8}\..+")


class GpuDriver(HostDrivers):
    """A need for a library of NVIDIA's driver, whose name is a soname."""


def gpu_driver_needs(
    packages: Packages, needs: Sequence[SystemDependency]
) -> Iterator[SystemDependency]:
    users = set()
    for node in packages.nodes.values():
        linked = [need for need in build_needs(needs, node.id) if isinstance(need, Linked)]
        for library, evidence in _driver_uses(node, linked):
            if not matches_any(library, node.rules.without):
                users.add(node.id)
                yield GpuDriver(node.id, library, "run", evidence)

    for library in packages.settings.system_libraries:
        if names.is_driver(library):
            yield GpuDriver("", library, "run", "the `system-libraries` setting names it")
    has_user = any(node.id in users for node in packages.environment)
    if not has_user and any(isinstance(need, Cuda) for need in needs):
        yield GpuDriver("", _CUDA, "run", "the environment has CUDA")


def withheld_libraries(node: Node) -> Iterator[tuple[str, str]]:
    """Yields the driver's libraries that the package names and does not get, with the reason."""
    for hint in node.facts.drivers:
        if hint.is_optional:
            remedy = "the package is not about GPUs, so only system-libraries brings it in"
            yield hint.name, f"{hint.evidence}, but {remedy}"
    for library, evidence in _driver_uses(node, []):
        if matches_any(library, node.rules.without):
            yield library, f"{evidence}, but `without` names it"


def _driver_uses(node: Node, linked: Sequence[SystemDependency]) -> Iterator[tuple[str, str]]:
    """Yields libraries of the driver with their evidence, the most telling first."""
    for need in linked:
        if names.is_driver(need.name):
            yield need.name, need.evidence
    for library in sorted(node.links):
        if names.is_driver(library):
            yield library, "one of its files links it"
    if node.component:
        yield _CUDA, "it is a part of CUDA"
    if any(file.kernels for file in node.facts.elf):
        yield _CUDA, "it has GPU kernels"
    if any(need.name in data.toolkit_sonames(None) for need in linked):
        yield _CUDA, "it links CUDA"
    for hint in node.facts.drivers:
        if not hint.is_optional:
            yield hint.name, hint.evidence
    if node.rules.driver:
        yield _CUDA, OPENED
    for library in node.rules.loads:
        if names.is_driver(library):
            yield library, OPENED


def host_driver_needs(
    packages: Packages, needs: Sequence[SystemDependency]
) -> Iterator[SystemDependency]:
    installed = {node.id: node for node in packages.installed}
    for need in needs:
        row = need.system_package
        if not isinstance(need, Library | Opened):
            continue
        if not (isinstance(row, LibraryPackage) and row.opens_drivers):
            continue
        node = installed.get(need.package)
        if need.package and node is None:  # Only a build uses the package.
            continue
        if node and _is_incidental(node, need):
            continue
        yield HostDrivers(need.package, need.name, "run", need.evidence)
        renderer = catalog.find("name", row.renderer) if row.renderer else None
        if renderer and not (node and node.declines(renderer)):
            evidence = f"it renders through {need.name} where the host has no driver"
            yield Opened(need.package, renderer.key, "run", evidence, renderer, is_optional=True)

    for node in packages.installed:
        yield from _needs_of_bundled_libraries(node)


def pam_needs(packages: Packages, _: Sequence[SystemDependency]) -> Iterator[SystemDependency]:
    uses = {"": dict.fromkeys(packages.settings.system_libraries, "`system-libraries` names it")}
    for node in packages.installed:
        opened = dict.fromkeys([*node.facts.loads, *node.rules.system_libraries], OPENED)
        linked = dict.fromkeys(sorted(node.links - node.offers), "one of its files links it")
        uses[node.id] = opened | linked
    for package_id, evidence_by_library in uses.items():
        declined = packages.nodes[package_id].rules.without if package_id else ()
        for library, evidence in evidence_by_library.items():
            soname = library.partition(".so")[0] + ".so.0"
            if names.is_pam(library) and not matches_any(soname, declined):
                yield HostDrivers(package_id, soname, "run", f"{evidence}, and PAM is the host's")
                # The host's modules load only into a glibc that has all that they use.
                yield Glibc(package_id, data.system().glibcs[-1], "run", "PAM")


def capabilities(packages: Packages, needs: Sequence[SystemDependency]) -> list[str]:
    """Returns the parts of the driver, beyond computing, that a container must ask NVIDIA for."""
    users = {"", *(node.id for node in packages.environment)}
    used = {need.name for need in needs if isinstance(need, HostDrivers) and need.package in users}
    for node in packages.environment:
        named = [*node.links, *node.facts.loads, *node.rules.loads]
        for opens in node.facts.opens:
            # Only a dispatcher opens that library, so a file that names it is a profiler's list.
            if "libGLX_nvidia.so.0" not in opens.names:
                named += opens.names
        used.update(filter(names.is_driver, named))
    wanted = []
    for capability, globs in data.cuda().capabilities.items():
        if any(matches_any(library, globs) for library in used):
            wanted.append(capability)
    return wanted


def _needs_of_bundled_libraries(node: Node) -> Iterator[HostDrivers]:
    for library in sorted(node.offers):
        match = _BUNDLED.fullmatch(library)
        row = catalog.of_soname(f"{match[1]}.so") if match else None
        if row and row.opens_drivers and not node.declines(row, library):
            evidence = "the wheel has this library, which opens the host's drivers"
            yield HostDrivers(node.id, library, "run", evidence)


def _is_incidental(node: Node, need: SystemDependency) -> bool:
    """Tells whether only a toolkit in the wheel names the library, as OpenCV's Qt names OpenGL."""
    stem = need.name.partition(".so")[0]

    def is_among(sonames: Iterable[str]) -> bool:
        return any(soname.partition(".so")[0] == stem for soname in sonames)

    if is_among([*node.facts.loads, *node.rules.loads, *node.rules.system_libraries]):
        return False
    openers = {opens.path for opens in node.facts.opens if is_among(opens.names)}
    users = [file for file in node.facts.elf if file.path in openers or is_among(file.needs)]
    if not users:
        return False
    if is_among(node.offers):  # Chromium has its own renderer.
        return True
    return all(map(_is_auxiliary, users))


def _is_auxiliary(file: ElfFile) -> bool:
    """Tells a program, a bundled library or a plug-in from the package's own libraries."""
    return bool(file.program or _BUNDLED.fullmatch(file.name) or is_in_a_plugin_directory(file))
