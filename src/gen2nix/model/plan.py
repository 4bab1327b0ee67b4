"""A plan, and all that was gathered for it. `NixPlan` is the schema of plan.nix."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from gen2nix.model.artifacts import Artifact, Download, File
from gen2nix.model.assets import Assets
from gen2nix.model.facts import Facts
from gen2nix.model.needs import Offer, SystemDependency
from gen2nix.model.packages import Node, Packages, Selection
from gen2nix.model.pins import Pins
from gen2nix.model.record import BackendResult, EnvironmentInputs, Extent, Record, SourceFiles


@dataclass(frozen=True)
class LocalSource:
    """How the files of a local package reach its build."""

    files: SourceFiles | None  # No trial build could run for a package that has None.
    path: str | None  # The path starts from the flake's root, and is None outside the flake.
    repo_root: str | None  # The root is named only if the build needs more than `path`.
    subdirectory: str  # The subdirectory starts from `repo_root`.
    exclude: tuple[str, ...]
    links: Mapping[str, str]
    copy: str | None  # The files that the flake cannot see have this hash.
    submodules: tuple[str, ...]  # Submodules are named if the copy holds nothing else.
    scripts: tuple[str, ...]
    is_static: bool  # The package's metadata can be built without its code.
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Watched:
    """What a part of a plan rests on, on this machine. runtime/freshness.py defines the inputs."""

    inputs: Sequence[str] = ()
    untracked_inputs: Sequence[str] = ()  # Nix cannot judge these, so only the dev shell does.
    needs_tracking: Sequence[str] = ()  # Nix reads these files, so git must know them.
    is_whole: bool = True  # Nothing but the inputs can change that part.


@dataclass(frozen=True)
class Resolved:
    """All that was gathered for one environment on one platform."""

    name: str
    committed_inputs: Mapping[str, Any]
    selection: Selection
    packages: Packages
    tools: Sequence[File]  # The build steps import these wheels.
    locked: Mapping[str, tuple[Artifact, ...]]
    backends: Mapping[str, BackendResult]
    local: Mapping[str, LocalSource]
    needs: Sequence[SystemDependency]
    offer: Offer
    nix_can_fetch: bool  # The flake has the URLs.
    earlier: Record | None
    watched: Sequence[Watched]
    warnings: Sequence[str]
    absent_modules: Collection[str] = ()  # Only the environment's other platforms have these.
    failures: Sequence[str] = ()  # Each says why the plan will not build, or not build right.
    compiled: Sequence[str] = ()  # Trial builds have made these store paths.
    project_name: str | None = None  # The project at the top has this name.
    metadata: Mapping[str, Any] = field(
        default_factory=dict
    )  # This is the environment's [project].
    with_credentials: Sequence[str] = ()  # These files start from the project's directory.
    assets: Assets | None = None  # The plan of a trial build has none.
    earlier_assets: Assets | None = None

    @property
    def needs_tracking(self) -> list[str]:
        paths: list[str] = []
        for watched in self.watched:
            paths += watched.needs_tracking
        return paths


@dataclass(frozen=True)
class Kept:
    """What stays in the generated directory: the other environments, and the library."""

    contents: Mapping[str, bytes]
    downloads: Sequence[tuple[str, Download]]  # Each has its platform.
    inputs: Mapping[str, EnvironmentInputs]
    generator: Mapping[str, str]  # The `version` and the `url` of the gen2nix that a shell uses.


@dataclass(frozen=True)
class Gathered:
    resolved: Sequence[Resolved]
    facts: Mapping[str, Facts]
    urls: Mapping[str, str]
    kept: Kept
    is_locked: bool  # uv has confirmed that the locks fit their projects.


@dataclass(frozen=True)
class DirectoryEntry:
    path: str
    repo_root: str | None = None
    subdirectory: str | None = None
    exclude: Sequence[str] = ()
    entries: Sequence[str] = ()
    extent: Extent | None = None  # The plan leaves out the usual "entries".
    outside: Sequence[str] = ()
    copy: str | None = None
    submodules: Sequence[str] = ()


@dataclass(frozen=True)
class TrialEntry:
    is_complete: bool
    is_repository: bool = False
    git: str | None = None
    later_git: str | None = None
    commit: Mapping[str, object] | None = None
    lfs: Sequence[str] = ()
    links: Mapping[str, str] = field(default_factory=dict)
    requires_dist: Sequence[str] | None = None


@dataclass(frozen=True)
class ComponentEntry:
    name: str
    rule: str | None = None
    version: str | None = None
    attrs: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class ShimEntry:
    sonames: Sequence[str] = ()
    libraries: Sequence[str] = ()
    includes: Sequence[str] = ()
    modules: Sequence[str] = ()
    dist_info: str
    metadata: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class BuildEntry:
    backend: str
    backend_path: Sequence[str] = ()
    compilers: bool = False
    cuda: bool = False
    cargo: bool = False  # record.json has its crates.
    inputs: Sequence[str] = ()
    programs: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    config_settings: Mapping[str, object] = field(default_factory=dict)
    requires: Sequence[str]


@dataclass(frozen=True)
class TrimmedEntry:
    """What an image lacks of a package. The paths start from site-packages."""

    left_out: Sequence[str] = ()
    stripped: Sequence[str] = ()
    shadowed: Mapping[str, str] = field(default_factory=dict)  # The other package's file counts.


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One package of plan.nix."""

    comment: str = ""  # The comment stands above the entry.
    name: str | None = None
    version: str
    use: str | None = None
    wheel: str | None = None
    sdist: str | None = None
    git: str | None = None
    directory: DirectoryEntry | None = None
    local: TrialEntry | None = None
    sha256: str | None = None
    megabytes: int = 0  # Only a large package has a size, which is a power of two.
    pruned: Sequence[str] = ()
    cut: Sequence[str] = ()  # These files lose their code for the `pruned` architectures.
    pruned_modules: Sequence[str] = ()  # An import of these warns on another GPU.
    trimmed: TrimmedEntry | None = None
    subdirectory: str = ""
    editable: str | None = None
    build_time_modules: Sequence[str] | None = None
    links: Mapping[str, str] = field(default_factory=dict)
    cycle: Sequence[str] = ()
    part_of: str | None = None
    system_libraries: Sequence[str] = ()
    loads: Sequence[str] = ()
    program_loads: Sequence[str] = ()
    programs: Sequence[str] = ()
    optional_plugins: Sequence[str] = ()
    unloaded: Mapping[str, str] = field(default_factory=dict)  # The build proves this by an import.
    untouched: Sequence[str] = ()
    writable_copy: bool = False
    copies: Mapping[str, str] = field(default_factory=dict)
    ignore_missing: Sequence[str] = ()
    driver: bool = False
    host_drivers: bool = False
    bash: bool = False
    priority: int = 0
    at_run_time: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    exposed: bool = False
    component: ComponentEntry | None = None
    shim: ShimEntry | None = None
    may_link: Sequence[str] = ()
    build: BuildEntry | None = None


