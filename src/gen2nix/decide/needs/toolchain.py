"""Finds the needs for glibc, the compilers and the CUDA toolkit."""

from collections.abc import Iterator, Sequence

from gen2nix import data
from gen2nix.builders.bootstrap import names
from gen2nix.data import catalog
from gen2nix.decide import cuda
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
    for node in packages.nodes.values():
        if node.facts.glibc:
            yield Glibc(node.id, node.facts.glibc, "run", node.facts.file)


def compiler_needs(packages: Packages, _: Sequence[SystemDependency]) -> Iterator[SystemDependency]:
    table = catalog.libraries(packages.settings)
    for node in packages.nodes.values():
        if "c" not in node.languages:
            continue
        for soname in ("libgomp.so.1", *names.BASELINE):
            yield Library(
                node.id, soname, "build", "the provider's compiler links it", table[soname]
            )


def compiler_users(
    packages: Packages, needs: Sequence[SystemDependency]
) -> Iterator[SystemDependency]:
    """The toolkit and the driver finder are built with the compilers too."""
    is_compiled = any("c" in node.languages for node in packages.nodes.values())
    if is_compiled or packages.jit or any(isinstance(need, Cuda | HostDrivers) for need in needs):
        yield Compilers("", "compilers", "build", "the environment is built with them")


def cuda_needs(packages: Packages, needs: Sequence[SystemDependency]) -> Iterator[SystemDependency]:
    release = cuda.wheels_release(packages) or _release_without_wheels(needs)
    if release:
        yield Cuda("", release, "run", "the environment links CUDA")
    for package_id, choice in cuda.rules(packages).items():
        node = packages.nodes[package_id]
        component = node.component or ""
        _, setting = cuda.setting_for(node, packages.settings)
        # A part of the toolkit that is set to "wheel" stays in CUDA_HOME, which must not change.
        is_kept = setting == "wheel" and data.cuda().components[component].kind == "toolkit"
        if choice.rule or is_kept:
            yield CudaComponent(package_id, component, "run", choice.reason, version=node.version)


def _release_without_wheels(needs: Sequence[SystemDependency]) -> str | None:
    """Returns the oldest default release that has every library of the toolkit that is needed."""
    unmet = {need.name for need in needs if not need.is_met}
    wanted = unmet & data.toolkit_sonames(None).keys()
    if not wanted:
        return None
    for release in sorted(data.cuda().default_release.values(), key=numbers):
        if wanted <= data.toolkit_sonames(release).keys():
            return release
    raise Gen2nixError(
        f"{', '.join(sorted(wanted))} are of different CUDA versions, and the provider has "
        "one toolkit. Add NVIDIA's wheels for one of them to the project."
    )
