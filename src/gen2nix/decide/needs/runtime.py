"""Finds the libraries that code opens by name, and the programs that it runs."""

from collections.abc import Collection, Iterator, Sequence

from gen2nix.builders.bootstrap import names
from gen2nix.data import catalog
from gen2nix.decide.needs.linked import OPENED, Linked
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.facts import Hint
from gen2nix.model.needs import (
    Library,
    LibraryPackage,
    Opened,
    Program,
    ProgramPackage,
    ShellProgram,
    SystemDependency,
    SystemPackage,
)
from gen2nix.model.packages import Node, Packages, reachable


def opened_needs(
    packages: Packages, found: Sequence[SystemDependency]
) -> Iterator[SystemDependency]:
    table = catalog.libraries(packages.settings)
    for name in packages.settings.system_libraries:
        if names.is_driver(name):
            continue
        if name not in table:
            raise Gen2nixError(
                f"system-libraries names {name}, which no table knows. Name the system's package "
                f'for it, as system-packages = {{ "{name}" = "PACKAGE" }} in [tool.gen2nix].'
            )
        yield Library("", name, "run", "the `system-libraries` setting names it", table[name])

    usual = [soname for soname, row in table.items() if not row.on_request]
    common = [soname for soname in usual if table[soname].is_assumed]
    telling = [soname for soname in common if not table[soname].is_incidental]
    linked = {(it.package, it.name) for it in found if isinstance(it, Linked) and it.is_met}
    installed = {node.id for node in packages.installed}
    for id, node in packages.nodes.items():
        asked = [it for it in node.rules.loads if it in table and it not in common]
        by_python = ((fits, OPENED) for fits in opened_among(node, [*common, *asked]))
        by_native_code = _by_native_code(node, telling, usual) if id in installed else ()
        for (first, *others), evidence in (*by_python, *by_native_code):
            row = table[first]
            if (id, first) not in linked and not node.goes_without(row, first):
                yield Library(id, first, "run", evidence, row, (*others,), is_optional=True)


def opened_among(node: Node, sonames: Sequence[str]) -> Iterator[list[str]]:
    """Yields the sonames that fit each name which Python code opens, and the wheel lacks."""
    for opened in (*node.facts.loads, *node.rules.loads):
        own = tuple(opened.partition(".so")[0] + ending for ending in (".so", "_", "-"))
        if (fits := _fitting(opened, sonames)) and not any(
            it.startswith(own) for it in node.offers
        ):
            yield fits


def opened_by_programs(node: Node, sonames: Collection[str]) -> list[str]:
    """Returns those that the wheel's own programs open, which Python's search path cannot serve."""
    programs = {file.path for file in node.facts.elf if file.program}
    opened = (name for it in node.facts.opens or () if it.path in programs for name in it.names)
    return sorted(set(opened).intersection(sonames))


def _by_native_code(
    node: Node, telling: Collection[str], usual: Collection[str]
) -> Iterator[tuple[list[str], str]]:
    """Takes only whole sonames: a bare libfoo.so is in no package that has just the library."""
    for it in () if node.component else node.facts.opens or ():
        if it.is_declared:
            fits = [name for name in it.names if name in usual]
            if fits and node.offers.isdisjoint(it.names):
                yield fits, f"the .note.dlopen of {it.path} names it"
        else:
            for name in it.names:
                if name in telling and name not in node.offers:
                    yield [name], f"{it.path} may open it"


def _fitting(opened: str, sonames: Sequence[str]) -> list[str]:
    return [soname for soname in sonames if f"{soname}.".startswith(f"{opened}.")]


def used_needs(packages: Packages, found: Sequence[SystemDependency]) -> Iterator[SystemDependency]:
    for name in packages.settings.programs:
        row = catalog.program(name)
        yield Program("", row.key, "run", "the `programs` setting names it", row)
    for row in map(catalog.program, packages.settings.shell_programs):
        yield ShellProgram("", row.key, "run", "the `shell-programs` setting names it", row)
    has = {(it.package, it.system_package.key) for it in found if it.system_package}
    for node in packages.installed:
        for row in map(catalog.program, node.rules.programs):
            if not node.goes_without(row):
                evidence = node.rules.reason.rstrip(".") or "its `programs` setting names it"
                yield Program(node.id, row.key, "run", evidence, row)
        for hint, it in _lacking(packages, node):
            if isinstance(it, ProgramPackage) and not hint.is_optional:
                yield Program(node.id, it.key, "run", hint.evidence, it, is_optional=True)
            elif isinstance(it, LibraryPackage) and (node.id, it.key) not in has:
                yield Opened(node.id, it.key, "run", hint.evidence, it, is_optional=True)


def offers(packages: Packages) -> Iterator[tuple[Node, Hint, SystemPackage]]:
    """Yields the programs that a package can use, and works without."""
    for node in packages.installed:
        yield from ((node, hint, row) for hint, row in _lacking(packages, node) if hint.is_optional)


def _lacking(packages: Packages, node: Node) -> Iterator[tuple[Hint, SystemPackage]]:
    """Passes over what is turned off, and what the package's own wheels carry."""
    for hint in (it for it in packages.hints(node) if it.when == "run"):
        row = catalog.of(hint)
        # Much code has a back end for GTK, of no use without PyGObject.
        if hint.kind == "typelib" and not any(it.rules.typelibs for it in packages.installed):
            continue
        if row is None or node.goes_without(row, hint.name):
            continue
        near = {node.name, *reachable(node.name, packages.dependencies)}
        others = (it for it in packages.installed if it.name in near or node.name in it.name)
        own = [f"lib{it}" for it in row.link_names] if isinstance(row, LibraryPackage) else []
        own = own or [row.key, *row.programs]
        files = (file for other in others for file in other.facts.elf)
        is_program = isinstance(row, ProgramPackage)
        if not any(it.program == is_program and it.name.startswith(tuple(own)) for it in files):
            yield hint, row
