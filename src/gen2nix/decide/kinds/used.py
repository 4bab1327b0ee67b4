"""Finds the programs that installed packages run, and the libraries that they are about."""

from collections.abc import Iterator, Sequence

from gen2nix.data import catalog
from gen2nix.model.facts import Clue
from gen2nix.model.needs import Need, Opened, Program, ShellProgram
from gen2nix.model.packages import Node, Packages, reachable
from gen2nix.model.providers import LibraryProvider, ProgramProvider, Provider


def needs(packages: Packages, found: Sequence[Need]) -> Iterator[Need]:
    for name in packages.settings.programs:
        row = catalog.program(name)
        yield Program("", row.key, "run", "the `programs` setting names it", row)
    for row in map(catalog.program, packages.settings.shell_programs):
        yield ShellProgram("", row.key, "run", "the `shell-programs` setting names it", row)
    has = {(it.package, it.provider.key) for it in found if it.provider}
    for node in packages.installed:
        for row in map(catalog.program, node.rules.programs):
            if not node.goes_without(row):
                evidence = node.rules.reason.rstrip(".") or "its `programs` setting names it"
                yield Program(node.id, row.key, "run", evidence, row)
        for clue, it in _lacking(packages, node):
            if isinstance(it, ProgramProvider) and not clue.is_optional:
                yield Program(node.id, it.key, "run", clue.evidence, it, is_optional=True)
            elif isinstance(it, LibraryProvider) and (node.id, it.key) not in has:
                yield Opened(node.id, it.key, "run", clue.evidence, it, is_optional=True)


def offers(packages: Packages) -> Iterator[tuple[Node, Clue, Provider]]:
    """Yields the programs that a package can use, and works without."""
    for node in packages.installed:
        yield from ((node, clue, row) for clue, row in _lacking(packages, node) if clue.is_optional)


def _lacking(packages: Packages, node: Node) -> Iterator[tuple[Clue, Provider]]:
    """Passes over what is turned off, and what the package's own wheels carry."""
    for clue in (it for it in packages.clues(node) if it.when == "run"):
        row = catalog.of(clue)
        # Much code has a back end for GTK, of no use without PyGObject.
        if clue.kind == "typelib" and not any(it.rules.typelibs for it in packages.installed):
            continue
        if row is None or node.goes_without(row, clue.name):
            continue
        near = {node.name, *reachable(node.name, packages.dependencies)}
        others = (it for it in packages.installed if it.name in near or node.name in it.name)
        own = [f"lib{it}" for it in row.link_names] if isinstance(row, LibraryProvider) else []
        own = own or [row.key, *row.programs]
        files = (file for other in others for file in other.facts.elf)
        is_program = isinstance(row, ProgramProvider)
        if not any(it.program == is_program and it.name.startswith(tuple(own)) for it in files):
            yield clue, row
