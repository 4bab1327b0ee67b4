"""Finds the packages that use the host's drivers for graphics or ODBC, or a software renderer."""

import re
from collections.abc import Iterable, Iterator, Sequence

from gen2nix.data import catalog
from gen2nix.decide.plugins import is_in_a_plugin_folder
from gen2nix.model.facts import ElfFile
from gen2nix.model.needs import HostDrivers, Library, Need, Opened
from gen2nix.model.packages import Node, Packages
from gen2nix.model.providers import LibraryProvider

# auditwheel puts a hash into the name of each library that it adds to a wheel.
_BUNDLED = re.compile(r"(lib.+)-[0-9a-f]{8}\..+")


def needs(packages: Packages, found: Sequence[Need]) -> Iterator[Need]:
    installed = {node.id: node for node in packages.installed}
    for need in found:
        row, node = need.provider, installed.get(need.package)
        is_used = isinstance(need, Library | Opened) and (node or not need.package)
        if not (is_used and isinstance(row, LibraryProvider) and row.opens_drivers):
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


def _is_incidental(node: Node, need: Need) -> bool:
    """Tells whether only a toolkit in the wheel names the library, as OpenCV's Qt names OpenGL."""
    stem = need.name.partition(".so")[0]

    def is_among(names: Iterable[str]) -> bool:
        return any(name.partition(".so")[0] == stem for name in names)

    def is_own(file: ElfFile) -> bool:
        return not (file.program or _BUNDLED.fullmatch(file.name) or is_in_a_plugin_folder(file))

    opening = {it.path for it in node.facts.opens or () if is_among(it.names)}
    files = [file for file in node.facts.elf if file.path in opening or is_among(file.needs)]
    is_asked_for = is_among([*node.facts.loads, *node.rules.loads, *node.rules.system_libraries])
    if not files or is_asked_for:
        return False
    return is_among(node.offers) or not any(map(is_own, files))  # Chromium has its own renderer.
