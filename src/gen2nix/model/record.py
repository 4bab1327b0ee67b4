"""record.json says what a plan was made from and why. sources.json says where from."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any, Literal

from pydantic import Field

from gen2nix.model.artifacts import Artifact, Download, File, GitTree, LocalDirectory, downloads
from gen2nix.model.base import Stored
from gen2nix.model.constants import FORMAT
from gen2nix.model.facts import Hint

UNNEEDED = "unneeded of "  # This starts the heading of libraries that no file links.


class TrialResult(Stored):
    """What the trial builds of one source showed."""

    cache_key: str  # This digest changes whenever they must be run again.
    hints: tuple[Hint, ...] = ()  # Its builds failed for want of these.
    exclude_newer: str = (
        ""  # It takes the libraries and the tools of this day, since newer ones fail.
    )
    permissive: bool = False  # It has C code that GCC refuses from version 14 on.
    outcome: Literal["built", "failed"] | None = None
    links: tuple[str, ...] | None = None  # What was built links or names these sonames.


class Crate(Stored):
    name: str
    version: str
    sha256: str  # This is the hash of its file, or of its whole repository.
    origin: str = ""  # This is its source in Cargo.lock, unless that is cargo's own registry.
    subdirectory: str = ""
    manifest: str = ""  # A crate from git has this Cargo.toml, which needs no workspace.

    @property
    def download(self) -> Download:
        if self.origin.startswith("git+"):
            rev = self.origin.rpartition("#")[2]
            return GitTree(name=self.name, source="git", rev=rev, sha256=self.sha256)
        file = f"{self.name}-{self.version}.crate"
        return File(name=self.name, source="crate", file=file, sha256=self.sha256)


class Crates(Stored):
    """The crates that one source is built from."""

    cache_key: str  # This digest changes with the source's manifests and locks.
    crates: tuple[Crate, ...] = ()
    locks: dict[str, str] = {}  # cargo made or completed these. Paths start from the package.
    # This digests the source's own settings for cargo. Older records lack it, and all that follows.
    settings: str | None = None
    rust: str = ""  # The source asks for this version of Rust.
    registries: dict[str, str] = {}  # Its manifests name these, and each has its index's URL.
    source_names: dict[str, str] = {}  # Its settings give these names to the crates' origins.
    vendored: tuple[str, ...] = ()  # It carries the crates of these origins itself.


class LibraryRow(Stored):
    library: str
    supplier: Literal["system", "wheel", "driver", "open", "none"]
    package: str | None = None  # This wheel has the library, or the system stands in for it.
    reason: str
    needed_by: tuple[str, ...] = ()
    # An "input" is a library that a source is built with, and a "tool" a program that builds it.
    kind: Literal["library", "input", "tool", "program"] = "library"


class GitAnswer(Stored):
    status: int = 0
    stdout: str = ""
    stderr: str = ""


class CommitSource(Stored):
    """The files that one commit has of a package. Paths start from the top of the checkout."""

    paths: tuple[str, ...]
    skipped: tuple[str, ...] = ()
    digest: str = ""


class History(Stored):
    """What git told a backend, for the sandbox to repeat."""

    is_repository: bool = False
    tags: str | None = None  # The tags are set only if the answers depend on them.
    version: str | None = None
    answers: dict[str, GitAnswer] = {}
    source: CommitSource | None = None  # The answers are for this source, and `later` for others.
    later: dict[str, GitAnswer] = {}


def _plain_answers(answers: dict[str, GitAnswer]) -> dict[str, Any]:
    return {question: answer.plain() for question, answer in answers.items()}


def answers_key(answers: dict[str, GitAnswer]) -> str | None:
    """Returns a digest of git's answers, so that those that members share are stored once."""
    text = json.dumps(_plain_answers(answers))
    return hashlib.sha256(text.encode()).hexdigest()[:16] if answers else None


class Reads(Stored):
    """What a local package's backend read in its trial build."""

    entries: tuple[str, ...] = ()  # These are top-level entries of the package's own directory.
    outside: tuple[str, ...] = ()  # These other paths start from the top of the checkout.
    copied: tuple[str, ...] = ()  # The flake cannot see these files. They start from the top too.
    lfs: tuple[str, ...] = ()  # Git LFS holds these files, so a flake may have only pointers.
    history: History | None = None
    requires_dist: tuple[str, ...] | None = None  # Only dynamic dependencies have these digests.
    # A build of compiled code does more with these modules than to copy them. None stands for all.
    steering: tuple[str, ...] | None = None
    is_complete: bool = False  # The trial got as far as a wheel.


