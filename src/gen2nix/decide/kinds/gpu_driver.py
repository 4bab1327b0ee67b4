"""Finds the packages that use NVIDIA's driver, which makes theirs a GPU environment."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from gen2nix.builders.bootstrap import names
from gen2nix.data import knowledge
from gen2nix.decide.kinds.linked import OPENED, Linked
from gen2nix.model.needs import Cuda, HostDrivers, Need
from gen2nix.model.packages import Node, Packages

_CUDA = "libcuda.so.1"


class GpuDriver(HostDrivers):
    """A need for a library of NVIDIA's driver, whose name is a soname."""


def needs(packages: Packages, found: Sequence[Need]) -> Iterator[Need]:
    linked: dict[str, list[Need]] = {}
    for need in found:
        if isinstance(need, Linked) and need.when == "build":
            linked.setdefault(need.package, []).append(need)
    users = set()
    for id, node in packages.nodes.items():
        for library, evidence in _uses(node, linked.get(id, [])):
            if not _is_declined(node, library):
                users.add(id)
                yield GpuDriver(id, library, "run", evidence)

    for library in filter(names.is_driver, packages.settings.system_libraries):
        yield GpuDriver("", library, "run", "the `system-libraries` setting names it")
    has_user = any(node.id in users for node in packages.environment)
    if not has_user and any(isinstance(need, Cuda) for need in found):
        yield GpuDriver("", _CUDA, "run", "the environment has CUDA")


def passed_over(node: Node) -> Iterator[tuple[str, str]]:
    """Yields the driver's libraries that the package names and does not get, with the reason."""
    for clue in node.facts.drivers or ():
        if clue.is_optional:
            remedy = "the package is not about GPUs, so only system-libraries brings it in"
            yield clue.name, f"{clue.evidence}, but {remedy}"
    for library, evidence in _uses(node, []):
        if _is_declined(node, library):
            yield library, f"{evidence}, but `without` names it"


def _is_declined(node: Node, library: str) -> bool:
    return any(fnmatchcase(library, glob) for glob in node.rules.without)


def _uses(node: Node, linked: Sequence[Need]) -> Iterator[tuple[str, str]]:
    """Yields libraries of the driver with their evidence, the most telling first."""
    for need in linked:
        if names.is_driver(need.name):
            yield need.name, need.evidence
    for library in filter(names.is_driver, sorted(node.links)):
        yield library, "one of its files links it"
    if node.component:
        yield _CUDA, "it is a part of CUDA"
    if any(file.kernels for file in node.facts.elf):
        yield _CUDA, "it has GPU kernels"
    if any(need.name in knowledge.toolkit_sonames(None) for need in linked):
        yield _CUDA, "it links CUDA"
    for clue in node.facts.drivers or ():
        if not clue.is_optional:
            yield clue.name, clue.evidence
    if node.rules.driver:
        yield _CUDA, OPENED
    for library in filter(names.is_driver, node.rules.loads):
        yield library, OPENED
