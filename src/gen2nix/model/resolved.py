"""Holds all that was gathered. The stages after `resolve` see nothing else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gen2nix.model.artifacts import Artifact, Download, File
from gen2nix.model.facts import Facts
from gen2nix.model.needs import Need, Offer
from gen2nix.model.packages import Packages, Selection
from gen2nix.model.record import Answer, Inputs, Reads, Record, Sources


@dataclass(frozen=True)
class LocalSource:
    """How the files of a local package reach its build."""

    reads: Reads | None  # It is None where no trial could run.
    path: str | None  # It starts from the flake's root, and is None outside the flake.
    top: str | None  # The checkout's top is named if the build needs more than `path`.
    place: str  # It starts from `top`.
    exclude: tuple[str, ...]
    links: Mapping[str, str]
    copy: str | None  # This is the hash of the files that the flake cannot see.
    submodules: tuple[str, ...]  # They are named if the copy holds nothing else.
    scripts: tuple[str, ...]
    is_static: bool  # Its metadata can be built without its code.
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Watched:
    """The files of this machine that a part of a plan rests on."""

    subjects: Sequence[tuple[str, str]] = ()  # The stamp hashes these.
    unseen: Sequence[str] = ()  # Nix cannot judge these, so the dev shell does.
    needs_tracking: Sequence[str] = ()  # Nix reads these, so git must know them.
    is_whole: bool = True  # Nothing else can change that part.


@dataclass(frozen=True)
class Resolved:
    """All that was gathered for one environment on one platform."""

    name: str
    settings_digest: str
    inputs: Inputs
    selection: Selection
    packages: Packages
    tools: Sequence[File]  # The build steps import these wheels.
    locked: Mapping[str, tuple[Artifact, ...]]
    answers: Mapping[str, Answer]
    local: Mapping[str, LocalSource]
    needs: Sequence[Need]
    offer: Offer
    nix_can_fetch: bool  # The flake has the addresses.
    earlier: Record | None
    watched: Sequence[Watched]
    warnings: Sequence[str]
    failures: Sequence[str] = ()  # Each says why the plan will not build, or not build right.
    compiled: Sequence[str] = ()  # Trials have built these store paths.
    project_name: str | None = None
    with_credentials: Sequence[str] = ()  # These files start from the project's folder.

    @property
    def needs_tracking(self) -> list[str]:
        return [path for watched in self.watched for path in watched.needs_tracking]


@dataclass(frozen=True)
class Kept:
    """What stays in the generated folder: the other environments, and the library."""

    contents: Mapping[str, bytes]
    downloads: Sequence[tuple[str, Download]]  # Each has its platform.
    sources: Sources


@dataclass(frozen=True)
class Gathered:
    resolved: Sequence[Resolved]
    facts: Mapping[str, Facts]
    addresses: Mapping[str, str]
    kept: Kept
    writer: str | None  # This version of gen2nix is named if uv vouched for the locks.
