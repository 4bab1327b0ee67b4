"""Finds the libraries that Python code opens by name. A name counts only if our table knows it."""

from collections.abc import Iterator, Sequence

from gen2nix import providers
from gen2nix.decide.kinds.linked import OPENED, Linked
from gen2nix.model.needs import Library, Need
from gen2nix.model.packages import Node, Packages


def needs(packages: Packages, found: Sequence[Need]) -> Iterator[Need]:
    table = providers.libraries(packages.settings)
    common = [soname for soname, row in table.items() if row.is_assumed and not row.on_request]
    linked = {(it.package, it.name) for it in found if isinstance(it, Linked) and it.is_met}
    for id, node in packages.nodes.items():
        for first, *others in among(
            node, [*common, *(it for it in node.rules.loads if it in table and it not in common)]
        ):
            if (id, first) not in linked:
                yield Library(id, first, "run", OPENED, table[first], (*others,), is_optional=True)


def among(node: Node, sonames: Sequence[str]) -> Iterator[list[str]]:
    """Yields the sonames that fit each name which the package opens and does not bring itself."""
    for opened in (*node.facts.loads, *node.rules.loads):
        own = tuple(opened.partition(".so")[0] + ending for ending in (".so", "_", "-"))
        fits = [soname for soname in sonames if f"{soname}.".startswith(f"{opened}.")]
        if fits and not any(name.startswith(own) for name in node.offers):
            yield fits
