"""An artifact is what one package is installed from: a file, a git tree or a directory."""

import re
from collections.abc import Iterable
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from gen2nix.model.base import Stored


class _BaseArtifact(Stored):
    name: str
    version: str | None = None


class File(_BaseArtifact):
    source: Literal["wheel", "sdist", "conda", "crate", "model", "data"]
    file: str
    sha256: str = ""  # Empty until the file is fetched, if the lock has no hash.
    subdirectory: str = ""
    # The other fields are not stored, since URLs stand only in sources.json.
    url: str = Field(default="", exclude=True)  # A URL, or an absolute path.
    size: int = Field(default=0, exclude=True)
    uploaded: str = Field(default="", exclude=True)  # The day, if the index gives it.
    other_hashes: dict[str, str] = Field(default_factory=dict, exclude=True)
    # A file can change under its name if its URL is direct or local, or the lock has no hash.
    is_replaceable: bool = Field(default=False, exclude=True)

    @property
    def label(self) -> str:
        return self.file

    @property
    def is_remote(self) -> bool:
        return bool(self.url) and not self.url.startswith("/")


class GitTree(_BaseArtifact):
    source: Literal["git"]
    sha256: str = ""
    rev: str
    lfs: bool = False
    subdirectory: str = ""
    url: str = Field(default="", exclude=True)

    @property
    def label(self) -> str:
        return self.rev


class GitUrl(NamedTuple):
    """The URL of a git source, as `URL[#lfs][#REV:PATH]`. nix/lib/sources.nix reads it too.

    A commit and a path make it the URL of a `File`: a wheel or an sdist in the repository.
    """

    url: str
    lfs: bool = False
    rev: str = ""
    path: str = ""

    @classmethod
    def parse(cls, text: str) -> "GitUrl":
        match = re.fullmatch(r"(?s)([^#]*)(#lfs)?(?:#([0-9a-f]{40}):(.+))?", text)
        if match is None or text.startswith(("/", "path:")):
            return cls(text)
        url, lfs, rev, path = match.groups(default="")
        return cls(url, bool(lfs), rev, path)

    def __str__(self) -> str:
        text = self.url
        if self.lfs:
            text += "#lfs"
        if self.path:
            text += f"#{self.rev}:{self.path}"
        return text


class LocalDirectory(_BaseArtifact):
    source: Literal["path", "workspace"]
    path: str  # Relative to the uv project's directory.
    editable: bool = False
    virtual: bool = False

    @property
    def label(self) -> str:
        return self.path


Download = File | GitTree
Artifact = Annotated[Download | LocalDirectory, Field(discriminator="source")]


def downloads(artifacts: Iterable[Artifact]) -> list[Download]:
    return [artifact for artifact in artifacts if not isinstance(artifact, LocalDirectory)]


def origin(download: Download) -> tuple[str, str, bool]:
    """Returns what two downloads must share for the hash of one to stand for the other."""
    return download.name, download.label, isinstance(download, GitTree) and download.lfs


def facts_key(download: Download, platform: str) -> str:
    return f"{platform}/{download.sha256}/{download.subdirectory}".rstrip("/")
