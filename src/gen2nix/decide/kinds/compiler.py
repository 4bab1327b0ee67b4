"""Finds who uses the system's compilers, and the libraries that their output may link."""

from collections.abc import Iterator, Sequence

from gen2nix.data import catalog
from gen2nix.decide.suppliers import BASELINE
from gen2nix.model.needs import Compilers, Cuda, HostDrivers, Library, Need
from gen2nix.model.packages import Packages


def needs(packages: Packages, _: Sequence[Need]) -> Iterator[Need]:
    table = catalog.libraries(packages.settings)
    for id, node in packages.nodes.items():
        for soname in ("libgomp.so.1", *BASELINE) if "c" in node.languages else ():
            yield Library(id, soname, "build", "the system's compiler links it", table[soname])


def users(packages: Packages, found: Sequence[Need]) -> Iterator[Need]:
    """The toolkit and the driver finder are built with the compilers too."""
    is_compiled = any("c" in node.languages for node in packages.nodes.values())
    if is_compiled or packages.jit or any(isinstance(it, Cuda | HostDrivers) for it in found):
        yield Compilers("", "compilers", "build", "the environment is built with them")
