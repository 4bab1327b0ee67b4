"""Knows the facts of artifacts, and opens only those whose facts it lacks."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from urllib3.exceptions import HTTPError

from gen2nix import data
from gen2nix.builders.bootstrap import names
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
    """Adds to the facts and to the store's addresses. Returns the artifacts with their hashes.

    With `outlines`, a wheel that the CUDA toolkit may replace gets only an outline.
    """
    inspector = _Inspector(store, facts, platform, remote_metadata)
    unknown = [it for it in downloads(artifacts) if not inspector.knows(it)]
    if afar := [it for it in unknown if store.may_fetch and inspector.is_outlined(it)]:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(inspector.outline_remotely, afar))
        unknown = [it for it in unknown if not inspector.knows(it)]
    hashed = store.fetch("Fetching and inspecting", unknown, inspector.learn)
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

    def is_outlined(self, download: Download) -> bool:
        return self.takes_remote_metadata and data.is_toolkit_wheel(download)

    def knows(self, download: Download) -> bool:
        key, may_fetch = facts_key(download, self.platform), self.store.may_fetch
        known = self.facts.get(key)
        if known and known.is_remote_metadata and not self.is_outlined(download):
            known = None
        may_be_cached = download.sha256 and not known and may_fetch
        if may_be_cached and (cached := cache.load(*self._entry(download))):
            self.facts[key] = known = Facts.model_validate(cached)
        return known is not None and not (may_fetch and _is_outdated(download, known))

    def learn(self, download: Download) -> None:
        if not self.knows(download):
            self._keep(download, _open(download, self.platform, self.is_outlined(download)))

    def outline_remotely(self, download: Download) -> None:
        """Where this fails, the whole file is fetched, and that names any fault."""
        # No hash covers a part of a file, so one that can change under its name is read whole.
        is_fixed = isinstance(download, File) and download.sha256 and not download.is_replaceable
        if is_fixed and not store_path(download).exists():
            with suppress(HTTPError, Gen2nixError):
                stream = client.open_remote(self.store.url_of(download), self.store.client)
                self._keep(download, wheel.remote_metadata(stream, download.label, self.platform))

    def _keep(self, download: Download, found: Facts) -> None:
        self.facts[facts_key(download, self.platform)] = found
        cache.save(*self._entry(download), found.plain())

    def _entry(self, download: Download) -> tuple[str, object]:
        kind = "outlines" if self.is_outlined(download) else "facts"
        return kind, [REVISION, facts_key(download, self.platform)]


def _is_outdated(download: Download, facts: Facts) -> bool:
    """Tells whether an older gen2nix found these. NVIDIA's wheels are large and have no code."""
    if known := facts.source:
        lacks_toolchain = bool(known.manifests) and known.toolchain is None
        if known.routed is None or lacks_toolchain:
            return True
    lacks_more = facts.hints is None or facts.opens is None
    lacks_more |= download.source == "wheel" and facts.size is None
    opened = [*facts.loads, *(name for opens in facts.opens or () for name in opens.names)]
    if facts.drivers is None and not any(file.kernels for file in facts.elf):
        lacks_more |= any(map(names.is_driver, opened))
    return lacks_more and not data.component_of(download.name)


def _open(download: Download, platform: str, is_outlined: bool) -> Facts:
    path = store_path(download)
    if is_outlined:
        return wheel.remote_metadata(path, download.label, platform)
    if download.source == "wheel":
        return wheel.inspect(path, download.label, download.name, platform)
    label = download.file if isinstance(download, File) else f"{download.name}@{download.rev}"
    crlf = _crlf_files(path) if download.source == "git" else ()
    found = source.inspect(path, label, download.name, download.subdirectory)
    return found.model_copy(update={"crlf": crlf})


def _crlf_files(tree: Path) -> tuple[str, ...]:
    """Returns the files that git may have given CRLF line ends, which newer Nix leaves out."""
    files = sorted(path for path in tree.rglob("*") if not path.is_symlink() and path.is_file())
    if not any(b"eol=crlf" in it.read_bytes() for it in files if it.name == ".gitattributes"):
        return ()

    def is_crlf(data: bytes) -> bool:
        return 0 < data.count(b"\r\n") == data.count(b"\n")

    return tuple(str(path.relative_to(tree)) for path in files if is_crlf(path.read_bytes()))
