"""Finds the needs for glibc, the compilers and the CUDA toolkit."""

from collections.abc import Iterator, Sequence

from gen2nix import data
from gen2nix.data import catalog
from gen2nix.decide import cuda
from gen2nix.decide.suppliers import BASELINE
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.needs import (
    Compilers,
    Cuda,
    CudaComponent,
    Glibc,
    HostDrivers,
    Library,
    SystemDependency,
)
from gen2nix.model.packages import Packages
from gen2nix.model.text import numbers


def glibc_needs(packages: Packages, _: Sequence[SystemDependency]) -> Iterator[SystemDependency]:
    for id, node in packages.nodes.items():
        if node.facts.glibc:
            yield Glibc(id, node.facts.glibc, "run", node.facts.file)


def compiler_needs(packages: Packages, _: Sequence[SystemDependency]) -> Iterator[SystemDependency]:
    table = catalog.libraries(packages.settings)
    for id, node in packages.nodes.items():
        for soname in ("libgomp.so.1", *BASELINE) if "c" in node.languages else ():
            yield Library(id, soname, "build", "the system's compiler links it", table[soname])


def compiler_users(
    packages: Packages, found: Sequence[SystemDependency]
) -> Iterator[SystemDependency]:
    """The toolkit and the driver finder are built with the compilers too."""
    is_compiled = any("c" in node.languages for node in packages.nodes.values())
    if is_compiled or packages.jit or any(isinstance(it, Cuda | HostDrivers) for it in found):
        yield Compilers("", "compilers", "build", "the environment is built with them")


def cuda_needs(packages: Packages, found: Sequence[SystemDependency]) -> Iterator[SystemDependency]:
    if release := cuda.wheels_release(packages) or _release_without_wheels(found):
        yield Cuda("", release, "run", "the environment links CUDA")
    for id, choice in cuda.rules(packages).items():
        node, name = packages.nodes[id], packages.nodes[id].component or ""
        # A part of the toolkit that is set to "wheel" stays in CUDA_HOME, which must not change.
        is_toolkit = data.cuda().components[name].kind == "toolkit"
        is_kept = is_toolkit and cuda.setting_for(node, packages.settings)[1] == "wheel"
        if choice.rule or is_kept:
            yield CudaComponent(id, name, "run", choice.reason, version=node.version)


def _release_without_wheels(found: Sequence[SystemDependency]) -> str | None:
    defaults = data.cuda().default_release
    wanted = {it.name for it in found if not it.is_met} & data.toolkit_sonames(None).keys()
    fit = [it for it in defaults.values() if wanted <= data.toolkit_sonames(it).keys()]
    if not fit:
        raise Gen2nixError(
            f"{', '.join(sorted(wanted))} are of different CUDA versions, and the system has "
            "one toolkit. Add NVIDIA's wheels for one of them to the project."
        )
    return min(fit, key=numbers) if wanted else None
