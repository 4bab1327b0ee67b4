"""Finds what packages need of the system, before it is known what the system has."""

from collections.abc import Callable, Iterable, Sequence

from gen2nix.decide.cuda import components
from gen2nix.decide.kinds import (
    compiler,
    cuda,
    drivers,
    glibc,
    gpu_driver,
    inputs,
    linked,
    opened,
    used,
)
from gen2nix.model.needs import Need
from gen2nix.model.packages import Packages

# Each finder gets the packages, and what the finders before it found.
KINDS: list[Callable[[Packages, Sequence[Need]], Iterable[Need]]] = [
    glibc.needs,
    linked.needs,
    inputs.needs,
    compiler.needs,
    opened.needs,
    used.needs,
    drivers.needs,
    cuda.needs,
    gpu_driver.needs,
    compiler.users,
]


def find(packages: Packages) -> tuple[Need, ...]:
    found: tuple[Need, ...] = ()
    for finder in KINDS:
        found += tuple(finder(packages, found))
    components.check_keys(packages, (need.name for need in found if need.when == "build"))
    return tuple(need for need in found if not need.is_met)