@dataclass(frozen=True)
class Kernels:
    names: Sequence[str]
    requires: Sequence[str]  # These packages compile them.
    directories: Mapping[str, str]  # Each module looks for them where this attribute says.
    variables: Mapping[str, str]  # The environment has these defaults.


@dataclass(frozen=True)
class TrimEntry:
    """Globs for what an image lacks: of any layer, and of the compilers."""

    libraries: Sequence[str]
    compilers: Sequence[str]


@dataclass(frozen=True)
class ImageEntry:
    project_name: str | None = None  # The default environment's image goes by this name.
    files: Mapping[str, str] | None = None  # Each glob has its regular expression.
    with_credentials: Sequence[str] = ()
    capabilities: Sequence[str] = ()  # NVIDIA's runtime is to mount these parts of the driver too.
    trim: TrimEntry | None = None
    zstd: bool = False
    name: str | None = None
    tag: str | None = None
    ports: Sequence[str] = ()
    labels: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class AssetsEntry:
    """Only a plan that has this has an assets.json."""

    other_caches: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class NixPlan:
    format: int
    pname: str | None = None
    version: str | None = None
    system: str
    platform: str
    python: str
    cuda: str | None
    jit: bool
    without_toolkit: bool = False
    plain_stdlib: bool = False
    imports: Sequence[str]
    scripts: Sequence[str]
    project: str | None = None
    members: Sequence[str] = ()
    image: ImageEntry
    command: Sequence[str] = ()
    checks: Mapping[str, str] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)
    assets: AssetsEntry | None = None
    gpus: Sequence[str]
    pruned_for: Sequence[str] = ()
    architectures: Mapping[str, str]
    kernels: Kernels | None = None
    toolkit: Sequence[Sequence[str]] | None = None
    system_libraries: Mapping[str, object]
    system_programs: Mapping[str, object] = field(default_factory=dict)
    programs: Sequence[str] = ()
    shell_programs: Sequence[str] = ()
    loads: Sequence[str] = ()
    driver: bool = False
    host_drivers: bool = False
    tools: Mapping[str, Mapping[str, str]]
    uv: str
    packages: Mapping[str, Entry]


@dataclass(frozen=True)
class Plan:
    resolved: Resolved
    nix: NixPlan
    record: Record
    pins: Pins | None
    artifacts: Sequence[Download]  # A build starts from these, besides the system's.
    wheels: Sequence[Node]  # The environment takes each file from the first of these that has it.
    failures: Sequence[str]
    warnings: Sequence[str]
    notes: Sequence[str]
