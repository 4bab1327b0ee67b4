"""Defines a plan. `NixPlan` and its parts are the schema of plan.nix, which omits the defaults."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from gen2nix.model.artifacts import Download
from gen2nix.model.packages import Node
from gen2nix.model.pins import Pins
from gen2nix.model.record import Record
from gen2nix.model.resolved import Resolved


@dataclass(frozen=True)
class FolderEntry:
    path: str
    top: str | None = None
    place: str | None = None
    exclude: Sequence[str] = ()
    entries: Sequence[str] = ()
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


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One package of plan.nix."""

    comment: str = ""  # It stands above the entry.
    name: str | None = None
    version: str
    use: str | None = None
    wheel: str | None = None
    sdist: str | None = None
    git: str | None = None
    folder: FolderEntry | None = None
    local: TrialEntry | None = None
    sha256: str | None = None
    megabytes: int = 0  # It is a power of two, and only a large package has it.
    pruned: Sequence[str] = ()
    subdirectory: str = ""
    editable: str | None = None
    steering: Sequence[str] | None = None
    links: Mapping[str, str] = field(default_factory=dict)
    cycle: Sequence[str] = field(default=(), metadata={"key": "circle"})
    part_of: str | None = None
    system_libraries: Sequence[str] = ()
    loads: Sequence[str] = ()
    program_loads: Sequence[str] = ()
    programs: Sequence[str] = ()
    optional_plugins: Sequence[str] = ()
    untouched: Sequence[str] = ()
    writable_copy: bool = False
    copies: Mapping[str, str] = field(default_factory=dict)
    ignore_missing: Sequence[str] = ()
    driver: bool = False
    host_drivers: bool = False
    priority: int = 0
    at_run_time: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    exposed: bool = False
    component: ComponentEntry | None = None
    shim: ShimEntry | None = None
    may_link: Sequence[str] = ()
    build: BuildEntry | None = None


@dataclass(frozen=True)
class Kernels:
    names: Sequence[str]
    requires: Sequence[str]  # These packages compile them.


@dataclass(frozen=True)
class ImageEntry:
    project_name: str | None = None  # The default environment's image goes by this name.
    files: Mapping[str, str] | None = None  # Each glob has its regular expression.
    with_credentials: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class NixPlan:
    format: int
    system: str
    settings: str
    platform: str
    python: str
    cuda: str | None
    jit: bool
    imports: Sequence[str]
    scripts: Sequence[str]
    project: str | None = None
    members: Sequence[str] = ()
    image: ImageEntry
    command: Sequence[str] = ()
    checks: Mapping[str, str] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)
    gpus: Sequence[str]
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