class BackendResult(Stored):
    """What a build backend answered, and to which sources and settings."""

    cache_key: str
    requires: tuple[str, ...] = ()
    reads: Reads | None = None


class Record(Stored):
    format: int
    system: str
    project: str | None = None  # Formats 1 and 2 do not say.
    python: str
    glibc: str
    cuda: str | None = None
    jit: bool = False
    packages: tuple[Artifact, ...] = ()
    shell: tuple[Artifact, ...] = ()  # The dev shell has these besides `packages`.
    locked: dict[str, tuple[Artifact, ...]] = {}  # The keys are lists of requirements.
    answers: dict[str, BackendResult] = Field(default_factory=dict, alias="asked")
    trial_results: dict[str, TrialResult] = {}
    cargo: dict[str, Crates] = {}
    pruned: dict[str, tuple[str, ...]] = {}  # Each package lacks these of its loose kernels.
    libraries: tuple[LibraryRow, ...] = ()

    def downloads(self) -> list[Download]:
        locked = (artifact for artifacts in self.locked.values() for artifact in artifacts)
        crates = (crate.download for it in self.cargo.values() for crate in it.crates)
        return downloads([*self.packages, *self.shell, *locked, *crates])

    def source_names(self) -> set[str]:
        """Returns the packages that are built from source."""
        locked = (artifact for artifacts in self.locked.values() for artifact in artifacts)
        sources = (it for it in (*self.packages, *self.shell, *locked) if it.source != "wheel")
        return {it.name for it in sources if not (isinstance(it, LocalDirectory) and it.virtual)}

    def to_stored(self) -> dict[str, Any]:
        """Files each library under the package that needs it, so a bump changes only its own."""
        stored = self.plain()
        libraries: dict[str, list[Any]] = {}
        for row in stored.get("libraries", []):
            for package in row.pop("needed_by", [f"{UNNEEDED}{row.get('package')}"]):
                libraries.setdefault(package, []).append(row)
        stored["libraries"] = dict(sorted(libraries.items()))
        for id, answer in self.answers.items():
            history = (answer.reads and answer.reads.history) or History()
            for part, answers in (("answers", history.answers), ("later", history.later)):
                if key := answers_key(answers):
                    stored["asked"][id]["reads"]["history"][part] = key
                    stored.setdefault("git", {})[key] = _plain_answers(answers)
        return stored

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Record":
        for answer in stored.get("asked", {}).values():
            history = answer.get("reads", {}).get("history", {})
            for part in history.keys() & {"answers", "later"}:
                history[part] = stored["git"][history[part]]
        rows = []
        for name, listed in stored.get("libraries", {}).items():
            needed_by = [] if name.startswith(UNNEEDED) else [name]
            rows += [LibraryRow.model_validate(row | {"needed_by": needed_by}) for row in listed]
        return cls.model_validate(stored | {"libraries": merged(rows)})


def merged(rows: Iterable[LibraryRow]) -> tuple[LibraryRow, ...]:
    """Returns one row for each decision, with all the packages that need it."""
    needers: dict[LibraryRow, set[str]] = {}
    for row in rows:
        needers.setdefault(row.model_copy(update={"needed_by": ()}), set()).update(row.needed_by)
    found = (row.model_copy(update={"needed_by": tuple(sorted(it))}) for row, it in needers.items())
    return tuple(sorted(found, key=_order))


def _order(row: LibraryRow) -> tuple[str, ...]:
    return row.library, row.supplier, row.package or "", row.reason, row.kind


class Inputs(Stored):
    """What Nix compares an environment's project with."""

    optional: list[str]  # These files count as a change if they appear.
    files: dict[str, dict[str, list[str]]]  # Each file has its digests by label.


class Sources(Stored):
    """The content of sources.json."""

    format: int = FORMAT
    # This names the version of gen2nix that planned each environment whose lock uv vouched for.
    written_by: dict[str, str] = {}
    urls: dict[str, dict[str, str]] = {}  # The keys are a package, and then a hash.
    inputs: dict[str, Inputs] = {}  # The keys are environments.
