"""Knows the facts of artifacts, and opens only those whose facts it lacks."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from urllib3.exceptions import HTTPError

from gen2nix import data
from gen2nix.fetch import cache, client
from gen2nix.fetch.store import Store, store_path
from gen2nix.inspect import source, wheel
from gen2nix.model.artifacts import Artifact, Download, File, downloads, facts_key
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.facts import REVISION, Facts


def inspect(
    store: Store,
    facts: dict[str, Facts],
    artifacts: Sequence[Artifact],
    platform: str,
    *,
    remote_metadata: bool = False,
) -> tuple[Artifact, ...]:
    """Adds to the facts and to the store's URLs. Returns the artifacts with their hashes.

    With `remote_metadata`, only the metadata is read of a wheel that the CUDA toolkit may replace.
    """
    inspector = _Inspector(store, facts, platform, remote_metadata)
    unknown = [download for download in downloads(artifacts) if not inspector.knows(download)]
    remote = [download for download in unknown if inspector.needs_only_metadata(download)]
    if remote and store.may_fetch:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(inspector.read_remotely, remote))
        unknown = [download for download in unknown if not inspector.knows(download)]
    hashed = store.fetch("Fetching and inspecting", unknown, inspector.read_fetched)
    result = tuple(hashed.get(id(artifact), artifact) for artifact in artifacts)
    for download in downloads(result):
        if download.url:
            store.note_url(download.sha256, download.url)
    return result


@dataclass(frozen=True)
class _Inspector:
    store: Store
    facts: dict[str, Facts]
    platform: str
    takes_remote_metadata: bool

    def needs_only_metadata(self, download: Download) -> bool:
        return self.takes_remote_metadata and data.is_toolkit_wheel(download)

    def knows(self, download: Download) -> bool:
        """Tells whether the facts suffice, after taking them from the cache if it has them."""
        key = facts_key(download, self.platform)
        facts = self.facts.get(key)
        if facts and facts.is_remote_metadata and not self.needs_only_metadata(download):
            facts = None
        if facts is None and download.sha256 and self.store.may_fetch:
            cached = cache.load(*self._cache_entry(download))
            if cached:
                facts = Facts.model_validate(cached)
                self.facts[key] = facts
        return facts is not None

    def read_fetched(self, download: Download) -> None:
        if self.knows(download):
            return
        path = store_path(download)
        if self.needs_only_metadata(download):
            facts = wheel.remote_metadata(path, download.label, self.platform)
        elif download.source == "wheel":
            facts = wheel.inspect(path, download.label, download.name, self.platform)
        else:
            facts = _inspect_source(download, path)
        self._keep(download, facts)

    def read_remotely(self, download: Download) -> None:
        """Where this fails, the whole file is fetched, and that names any fault."""
        # No hash covers a part of a file, so one that can change under its name is read whole.
        is_fixed = isinstance(download, File) and download.sha256 and not download.is_replaceable
        if is_fixed and not store_path(download).exists():
            with suppress(HTTPError, Gen2nixError):
                stream = client.open_remote(self.store.url_of(download), self.store.client)
                self._keep(download, wheel.remote_metadata(stream, download.label, self.platform))

    def _keep(self, download: Download, facts: Facts) -> None:
        self.facts[facts_key(download, self.platform)] = facts
        cache.save(*self._cache_entry(download), facts.plain())

    def _cache_entry(self, download: Download) -> tuple[str, object]:
        kind = "outlines" if self.needs_only_metadata(download) else "facts"
        return kind, [REVISION, facts_key(download, self.platform)]


def _inspect_source(download: Download, path: Path) -> Facts:
    label = download.file if isinstance(download, File) else f"{download.name}@{download.rev}"
    crlf = _crlf_files(path) if download.source == "git" else ()
    facts = source.inspect(path, label, download.name, download.subdirectory)
    return facts.model_copy(update={"crlf": crlf})


def _crlf_files(tree: Path) -> tuple[str, ...]:
    """Returns the files that git may have given CRLF line ends, which newer Nix leaves out."""
    files = sorted(path for path in tree.rglob("*") if not path.is_symlink() and path.is_file())
    attribute_files = [path for path in files if path.name == ".gitattributes"]
    if not any(b"eol=crlf" in path.read_bytes() for path in attribute_files):
        return ()
    return tuple(str(path.relative_to(tree)) for path in files if _has_only_crlf(path))


def _has_only_crlf(path: Path) -> bool:
    content = path.read_bytes()
    return 0 < content.count(b"\r\n") == content.count(b"\n")
