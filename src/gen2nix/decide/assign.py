"""Gives every need a supplier and a reason, once the provider's offer is known."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gen2nix.decide import cuda
from gen2nix.decide.cuda import Choice
from gen2nix.decide.needs.drivers import GpuDriver
from gen2nix.decide.needs.linked import Linked, Links, is_ignored, link
from gen2nix.decide.suppliers import Supply
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.needs import (
    Bash,
    Deferred,
    HostDrivers,
    Input,
    Library,
    Offer,
    Program,
    ShellProgram,
    Solved,
    SystemDependency,
    needed_cuda,
)
from gen2nix.model.packages import Packages


@dataclass(frozen=True)
class Unmet:
    """A need that the provider lacks. That is no error, since the package may well work anyway."""

    package: str
    name: str
    cause: str
    is_settled: bool  # The package's `ignore-missing` names the need.
    is_library: bool  # The name is a soname, and not a system package's key.


@dataclass(frozen=True)
class Decision:
    cuda: str | None
    components: Mapping[str, Choice]
    links: Mapping[str, Links]
    own: Links  # The needs of the environment's settings belong to no package.
    shell: Links
    unmet: Sequence[Unmet]

    def system_libraries(self) -> set[str]:
        sonames: set[str] = set()
        for links in (*self.links.values(), self.own):
            sonames.update(links.system_libraries(), links.loads)
        return sonames


def assign(packages: Packages, needs: Sequence[SystemDependency], offer: Offer) -> Decision:
    def is_offered(name: str) -> bool:
        return isinstance(offer, Deferred) or name in offer.places

    links = link(packages, is_offered)
    environment_links = Links()
    shell_links = Links()
    for need in needs:
        if isinstance(need, ShellProgram):
            user_links = shell_links
        else:
            user_links = links.get(need.package, environment_links)

        if isinstance(need, GpuDriver):
            user_links.gpu_driver.setdefault(need.name, need.evidence)
        elif isinstance(need, HostDrivers):
            user_links.host_drivers.setdefault(need.name, need.evidence)
        elif isinstance(need, Bash) and _has_bash(offer):
            user_links.bash = need.evidence

        if need.system_package is None or isinstance(need, Linked):
            continue
        if isinstance(offer, Deferred) or offer.meets(need):
            offered = [name for name in (need.name, *need.alternatives) if is_offered(name)]
            _add_met_need(user_links, need, offered[0] if offered else need.name)
        elif not need.is_optional:
            raise _unmet_error(need, offer)

    return Decision(
        cuda=needed_cuda(needs),
        components=cuda.choose(packages, offer),
        links=links,
        own=environment_links,
        shell=shell_links,
        unmet=[] if isinstance(offer, Deferred) else _unmet(packages, needs, offer, links),
    )


def _has_bash(offer: Offer) -> bool:
    return isinstance(offer, Deferred) or offer.pins is None or "shell" in offer.pins.layers


def _add_met_need(links: Links, need: SystemDependency, name: str) -> None:
    if isinstance(need, Program):
        programs = links.programs if need.when == "run" else links.tools
        programs.setdefault(name, need.evidence)
    elif isinstance(need, Input):
        links.inputs[name] = need.evidence
    elif need.when == "build":
        links.supplies[name] = Supply("system", need.evidence)
    elif name not in links.supplies:
        links.loads.setdefault(name, need.evidence)


def _unmet_error(need: SystemDependency, offer: Solved) -> Gen2nixError:
    user = need.package or "the environment"
    is_from_a_setting = not need.package or need.evidence.startswith("build-inputs")
    first_step = "Check that name" if is_from_a_setting else f"Lock another version of {user}"
    remedy = need.remedy or f'{first_step}, or set system = "nixpkgs".'
    return Gen2nixError(
        f"{user} needs {need.name} ({need.evidence}), but {offer.absences[need.name]}. {remedy}"
    )


def _unmet(
    packages: Packages, needs: Sequence[SystemDependency], offer: Solved, links: Mapping[str, Links]
) -> list[Unmet]:
    """Lists what the provider was asked for and lacks, where that was no error."""
    unmet = {}
    for need in needs:
        is_library = isinstance(need, Library)
        if not need.package or not (need.system_package or is_library):
            continue
        node = packages.nodes[need.package]
        names = (need.name, *need.alternatives)
        if offer.meets(need) or any(name in links[node.id].supplies for name in names):
            continue
        cause = offer.absences.get(need.name, "the provider lacks it")
        is_settled = any(is_ignored(node, name) for name in names)
        unmet[node.id, need.name] = Unmet(node.id, need.name, cause, is_settled, is_library)
    return [unmet[key] for key in sorted(unmet)]
