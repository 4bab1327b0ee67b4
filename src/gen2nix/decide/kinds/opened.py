"""Finds the libraries that code opens by name. A name counts only if our table knows it."""

from collections.abc import Collection, Iterator, Sequence

from gen2nix.builders.bootstrap import names
from gen2nix.data import catalog
from gen2nix.decide.kinds.linked import OPENED, Linked
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.needs import Library, Need
from gen2nix.model.packages import Node, Packages


def needs(packages: Packages, found: Sequence[Need]) -> Iterator[Need]:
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
        by_python = ((fits, OPENED) for fits in among(node, [*common, *asked]))
        by_native_code = _by_native_code(node, telling, usual) if id in installed else ()
        for (first, *others), evidence in (*by_python, *by_native_code):
            row = table[first]
            if (id, first) not in linked and not node.goes_without(row, first):
                yield Library(id, first, "run", evidence, row, (*others,), is_optional=True)


def among(node: Node, sonames: Sequence[str]) -> Iterator[list[str]]:
    """Yields the sonames that fit each name which Python code opens, and the wheel lacks."""
    for opened in (*node.facts.loads, *node.rules.loads):
        own = tuple(opened.partition(".so")[0] + ending for ending in (".so", "_", "-"))
        if (fits := _fitting(opened, sonames)) and not any(
            it.startswith(own) for it in node.offers
        ):
            yield fits


def by_programs(node: Node, sonames: Collection[str]) -> list[str]:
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
