"""Finds the libraries that code opens by name, and the programs that it runs."""

from collections.abc import Collection, Iterator, Sequence

from gen2nix.builders.bootstrap import names
from gen2nix.data import catalog
from gen2nix.decide.needs.linked import OPENED, Linked
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.facts import Hint
from gen2nix.model.needs import (
    Bash,
    Library,
    LibraryPackage,
    Opened,
    Program,
    ProgramPackage,
    ShellProgram,
    SystemDependency,
    SystemPackage,
)
from gen2nix.model.packages import Node, Packages, matches_any, reachable


def opened_needs(
    packages: Packages, needs: Sequence[SystemDependency]
) -> Iterator[SystemDependency]:
    table = catalog.libraries(packages.settings)
    for name in packages.settings.system_libraries:
        if names.is_of_the_host(name):
            continue
        if name not in table:
            raise Gen2nixError(
                f"system-libraries names {name}, which no table knows. Name the provider's package "
                f'for it, as system-packages = {{ "{name}" = "PACKAGE" }} in [tool.gen2nix].'
            )
        yield Library("", name, "run", "the `system-libraries` setting names it", table[name])

    usual = [soname for soname, row in table.items() if not row.on_request]
    assumed = [soname for soname in usual if table[soname].is_assumed]
    telling = [soname for soname in assumed if not table[soname].is_incidental]
    already_met = set()
    for need in needs:
        if isinstance(need, Linked) and need.is_met:
            already_met.add((need.package, need.name))
    installed = {node.id for node in packages.installed}

    for node in packages.nodes.values():
        requested = [name for name in node.rules.loads if name in table and name not in assumed]
        opened = [(sonames, OPENED) for sonames in opened_among(node, [*assumed, *requested])]
        if node.id in installed and not node.component:
            opened += _opened_by_native_code(node, telling, usual)
        for sonames, evidence in opened:
            first = sonames[0]
            row = table[first]
            if (node.id, first) not in already_met and not node.declines(row, first):
                alternatives = tuple(sonames[1:])
                yield Library(node.id, first, "run", evidence, row, alternatives, is_optional=True)


def opened_among(node: Node, sonames: Sequence[str]) -> Iterator[list[str]]:
    """Yields the sonames that fit each name which Python code opens, and the wheel lacks."""
    for name in (*node.facts.loads, *node.rules.loads):
        fitting = [soname for soname in sonames if f"{soname}.".startswith(f"{name}.")]
        stem = name.partition(".so")[0]
        prefixes = (f"{stem}.", f"{stem}_", f"{stem}-")
        if fitting and not any(library.startswith(prefixes) for library in node.offers):
            yield fitting


def opened_by_programs(node: Node, sonames: Collection[str]) -> list[str]:
    """Returns those that the wheel's own programs open, which Python's search path cannot serve."""
    programs = {file.path for file in node.facts.elf if file.program}
    opened: set[str] = set()
    for opens in node.facts.opens:
        if opens.path in programs:
            opened.update(opens.names)
    return sorted(opened.intersection(sonames))


def _opened_by_native_code(
    node: Node, telling: Collection[str], usual: Collection[str]
) -> Iterator[tuple[list[str], str]]:
    """Yields sonames with their evidence. A mere string counts only for the `telling` libraries.

    Only whole sonames count, since a package that has just the library has no bare libfoo.so.
    """
    for opens in node.facts.opens:
        if opens.is_declared:
            fitting = [name for name in opens.names if name in usual]
            if fitting and node.offers.isdisjoint(opens.names):
                yield fitting, f"the .note.dlopen of {opens.path} names it"
        else:
            for name in opens.names:
                if name in telling and name not in node.offers:
                    yield [name], f"{opens.path} may open it"


def used_needs(packages: Packages, needs: Sequence[SystemDependency]) -> Iterator[SystemDependency]:
    for name in packages.settings.programs:
        program = catalog.program(name)
        yield Program("", program.key, "run", "the `programs` setting names it", program)
    for name in packages.settings.shell_programs:
        program = catalog.program(name)
        yield ShellProgram("", program.key, "run", "the `shell-programs` setting names it", program)

    already_needed = set()
    for need in needs:
        if need.system_package:
            already_needed.add((need.package, need.system_package.key))
    for node in packages.installed:
        for name in node.rules.programs:
            program = catalog.program(name)
            if not node.declines(program):
                evidence = node.rules.reason.rstrip(".") or "its `programs` setting names it"
                yield Program(node.id, program.key, "run", evidence, program)
        for hint, row in _unmet_hints(packages, node):
            if hint.is_optional:
                continue
            if isinstance(row, ProgramPackage):
                yield Program(node.id, row.key, "run", hint.evidence, row, is_optional=True)
            elif isinstance(row, LibraryPackage) and (node.id, row.key) not in already_needed:
                yield Opened(node.id, row.key, "run", hint.evidence, row, is_optional=True)


def bash_needs(packages: Packages, _: Sequence[SystemDependency]) -> Iterator[SystemDependency]:
    for node in packages.installed:
        if node.facts.bash and not matches_any("bash", node.rules.without):
            evidence = f"{node.facts.bash} starts /bin/bash, which a host may lack"
            yield Bash(node.id, "bash", "run", evidence)


def optional_uses(packages: Packages) -> Iterator[tuple[Node, Hint, SystemPackage]]:
    """Yields the programs and libraries that a package can use, and works without."""
    for node in packages.installed:
        for hint, row in _unmet_hints(packages, node):
            if hint.is_optional:
                yield node, hint, row


def _unmet_hints(packages: Packages, node: Node) -> Iterator[tuple[Hint, SystemPackage]]:
    """Yields the hints for run time, but for what is turned off and what a wheel carries."""
    for hint in packages.hints(node):
        if hint.when != "run":
            continue
        # Much code has a back end for GTK, which is of no use without PyGObject.
        if hint.kind == "typelib" and not any(other.rules.typelibs for other in packages.installed):
            continue
        row = catalog.of(hint)
        if row is None or node.declines(row, hint.name):
            continue
        if not _is_in_a_related_wheel(packages, node, row):
            yield hint, row


def _is_in_a_related_wheel(packages: Packages, node: Node, row: SystemPackage) -> bool:
    """Looks in the package, in its dependencies, and in the packages that are named after it."""
    if isinstance(row, LibraryPackage) and row.link_names:
        prefixes = tuple(f"lib{name}" for name in row.link_names)
    else:
        prefixes = (row.key, *row.programs)
    is_program = isinstance(row, ProgramPackage)
    dependencies = set(reachable(node.name, packages.dependencies))
    for other in packages.installed:
        if other.name not in dependencies and node.name not in other.name:
            continue
        for file in other.facts.elf:
            if file.program == is_program and file.name.startswith(prefixes):
                return True
    return False
