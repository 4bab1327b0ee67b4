"""Joins the packages that link each other, and decides whose file wins a collision."""

from collections.abc import Iterable, Mapping, Sequence

from gen2nix.decide.assign import Decision
from gen2nix.model.packages import Node, Packages, reachable

Cycles = Mapping[str, Sequence[Node]]


def wheel_links(package_id: str, decision: Decision) -> dict[str, str]:
    """Returns the other package that supplies each soname."""
    links = {}
    for soname, supply in sorted(decision.links[package_id].supplies.items()):
        if supply.package and supply.package != package_id:
            links[soname] = supply.package
    return links


def of_packages(packages: Packages, decision: Decision) -> Cycles:
    """Returns the packages that each one must share a derivation with, itself among them.

    The derivation is the first one's, and each later one is installed over those before it.
    """
    edges = {key: set(wheel_links(key, decision).values()) for key in decision.links}
    # NVIDIA's compilers look for one another beside their own real files.
    compilers = {node.id for node in packages.environment if node.is_compiler}
    for compiler in compilers:
        edges[compiler] |= compilers
    cycle_of = {package_id: [node] for package_id, node in packages.nodes.items()}
    for cycle in find(edges):
        members = sorted((packages.nodes[member] for member in cycle), key=_rank)
        cycle_of |= dict.fromkeys(cycle, members)
    return cycle_of


def find(links: Mapping[str, set[str]]) -> list[list[str]]:
    """Returns each group of two or more packages that all reach one another, sorted."""
    reach = {package: set(reachable(package, links)) for package in links if links[package]}
    cycles = set()
    for package, reached in reach.items():
        if partners := [other for other in reached if package in reach.get(other, ())]:
            cycles.add(tuple(sorted([package, *partners])))
    return [list(cycle) for cycle in sorted(cycles)]


def ranked(nodes: Iterable[Node], cycle_of: Cycles) -> list[Node]:
    """Sorts as nix/lib/environment.nix does, which takes each file from the first that has it."""

    def with_its_cycle(node: Node) -> tuple[int, str, tuple[int, str]]:
        cycle = cycle_of.get(node.id, [node])
        return cycle[-1].rules.priority, cycle[0].id, _rank(node)

    return sorted(nodes, key=with_its_cycle, reverse=True)


def _rank(node: Node) -> tuple[int, str]:
    return node.rules.priority, node.id
