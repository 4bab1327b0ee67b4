"""Finds what packages need of the system, before it is known what the system has."""

from collections.abc import Callable, Iterable, Sequence

from gen2nix.decide import cuda
from gen2nix.decide.needs import drivers, inputs, linked, runtime, toolchain
from gen2nix.model.needs import SystemDependency
from gen2nix.model.packages import Packages

# Each finder gets the packages, and what the finders before it found.
KINDS: list[Callable[[Packages, Sequence[SystemDependency]], Iterable[SystemDependency]]] = [
    toolchain.glibc_needs,
    linked.linked_needs,
    inputs.build_needs,
    toolchain.compiler_needs,
    runtime.opened_needs,
    runtime.used_needs,
    drivers.host_driver_needs,
    toolchain.cuda_needs,
    drivers.gpu_driver_needs,
    toolchain.compiler_users,
]


def find(packages: Packages) -> tuple[SystemDependency, ...]:
    found: tuple[SystemDependency, ...] = ()
    for finder in KINDS:
        found += tuple(finder(packages, found))
    cuda.check_keys(packages, (need.name for need in found if need.when == "build"))
    return tuple(need for need in found if not need.is_met)
