"""Packages that link each other must share a derivation, since Nix's graph has no cycles."""

from collections.abc import Mapping

from gen2nix.model.packages import reachable


def find(links: Mapping[str, set[str]]) -> list[list[str]]:
    """Returns each group of two or more packages that all reach one another, sorted."""
    reach = {package: set(reachable(package, links)) for package in links if links[package]}
    groups = {
        tuple(sorted({package, *(o for o in others if package in reach.get(o, ()))}))
        for package, others in reach.items()
    }
    return [list(group) for group in sorted(groups) if len(group) > 1]
