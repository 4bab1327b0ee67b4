"""Finds the version of glibc that a wheel's symbols call for."""

from collections.abc import Iterator, Sequence

from gen2nix.model.needs import Glibc, Need
from gen2nix.model.packages import Packages


def needs(packages: Packages, _: Sequence[Need]) -> Iterator[Need]:
    for id, node in packages.nodes.items():
        if node.facts.glibc:
            yield Glibc(id, node.facts.glibc, "run", node.facts.file)
