"""What a decision rests on."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from gen2nix import knowledge
from gen2nix.inspection.facts import Facts
from gen2nix.knowledge import Rules
from gen2nix.lock.select import Package
from gen2nix.nixlib.steps import names


@dataclass(frozen=True)
class Node:
    """A package of the plan. Its id is its name, with the version where two share a name."""

    id: str
    package: Package
    facts: Facts
    rules: Rules

    @cached_property
    def offers(self) -> frozenset[str]:
        """By file name, as the loader matches them."""
        files = self.facts.elf
        return frozenset(f.name for f in files if names.is_library(f.name) and not f.damage)

    @cached_property
    def component(self) -> str | None:
        return knowledge.component_of(self.package.name)

    @property
    def is_compiler(self) -> bool:
        """One of NVIDIA's wheels of compilers and their headers."""
        known = knowledge.cuda().components.get(self.component or "")
        return known is not None and known.kind == "compiler" and self.package.source == "wheel"

    @property
    def languages(self) -> tuple[str, ...]:
        return self.facts.source.languages if self.facts.source else ()


@dataclass(frozen=True)
class Offer:
    """What the system turned out to have. Before it is solved, and for nixpkgs, there is none."""

    sonames: frozenset[str]
    cuda: str | None = None
    versions: dict[str, str] = field(default_factory=dict)  # by CUDA component
    component_sonames: dict[str, frozenset[str]] = field(default_factory=dict)


def reachable(start: str, edges: Mapping[str, set[str]]) -> Iterator[str]:
    """Nearest first, and without the start."""
    seen, queue = {start}, [start]
    for here in queue:
        for other in sorted(edges.get(here, set()) - seen):
            seen.add(other)
            queue.append(other)
            yield other
