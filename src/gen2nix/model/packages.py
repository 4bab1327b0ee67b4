"""The packages of one plan, with their facts and their target. Needs are found from these."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from packaging import tags
from packaging.markers import InvalidMarker, Marker
from packaging.utils import BuildTag, InvalidWheelFilename, parse_wheel_filename

from gen2nix.model.artifacts import Artifact, LocalDirectory
from gen2nix.model.constants import MAC
from gen2nix.model.facts import Facts, Hint, Source
from gen2nix.model.needs import SystemPackage
from gen2nix.model.record import Crates, TrialResult
from gen2nix.model.settings import Environment, Rules
from gen2nix.model.text import numbers

_OLD_NAMES = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}
_UV_LEVELS = (17, 28, *range(31, 41))  # uv has names for these manylinux levels.
NEWEST_PATCH = 99


@dataclass(frozen=True)
class Target:
    python: str  # A patch level appears only if the project demands one. A final "t" means no GIL.
    platform: str
    os_version: str  # No wheel needs a newer glibc, or on a Mac a newer macOS.

    def __str__(self) -> str:
        name = "macOS" if self.is_mac else "glibc"
        return f"Python {self.python} on {self.platform} with {name} {self.os_version}"

    @property
    def is_mac(self) -> bool:
        return self.platform == MAC

    @property
    def version(self) -> str:
        return self.python.removesuffix("t")

    @property
    def is_free_threaded(self) -> bool:
        return self.python.endswith("t")

    @property
    def series(self) -> str:
        return ".".join(self.version.split(".")[:2])

    @property
    def flavour(self) -> str:
        """Returns what follows "python" in the names of the interpreter's files."""
        return f"{self.series}t" if self.is_free_threaded else self.series

    @property
    def abi(self) -> str:
        return "cp" + self.flavour.replace(".", "")

    @property
    def full_version(self) -> str:
        return self.version if self.version != self.series else f"{self.series}.{NEWEST_PATCH}"

    @property
    def machine(self) -> str:
        return "arm64" if self.is_mac else self.platform.split("-")[0]

    @property
    def uv_flags(self) -> list[str]:
        platform = "aarch64-apple-darwin"
        if not self.is_mac:
            usable = [level for level in _UV_LEVELS if level <= numbers(self.os_version)[1]]
            platform = f"{self.machine}-manylinux_2_{max(usable, default=_UV_LEVELS[0])}"
        return [f"--python-version={self.full_version}", f"--python-platform={platform}"]

    @property
    def uv_variables(self) -> dict[str, str]:
        return {"MACOSX_DEPLOYMENT_TARGET": self.os_version} if self.is_mac else {}

    @property
    def _kernel_release(self) -> str:
        """macOS 15 has Darwin 24, and the next one, which is macOS 26, has Darwin 25."""
        if not self.is_mac:
            return "6.0.0"
        major, minor = numbers(self.os_version)
        return f"{major + 9 if major < 26 else major - 1}.{minor}.0"

    @property
    def locking_flags(self) -> list[str]:
        """No flag asks uv for a free-threaded Python's wheels, so it is asked for every wheel."""
        return [self.uv_flags[0], "--universal"] if self.is_free_threaded else self.uv_flags

    def accepts(self, marker: str | Marker | None) -> bool:
        values = {
            "extra": "",
            "implementation_name": "cpython",
            "implementation_version": self.full_version,
            "os_name": "posix",
            "platform_machine": self.machine,
            "platform_python_implementation": "CPython",
            "platform_release": self._kernel_release,
            "platform_system": "Darwin" if self.is_mac else "Linux",
            "platform_version": "",
            "python_full_version": self.full_version,
            "python_version": self.series,
            "sys_platform": "darwin" if self.is_mac else "linux",
        }
        return not marker or Marker(str(marker)).evaluate(values)

    def _platform_tags(self) -> list[str]:
        """Orders them as uv does: the newest first, and plain linux last."""
        major, newest = numbers(self.os_version)
        if self.is_mac:
            return list(tags.mac_platforms((major, newest), self.machine))
        platforms = []
        for minor in range(newest, 4, -1):
            platforms.append(f"manylinux_2_{minor}_{self.machine}")
            if minor in _OLD_NAMES:
                platforms.append(f"{_OLD_NAMES[minor]}_{self.machine}")
        return [*platforms, f"linux_{self.machine}"]

    @cached_property
    def _ranks(self) -> dict[tags.Tag, int]:
        platforms = self._platform_tags()
        version = tuple(map(int, self.series.split(".")))
        interpreter = "cp" + self.series.replace(".", "")
        ordered = [
            *tags.cpython_tags(version, [self.abi], platforms),
            *tags.compatible_tags(version, interpreter, platforms),
        ]
        ranks: dict[tags.Tag, int] = {}
        for position, tag in enumerate(ordered):
            ranks.setdefault(tag, -position)
        return ranks

    def best_wheel(self, file_names: Iterable[str]) -> str | None:
        scores: dict[str, tuple[int, BuildTag]] = {}
        for name in file_names:
            if not any(word in name for word in (self.machine, "any", "universal2")):
                continue
            try:
                _, _, build, offered = parse_wheel_filename(name)
            except InvalidWheelFilename:
                continue
            ranks = [self._ranks[tag] for tag in offered if tag in self._ranks]
            if ranks:
                scores[name] = (max(ranks), build)
        return max(scores, key=scores.__getitem__, default=None)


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
    is_compiler: bool = False  # Some of NVIDIA's wheels carry compilers and their headers.

    @property
    def name(self) -> str:
        return self.artifact.name

    @property
    def version(self) -> str:
        return self.artifact.version or ""

    @cached_property
    def offers(self) -> frozenset[str]:
        """Returns its libraries by file name, since the loader matches them so."""
        return frozenset(file.name for file in self.facts.elf if not (file.program or file.damage))

    @cached_property
    def links(self) -> frozenset[str]:
        sonames: set[str] = set()
        for file in self.facts.elf:
            sonames.update(file.needs)
        return frozenset(sonames)

    @property
    def modules(self) -> tuple[str, ...]:
        """Returns its top-level modules. A source's are taken to be the one of its own name."""
        return self.facts.modules or (self.name.replace("-", "_"),)

    @property
    def languages(self) -> tuple[str, ...]:
        return self.facts.source.languages if self.facts.source else ()

    def declines(self, package: SystemPackage, *other_names: str) -> bool:
        """Tells whether the `without` setting names the system package, or one of its programs."""
        names = (package.key, *package.programs, *other_names)
        return any(matches_any(name, self.rules.without) for name in names)


