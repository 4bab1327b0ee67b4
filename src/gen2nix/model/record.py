"""record.json says what a plan was made from and why, and sources.json where its files are."""

import json
from collections.abc import Iterable
from typing import Any, Literal

from gen2nix.model.artifacts import Artifact, Download, File, GitTree, LocalDirectory, downloads
from gen2nix.model.base import Stored
from gen2nix.model.constants import FORMAT
from gen2nix.model.credentials import redact_urls
from gen2nix.model.facts import Hint
from gen2nix.model.text import short_hash

UNNEEDED = "unneeded of "  # This starts the heading of libraries that no file links.

# How much of a checkout a local package needs: its `entries`, its directory, or the repository.
Extent = Literal["entries", "directory", "repository"]


class TrialResult(Stored):
    """What the trial builds of one source showed, so that nobody has to run them again."""

    cache_key: str
    hints: tuple[Hint, ...] = ()  # Its builds failed because these were missing.
    exclude_newer: str = ""  # Libraries and tools from after this day fail to build it.
    permissive: bool = False  # GCC 14 turned some warnings about old C into errors.
    outcome: Literal["built", "preprocessed", "failed"] | None = None
    links: tuple[str, ...] | None = None  # What was built links or names these sonames.


class Crate(Stored):
    name: str
    version: str
    sha256: str  # The hash is of its file, or of its whole repository.
    origin: str = ""  # Cargo.lock names this source, unless that is cargo's own registry.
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

    cache_key: str  # The key changes with the source's manifests and locks.
    crates: tuple[Crate, ...] = ()
    locks: dict[str, str] = {}  # cargo made or completed these. Paths start from the package.
    settings: str = ""  # The source's own settings for cargo have this digest.
    rust: str = ""  # The source asks for this version of Rust.
    registries: dict[str, str] = {}  # Its manifests name these, and each has its index's URL.
    source_names: dict[str, str] = {}  # Its settings give these names to the crates' origins.
    vendored: tuple[str, ...] = ()  # The source carries the crates of these origins itself.


class LibraryRow(Stored):
    library: str
    supplier: Literal["system", "wheel", "driver", "open", "none"]
    package: str | None = None  # This wheel has the library, or the system replaces that wheel.
    reason: str
    needed_by: tuple[str, ...] = ()
    # An "input" is a library that a source is built with, and a "tool" a program that builds it.
    kind: Literal["library", "input", "tool", "program"] = "library"
    is_offered: bool = False  # The library is optional, and `system-libraries` would supply it.

    @property
    def setting(self) -> str:
        """Returns the line of [tool.gen2nix] that supplies an offered library."""
        package = self.needed_by[0]
        return f'packages.{package}.system-libraries = ["{self.library}"]'


class GitResult(Stored):
    status: int = 0
    stdout: str = ""
    stderr: str = ""


class CommitSource(Stored):
    """The files that one commit has of a package. Paths start from the repository's root."""

    paths: tuple[str, ...]
    skipped: tuple[str, ...] = ()
    digest: str = ""


class History(Stored):
    """What git told a backend, for the sandbox to repeat."""

    is_repository: bool = False
    tags: str | None = None  # The tags are set only if the results depend on them.
    version: str | None = None
    results: dict[str, GitResult] = {}
    source: CommitSource | None = None  # The results are for this source, and `later` for others.
    later: dict[str, GitResult] = {}


class SourceFiles(Stored):
    """Which files of its checkout a local package is built from."""

    entries: tuple[str, ...] = ()  # The wheel comes from these entries of the package's directory.
    extent: Extent = "entries"
    outside: tuple[str, ...] = ()  # These other paths start from the repository's root.
    copied: tuple[str, ...] = ()  # The flake cannot see these files, which start from there too.
    lfs: tuple[str, ...] = ()  # Git LFS holds these files, so a flake may have only pointers.
    history: History | None = None
    requires_dist: tuple[str, ...] | None = None  # Only dynamic dependencies have these digests.
    # A build of compiled code does more with these modules than to copy them. None stands for all.
    build_time_modules: tuple[str, ...] | None = None
    is_complete: bool = False  # The trial build got as far as a wheel.


class BackendResult(Stored):
    """What a build backend requires, and for a local package which files it needs."""

    cache_key: str
    requires: tuple[str, ...] = ()
    files: SourceFiles | None = None
    is_borrowed: bool = False  # This and the source's `TrialResult` are another platform's.


