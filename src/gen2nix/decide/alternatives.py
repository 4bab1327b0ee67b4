"""Chooses among a wheel's files that each link another version of one library."""

from collections.abc import Mapping, Sequence
from functools import partial

from gen2nix.decide.suppliers import Suppliers
from gen2nix.model.packages import Node


def choose(
    node: Node, unmet: Mapping[str, Sequence[str]], suppliers: Suppliers
) -> tuple[set[str], set[str]]:
    """Returns the libraries that make one alternative work, and the versions that lost.

    `unmet` has what each file lacks.
    """
    # A rare stack comes in only for a wheel that has no other module that works.
    modules = [file.path for file in node.facts.elf if file.is_extension]
    may_be_rare = bool(modules) and all(path in unmet for path in modules)
    ranks = partial(suppliers.rank, node, may_be_rare=may_be_rare)
    lacking = {name for names in unmet.values() for name in names}
    versions: dict[str, set[str]] = {}
    for name in sorted(node.links):
        versions.setdefault(name.partition(".so")[0], set()).add(name)

    wanted, lost = set[str](), set[str]()
    for rivals in (it for it in versions.values() if len(it) > 1 and it <= lacking):
        # A version comes with all else that its files lack.
        brings = {
            name: {other for names in unmet.values() if name in names for other in names}
            for name in rivals
        }
        whole = (name for name in rivals if None not in map(ranks, brings[name]))
        best = min(whole, key=lambda name: (ranks(name), name), default=None)
        if best and not rivals & wanted:
            wanted |= brings[best]
        if rivals & wanted:
            lost |= rivals - wanted
    return wanted, lost
