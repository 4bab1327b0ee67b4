"""Finds what packages need of the system, before it is known what the provider has."""

from collections.abc import Callable, Iterable, Sequence

from gen2nix.decide import cuda
from gen2nix.decide.needs import drivers, inputs, linked, runtime, toolchain
from gen2nix.decide.suppliers import is_only_for_linux
from gen2nix.model.needs import Bash, Cuda, CudaComponent, Glibc, HostDrivers, SystemDependency
from gen2nix.model.packages import Packages

# Each finder gets the packages, and what the finders before it found. A new kind of need takes
# only a finder and a line here, as long as its needs name their `system_package`.
KINDS: list[Callable[[Packages, Sequence[SystemDependency]], Iterable[SystemDependency]]] = [
    toolchain.glibc_needs,
    linked.linked_needs,
    inputs.source_needs,
    toolchain.compiler_needs,
    runtime.opened_needs,
    runtime.used_needs,
    runtime.bash_needs,
    drivers.host_driver_needs,
    drivers.pam_needs,
    toolchain.cuda_needs,
    drivers.gpu_driver_needs,
    toolchain.compiler_users,
]


def find(packages: Packages) -> tuple[SystemDependency, ...]:
    needs: tuple[SystemDependency, ...] = ()
    for finder in KINDS:
        found = finder(packages, needs)
        needs += tuple(filter(_holds_on_a_mac, found) if packages.target.is_mac else found)
    cuda.check_keys(packages, (need.name for need in needs if need.when == "build"))
    return tuple(need for need in needs if not need.is_met)


def _holds_on_a_mac(need: SystemDependency) -> bool:
    if isinstance(need, Bash | Cuda | CudaComponent | Glibc | HostDrivers):
        return False
    return not is_only_for_linux(need.name, need.system_package)