class Record(Stored):
    format: int
    system: str
    project: str | None = None  # It is None where that is not known.
    python: str
    glibc: str | None = None  # A Mac has the next in its place.
    macos: str | None = None
    cuda: str | None = None
    jit: bool = False
    packages: tuple[Artifact, ...] = ()
    shell: tuple[Artifact, ...] = ()  # The dev shell has these besides `packages`.
    locked: dict[str, tuple[Artifact, ...]] = {}  # `lock_key` makes the keys.
    backends: dict[str, BackendResult] = {}
    trial_results: dict[str, TrialResult] = {}
    cargo: dict[str, Crates] = {}
    pruned: dict[str, tuple[str, ...]] = {}  # Each package lacks its code for these.
    cuda_sources: tuple[str, ...] = ()  # nvcc compiles these packages of the environment.
    nvcc_builds: int = 0  # So many derivations of the plan run nvcc.
    libraries: tuple[LibraryRow, ...] = ()

    def _artifacts(self) -> list[Artifact]:
        artifacts = [*self.packages, *self.shell]
        for locked in self.locked.values():
            artifacts += locked
        return artifacts

    def downloads(self) -> list[Download]:
        found = downloads(self._artifacts())
        for pinned in self.cargo.values():
            found += [crate.download for crate in pinned.crates]
        return found

    def source_names(self) -> set[str]:
        """Returns the packages that are built from source."""
        names = set()
        for artifact in self._artifacts():
            is_virtual = isinstance(artifact, LocalDirectory) and artifact.virtual
            if artifact.source != "wheel" and not is_virtual:
                names.add(artifact.name)
        return names

    def to_stored(self) -> dict[str, Any]:
        """Files each library under the package that needs it, so a bump changes only its own."""
        stored = self.plain()
        libraries: dict[str, list[Any]] = {}
        for row in stored.get("libraries", []):
            for package in row.pop("needed_by", [f"{UNNEEDED}{row.get('package')}"]):
                libraries.setdefault(package, []).append(row)
        stored["libraries"] = dict(sorted(libraries.items()))
        for history in _histories(stored):
            for part in ("results", "later"):
                if part in history:
                    key = _git_key(history[part])
                    stored.setdefault("git", {})[key] = history[part]
                    history[part] = key
        return stored

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Record":
        for history in _histories(stored):
            for part in history.keys() & {"results", "later"}:
                history[part] = stored["git"][history[part]]
        rows = []
        for name, listed in stored.get("libraries", {}).items():
            needed_by = [] if name.startswith(UNNEEDED) else [name]
            rows += [LibraryRow.model_validate(row | {"needed_by": needed_by}) for row in listed]
        return cls.model_validate(stored | {"libraries": merged(rows)})


class Sources(Stored):
    """The content of sources.json."""

    format: int = FORMAT
    urls: dict[str, dict[str, str]] = {}  # The keys are a package, and then a hash.


class EnvironmentInputs(Stored):
    """An entry of inputs.json. runtime/freshness.py defines the inputs and their states."""

    locked_by: str | None = None  # This gen2nix had uv confirm that the lock fits the project.
    inputs: dict[str, dict[str, list[str]] | None]


def git_results_key(results: dict[str, GitResult]) -> str | None:
    """Returns the key in record.json, where the results that members share stand once."""
    plain = {command: result.plain() for command, result in results.items()}
    return _git_key(plain) if results else None


def _git_key(plain_results: dict[str, Any]) -> str:
    return short_hash(json.dumps(plain_results))


def lock_key(requirements: str) -> str:
    """Returns a key for `Record.locked` that hides credentials, and yet changes with them."""
    public = redact_urls(requirements)
    return public if public == requirements else f"{public} #{short_hash(requirements)}"


def merged(rows: Iterable[LibraryRow]) -> tuple[LibraryRow, ...]:
    """Returns one row for each decision, with all the packages that need it."""
    users: dict[LibraryRow, set[str]] = {}
    for row in rows:
        users.setdefault(row.model_copy(update={"needed_by": ()}), set()).update(row.needed_by)
    joined = []
    for row, packages in users.items():
        joined.append(row.model_copy(update={"needed_by": tuple(sorted(packages))}))
    return tuple(sorted(joined, key=_order))


def _order(row: LibraryRow) -> tuple[str, ...]:
    return row.library, row.supplier, row.package or "", row.reason, row.kind


def _histories(stored: dict[str, Any]) -> list[dict[str, Any]]:
    results = stored.get("backends", {}).values()
    return [result.get("files", {}).get("history", {}) for result in results]
