"""An artifact is what one package is installed from: a file, a git tree or a directory."""

import re
from collections.abc import Iterable
from typing import Annotated, Literal, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from pydantic import Field

from gen2nix.model.base import Stored

# File hosts use these to say how a file is served.
_HARMLESS_KEYS = {"at", "dl", "download", "format", "inline", "job", "raw", "ref", "ref_type"}


class _OfPackage(Stored):
    name: str
    version: str | None = None


class File(_OfPackage):
    source: Literal["wheel", "sdist", "conda", "crate"]
    file: str
    sha256: str = ""  # It is empty until the file is fetched, if the lock has none.
    subdirectory: str = ""
    # The rest is not written down, since addresses stand only in sources.json.
    url: str = Field(default="", exclude=True)  # It is a URL, or an absolute path.
    size: int = Field(default=0, exclude=True)
    uploaded: str = Field(default="", exclude=True)  # This is the day, if the index says it.
    other_hashes: dict[str, str] = Field(default_factory=dict, exclude=True)
    # A file can change under its name if its address is direct or local, or the lock has no hash.
    is_replaceable: bool = Field(default=False, exclude=True)

    @property
    def label(self) -> str:
        return self.file

    @property
    def is_remote(self) -> bool:
        return not (self.url or "/").startswith("/")


class GitTree(_OfPackage):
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
    """The address of a git source is `URL[#lfs][#REV:PATH]`. nix/lib/sources.nix reads it too.

    A commit and a path make it the address of a `File`: a wheel or an sdist in the repository.
    """

    url: str
    lfs: bool = False
    rev: str = ""
    path: str = ""

    @classmethod
    def parse(cls, address: str) -> "GitUrl":
        parts = re.fullmatch(r"(?s)([^#]*)(#lfs)?(?:#([0-9a-f]{40}):(.+))?", address)
        if parts is None or address.startswith(("/", "path:")):
            return cls(address)
        return cls(parts[1], bool(parts[2]), parts[3] or "", parts[4] or "")

    def __str__(self) -> str:
        return self.url + "#lfs" * self.lfs + f"#{self.rev}:{self.path}" * bool(self.path)


class LocalDirectory(_OfPackage):
    source: Literal["path", "workspace"]
    path: str  # It starts from the uv project's own directory.
    editable: bool = False
    virtual: bool = False

    @property
    def label(self) -> str:
        return self.path


Download = File | GitTree
Artifact = Annotated[Download | LocalDirectory, Field(discriminator="source")]


def downloads(artifacts: Iterable[Artifact]) -> list[Download]:
    return [it for it in artifacts if not isinstance(it, LocalDirectory)]


def origin(download: Download) -> tuple[str, str, bool]:
    """Returns what two downloads must share for the hash of one to stand for the other."""
    return download.name, download.label, isinstance(download, GitTree) and download.lfs


def facts_key(download: Download, platform: str) -> str:
    return f"{platform}/{download.sha256}/{download.subdirectory}".rstrip("/")


def is_public(url: str) -> bool:
    """Tells whether the query is free of tokens. An address is of no use without its token."""
    query = urlsplit(url).query if url.startswith(("http:", "https:")) else ""
    return {key.lower() for key, _ in parse_qsl(query, keep_blank_values=True)} <= _HARMLESS_KEYS
