"""Gives every need a supplier and a reason, once the system's offer is known."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gen2nix.decide import cuda
from gen2nix.decide.cuda import Choice
from gen2nix.decide.needs.drivers import GpuDriver
from gen2nix.decide.needs.linked import Linked, Links, is_ignored, link
from gen2nix.decide.suppliers import Supply
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.needs import (
    Cuda,
    Deferred,
    HostDrivers,
    Input,
    Library,
    Offer,
    Program,
    ShellProgram,
    Solved,
    SystemDependency,
)
from gen2nix.model.packages import Packages


@dataclass(frozen=True)
class Unmet:
    """The package goes without this need, since it may well work all the same."""

    package: str
    name: str
    cause: str
    is_settled: bool  # Its `ignore-missing` names it.
    is_library: bool  # The name is a soname, and not a provider's.


@dataclass(frozen=True)
class Decision:
    cuda: str | None
    jit: bool
    components: Mapping[str, Choice]
    links: Mapping[str, Links]
    own: Links  # No package has the needs of the environment's settings.
    shell: Links
    unmet: Sequence[Unmet]

    def system_libraries(self) -> set[str]:
        every = (*self.links.values(), self.own)
        return {name for it in every for name in (*it.system_libraries(), *it.loads)}


def assign(packages: Packages, needs: Sequence[SystemDependency], offer: Offer) -> Decision:
    def has(name: str) -> bool:
        return isinstance(offer, Deferred) or name in offer.places

    links = link(packages, has)
    own, shell = Links(), Links()
    for need in needs:
        if isinstance(need, GpuDriver):
            links.get(need.package, own).gpu_driver.setdefault(need.name, need.evidence)
        elif isinstance(need, HostDrivers):
            links.get(need.package, own).host_drivers.setdefault(need.name, need.evidence)
    for need in (it for it in needs if it.system_package and not isinstance(it, Linked)):
        if isinstance(offer, Deferred) or offer.meets(need):
            name = next(filter(has, (need.name, *need.alternatives)), need.name)
            whose = shell if isinstance(need, ShellProgram) else links.get(need.package, own)
            _note(whose, need, name)
        elif not need.is_optional:
            who = need.package or "the environment"
            first = "Lock another version" if need.package else "Check that name"
            raise Gen2nixError(
                f"{who} needs {need.name} ({need.evidence}), but {offer.absences[need.name]}. "
                + (need.remedy or f'{first}, or set system = "nixpkgs".')
            )

    return Decision(
        cuda=next((need.name for need in needs if isinstance(need, Cuda)), None),
        jit=packages.jit,
        components=cuda.choose(packages, offer),
        links=links,
        own=own,
        shell=shell,
        unmet=[] if isinstance(offer, Deferred) else _unmet(packages, needs, offer, links),
    )


def _note(links: Links, need: SystemDependency, name: str) -> None:
    if isinstance(need, Program):
        (links.programs if need.when == "run" else links.tools).setdefault(name, need.evidence)
    elif isinstance(need, Input):
        links.inputs[name] = need.evidence
    elif need.when == "build":
        links.supplies[name] = Supply("system", need.evidence)
    elif name not in links.supplies:
        links.loads.setdefault(name, need.evidence)


def _unmet(
    packages: Packages, needs: Sequence[SystemDependency], offer: Solved, links: Mapping[str, Links]
) -> list[Unmet]:
    """Lists what the system was asked for and lacks, where that was no error."""
    found = {}
    for need in (
        it for it in needs if it.package and (it.system_package or isinstance(it, Library))
    ):
        names, node = (need.name, *need.alternatives), packages.nodes[need.package]
        if not (offer.meets(need) or any(name in links[node.id].supplies for name in names)):
            cause = offer.absences.get(need.name, "the system lacks it")
            is_settled = any(is_ignored(node, name) for name in names)
            is_library = isinstance(need, Library)
            found[node.id, need.name] = Unmet(node.id, need.name, cause, is_settled, is_library)
    return [found[key] for key in sorted(found)]