@dataclass(frozen=True)
class Build:
    """How a source is built."""

    source: Source
    requires: Sequence[Node]
    env: Mapping[str, str]
    config_settings: dict[str, object]
    cache_key: str  # The key changes whenever the backend must be run again.
    requested: tuple[str, ...]  # The backend is known to ask for these requirements.
    trial: TrialResult
    crates: Crates | None = None  # A Rust source has none until they are pinned.
    # Until then the names come from the previous pins, so that what those crates need stays pinned.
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
        if self.settings.jit is not None:
            return bool(self.settings.jit)
        for node in self.environment:
            may_compile = node.rules.jit_if_direct or node.facts.compiles
            if node.rules.jit or (may_compile and self._is_direct(node)):
                return True
        return False

    @property
    def has_toolkit(self) -> bool:
        """Tells whether the environment carries nvcc too, if it has CUDA."""
        return self.jit and self.settings.jit != "c"

    def _is_direct(self, node: Node) -> bool:
        """Tells whether only the user's own packages require this one."""
        for other in self.environment:
            requires_it = node.name in self.dependencies.get(other.name, ())
            if requires_it and not isinstance(other.artifact, LocalDirectory):
                return False
        return True

    @property
    def scopes(self) -> list[Sequence[Node]]:
        """Returns the scopes. A scope is a set of packages that are installed together."""
        builds = (build.requires for build in self.builds.values())
        return [self.environment, self.shell, [self.uv], *builds]

    @cached_property
    def nodes(self) -> Mapping[str, Node]:
        nodes = {}
        for scope in self.scopes:
            for node in scope:
                nodes[node.id] = node
        return nodes

    @cached_property
    def installed(self) -> Sequence[Node]:
        return list({node.id: node for node in (*self.environment, *self.shell)}.values())

    def hints(self, node: Node) -> Iterator[Hint]:
        """Yields the package's hints that hold on this platform."""
        for hint in node.facts.hints:
            try:
                marker = Marker(hint.marker) if hint.marker else None
            except InvalidMarker:
                marker = None
            if self.target.accepts(marker):
                yield hint


def matches_any(name: str, globs: Iterable[str]) -> bool:
    return any(fnmatchcase(name, glob) for glob in globs)


def reachable(start: str, edges: Mapping[str, set[str]]) -> Iterator[str]:
    """Yields all that the start leads to, the nearest first, and never the start itself."""
    seen = {start}
    queue = [start]
    for here in queue:
        for other in sorted(edges.get(here, set()) - seen):
            seen.add(other)
            queue.append(other)
            yield other
