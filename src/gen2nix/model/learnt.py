"""What `update` learnt of a source by running its tools, so that nobody has to run them again."""

from typing import Literal

from gen2nix.model.artifacts import Download, File, GitTree
from gen2nix.model.base import Stored
from gen2nix.model.facts import Clue


class Learnt(Stored):
    """What the trial builds of one source showed."""

    question: str  # This digest changes whenever they must be run again.
    clues: tuple[Clue, ...] = ()  # Its builds failed for want of these.
    as_of: str = ""  # It takes the libraries and the tools of this day, since newer ones fail.
    is_lenient: bool = False  # It has C code that GCC refuses from version 14 on.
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

    question: str  # This digest changes with the source's manifests and locks.
    crates: tuple[Crate, ...] = ()
    locks: dict[str, str] = {}  # cargo made or completed these. Paths start from the package.
    # This digests the source's own settings for cargo. Older records lack it, and all that follows.
    settings: str | None = None
    rust: str = ""  # The source asks for this version of Rust.
    registries: dict[str, str] = {}  # Its manifests name these, and each has its index's URL.
    source_names: dict[str, str] = {}  # Its settings give these names to the crates' origins.
    vendored: tuple[str, ...] = ()  # It carries the crates of these origins itself.
