"""Finds the libraries that code may link merely because the system's compiler builds it."""

from collections.abc import Iterator, Sequence

from gen2nix import providers
from gen2nix.decide.suppliers import BASELINE
from gen2nix.model.needs import Library, Need
from gen2nix.model.packages import Packages


def needs(packages: Packages, _: Sequence[Need]) -> Iterator[Need]:
    table = providers.libraries(packages.settings)
    for id, node in packages.nodes.items():
        for soname in ("libgomp.so.1", *BASELINE) if "c" in node.languages else ():
            yield Library(id, soname, "build", "the system's compiler links it", table[soname])
