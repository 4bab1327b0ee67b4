"""Gives every need a supplier and a reason, once the system's offer is known."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gen2nix.decide import components
from gen2nix.decide.components import Choice
from gen2nix.decide.kinds.linked import Linked, Links, is_ignored, link
from gen2nix.decide.suppliers import Supply
from gen2nix.errors import Gen2nixError
from gen2nix.model.needs import Cuda, Deferred, Library, Need, Offer, Solved
from gen2nix.model.packages import Packages


@dataclass(frozen=True)
class Unmet:
    """The package goes without this need, since it may well work all the same."""

    package: str
    name: str
    cause: str
    is_settled: bool  # Its `ignore-missing` names it.


@dataclass(frozen=True)
class Decision:
    cuda: str | None
    jit: bool
    components: Mapping[str, Choice]
    links: Mapping[str, Links]
    unmet: Sequence[Unmet]

    def system_libraries(self) -> set[str]:
        return {name for it in self.links.values() for name in (*it.system_libraries(), *it.loads)}


def assign(packages: Packages, needs: Sequence[Need], offer: Offer) -> Decision:
    def has(name: str) -> bool:
        return isinstance(offer, Deferred) or name in offer.places

    links = link(packages, has)
    for need in (it for it in needs if it.provider and not isinstance(it, Linked)):
        name = next(filter(has, (need.name, *need.alternatives)), None)
        if name is None and not need.is_optional:
            raise Gen2nixError(
                f"{need.package} needs {need.name} ({need.evidence}), which the system lacks for "
                f"{packages.target}. Change the `system` setting, or lock another version."
            )
        if name and need.when == "build":
            links[need.package].supplies[name] = Supply("system", need.evidence)
        elif name and name not in links[need.package].supplies:
            links[need.package].loads[name] = need.evidence

    jit = packages.settings.jit
    return Decision(
        cuda=next((need.name for need in needs if isinstance(need, Cuda)), None),
        jit=any(node.rules.jit for node in packages.environment) if jit is None else jit,
        components=components.choose(packages, offer),
        links=links,
        unmet=[] if isinstance(offer, Deferred) else _unmet(packages, needs, offer, links),
    )


def _unmet(
    packages: Packages, needs: Sequence[Need], offer: Solved, links: Mapping[str, Links]
) -> list[Unmet]:
    """Lists what the system was asked for and lacks, where that was no error."""
    found = {}
    for need in (it for it in needs if it.provider or isinstance(it, Library)):
        names, node = (need.name, *need.alternatives), packages.nodes[need.package]
        if not any(name in offer.places or name in links[node.id].supplies for name in names):
            cause = offer.absences.get(need.name, "the system lacks it")
            is_settled = any(is_ignored(node, name) for name in names)
            found[node.id, need.name] = Unmet(node.id, need.name, cause, is_settled)
    return [found[key] for key in sorted(found)]
