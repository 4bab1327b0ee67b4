"""The packages of one plan, with their facts. Needs are found from these."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from packaging.markers import InvalidMarker, Marker

from gen2nix.model.artifacts import Artifact
from gen2nix.model.facts import Clue, Facts, Source
from gen2nix.model.learnt import Crates, Learnt
from gen2nix.model.providers import Provider
from gen2nix.model.settings import Environment, Rules
from gen2nix.model.target import Target


@dataclass(frozen=True)
class Selection:
    """What the lock gives one environment and its dev shell on one platform."""

    target: Target
    environment: Sequence[Artifact]
    shell: Sequence[Artifact]


@dataclass(frozen=True)
class Node:
    """A package of the plan. Its id is its name, with the version where two share a name."""

    id: str
    artifact: Artifact
    facts: Facts
    rules: Rules
    component: str | None = None  # NVIDIA's wheels each carry one component of CUDA.
    is_compiler: bool = False  # It is one of NVIDIA's wheels of compilers and their headers.

    @property
    def name(self) -> str:
        return self.artifact.name

    @property
    def version(self) -> str:
        return self.artifact.version or ""

    @cached_property
    def offers(self) -> frozenset[str]:
        """Returns its libraries by file name, since the loader matches them so."""
        return frozenset(it.name for it in self.facts.elf if not it.program and not it.damage)

    @cached_property
    def links(self) -> frozenset[str]:
        return frozenset(name for file in self.facts.elf for name in file.needs)

    @property
    def languages(self) -> tuple[str, ...]:
        return self.facts.source.languages if self.facts.source else ()

    def goes_without(self, provider: Provider, *more: str) -> bool:
        """Tells whether its `without` setting names the provider, or one of its programs."""
        names = (provider.key, *provider.programs, *more)
        return any(fnmatchcase(name, glob) for name in names for glob in self.rules.without)


@dataclass(frozen=True)
class Build:
    """How a source is built."""

    source: Source
    requires: Sequence[Node]
    env: Mapping[str, str]
    config_settings: dict[str, object]
    question: str  # This digest changes whenever the backend must be asked again.
    answer: tuple[str, ...]  # The backend is known to ask for these requirements.
    learnt: Learnt
    crates: Crates | None = None  # A Rust source has none until they are pinned.
    # Until then these are the earlier pins', so that the system keeps what those crates need.
    crate_names: Sequence[str] = ()


@dataclass(frozen=True)
class Packages:
    settings: Environment
    target: Target
    environment: Sequence[Node]
    shell: Sequence[Node]
    uv: Node
    builds: Mapping[str, Build]
    dependencies: Mapping[str, set[str]]  # The lock gives these by name.

    @property
    def jit(self) -> bool:
        """Tells whether the environment carries the compilers."""
        jit = self.settings.jit
        return any(node.rules.jit for node in self.environment) if jit is None else jit

    @property
    def scopes(self) -> list[Sequence[Node]]:
        """Returns the scopes. A scope is a set of packages that are installed together."""
        builds = (build.requires for build in self.builds.values())
        return [self.environment, self.shell, [self.uv], *builds]

    @cached_property
    def nodes(self) -> Mapping[str, Node]:
        return {node.id: node for scope in self.scopes for node in scope}

    @cached_property
    def installed(self) -> Sequence[Node]:
        return list({node.id: node for node in (*self.environment, *self.shell)}.values())

    def clues(self, node: Node) -> Iterator[Clue]:
        """Yields the package's clues that hold on this platform."""
        for clue in node.facts.clues or ():
            try:
                marker = Marker(clue.marker) if clue.marker else None
            except InvalidMarker:
                marker = None
            if self.target.accepts(marker):
                yield clue


def reachable(start: str, edges: Mapping[str, set[str]]) -> Iterator[str]:
    """Yields all that the start leads to, the nearest first, and never the start itself."""
    seen, queue = {start}, [start]
    for here in queue:
        for other in sorted(edges.get(here, set()) - seen):
            seen.add(other)
            queue.append(other)
            yield other
