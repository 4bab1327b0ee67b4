"""Fills the Nix store with downloads, and tells whether a file was replaced at its origin."""

import hashlib
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import cached_property, partial
from itertools import compress
from pathlib import Path

from urllib3.exceptions import HTTPError

from gen2nix.fetch import cache, files, git_trees
from gen2nix.fetch.client import QUERY_TIMEOUT, Client, request_url
from gen2nix.model.artifacts import (
    Artifact,
    Download,
    File,
    GitTree,
    GitUrl,
    LocalDirectory,
    origin,
)
from gen2nix.model.constants import GENERATED, SOURCES
from gen2nix.model.credentials import without_credentials
from gen2nix.model.errors import Gen2nixError, StaleError
from gen2nix.model.text import some
from gen2nix.runtime import uv_variables
from gen2nix.runtime.freshness import file_digest
from gen2nix.tools import console, git, nix

_THREADS = 8
_LOCAL_PREFIXES = ("/", "file:", "path:")


def store_path(download: Download) -> Path:
    if isinstance(download, File):
        return nix.store_path(download.file, download.sha256)
    return nix.store_path("source", download.sha256, tree=True)


class Store:
    may_fetch = True

    def __init__(self, root: Path, urls: dict[str, str]) -> None:
        self.root = root
        self.urls = urls  # The keys are hashes.
        self.client = Client()
        self._urls_with_credentials: dict[str, str] = {}

    @cached_property
    def nix_can_fetch(self) -> bool:
        """Tells whether a flake sees the URLs."""
        return not git.is_ignored(self.root, f"{GENERATED}/{SOURCES}")

    def builds_for(self, platform: str) -> bool:
        """Tells whether this run may build for the platform, and so fetches its files."""
        return self.may_fetch and nix.can_build(platform)

    def require_fetching(self, why: str) -> None:
        """Stops a check here, before a step that only a real update may take."""
        if not self.may_fetch:
            raise StaleError(why)

    def note_url(self, sha256: str, url: str) -> None:
        self.client.credentials.learn(url)
        self._urls_with_credentials[sha256] = url
        if url.startswith("/"):
            url = "path:" + os.path.relpath(url, self.root)
        self.urls[sha256] = without_credentials(url)

    def url_of(self, download: Download) -> str:
        if download.url:
            return download.url
        if download.sha256 in self._urls_with_credentials:
            return self._urls_with_credentials[download.sha256]
        return self.urls[download.sha256]

    def add_tree(self, directory: Path) -> str:
        return nix.add_tree(directory) if self.may_fetch else nix.tree_hash(directory)

    def ensure(self, downloads: Iterable[Download], what: str = "Fetching") -> None:
        """Fetches those downloads that the store lacks."""
        by_path = {store_path(download): download for download in downloads}
        absent = [by_path[path] for path in sorted(nix.missing(by_path))]
        self.fetch(what, absent, lambda _: None)

    def fetch(
        self, what: str, downloads: Sequence[Download], use: Callable[[Download], None]
    ) -> dict[int, Download]:
        """Passes each download to `use` as it arrives, and stops at the first failure.

        Returns them with their hashes, keyed by `id`, since an artifact may have no hash before.
        """
        if not downloads:
            return {}
        self.require_fetching(f"{some(download.name for download in downloads)} changed")
        self.client.credentials.learn([download.url for download in downloads])
        missing = nix.missing(store_path(download) for download in downloads if download.sha256)

        def is_absent(download: Download) -> bool:
            return not download.sha256 or store_path(download) in missing

        absent = list(filter(is_absent, downloads))
        if uv_variables.is_on("UV_OFFLINE"):
            self._refuse_remote(absent)
        sizes = list(map(files.size_of, absent))
        total_size = sum(sizes) if all(sizes) else None
        labels = [download.label for download in downloads]
        hashed = {}
        stopped = threading.Event()

        def fetch_and_use(group: Sequence[Download]) -> None:
            fetched = self._fetch_group(list(filter(is_absent, group)))
            for download in group:
                if stopped.is_set():
                    return
                hashed[id(download)] = fetched.get(id(download), download)
                use(hashed[id(download)])
                meter.done = len(hashed)

        pool = ThreadPoolExecutor(_THREADS)
        try:
            with console.downloading(what, labels, total_size) as meter:
                groups = files.in_groups(downloads)
                for future in as_completed([pool.submit(fetch_and_use, group) for group in groups]):
                    future.result()
        finally:
            stopped.set()
            pool.shutdown(wait=False, cancel_futures=True)
        return hashed

    def _refuse_remote(self, downloads: Iterable[Download]) -> None:
        remote_names = []
        for download in downloads:
            if not self.url_of(download).startswith(_LOCAL_PREFIXES):
                remote_names.append(download.name)
        if remote_names:
            raise Gen2nixError(
                f"the store lacks {some(remote_names)}, and UV_OFFLINE or --offline forbids a "
                "download. Run this again without that."
            )

    def _fetch_group(self, downloads: Sequence[Download]) -> dict[int, Download]:
        """Returns the downloads with their hashes, keyed as `fetch` does."""
        hashes = {}
        outside_git = {}
        for download in downloads:
            url = self.url_of(download)
            if url.startswith("path:"):
                url = os.path.normpath(self.root / url.removeprefix("path:"))
            # A file that lies in a repository is fetched as that repository is.
            if isinstance(download, GitTree) or GitUrl.parse(url).path:
                hashes[id(download)] = git_trees.fetch(download, url, self.client)
            else:
                outside_git[id(download)] = download.model_copy(update={"url": url})
        file_hashes = files.fetch(list(outside_git.values()), self.client)
        hashes.update(zip(outside_git, file_hashes, strict=True))
        return {
            id(download): download.model_copy(update={"sha256": hashes[id(download)]})
            for download in downloads
        }


class RefusingStore(Store):
    """The store that `update --check` gets."""

    may_fetch = False


def with_hash(artifact: Artifact, earlier: Sequence[Download]) -> Artifact:
    """Fills in a hash that the lock lacks, where it can be had without a download."""
    if isinstance(artifact, LocalDirectory) or artifact.sha256:
        return artifact
    if sha256 := file_digest(artifact.url):
        return artifact.model_copy(update={"sha256": sha256})
    for download in earlier:
        if origin(download) == origin(artifact):
            return artifact.model_copy(update={"sha256": download.sha256})
    return artifact


def still_valid(
    store: Store, selected: Sequence[Artifact], earlier: Sequence[Download]
) -> list[Download]:
    """Returns the earlier files but those that were replaced under their names since.

    Like uv, gen2nix refuses a replaced file whose hash is in the lock.
    """
    locked = _replaceable_by_name(selected)
    hashed = _replaceable_by_name([with_hash(file, earlier) for file in locked.values()])
    earlier_hashes = {download.sha256 for download in earlier}
    suspects = []
    for file in hashed.values():
        if file.sha256 and (file.sha256 in earlier_hashes or not file.is_remote):
            suspects.append(file)
    replaced = _find_replaced(store, suspects)
    for name in replaced:
        store.require_fetching(f"{name} was replaced")
        if locked[name].sha256:
            raise Gen2nixError(
                f"{name} was replaced, and uv.lock has the hash of the earlier file. "
                f"If that is meant, run `uv lock -P {locked[name].name}`."
            )
    return [download for download in earlier if download.label not in replaced]


def note_validators(
    store: Store, selected: Sequence[Artifact], earlier: Sequence[Download]
) -> None:
    """Asks for the new files once, so that `still_valid` has something to compare with."""
    earlier_hashes = {download.sha256 for download in earlier}
    new_files = []
    for file in _replaceable_by_name(selected).values():
        if file.is_remote and file.sha256 not in earlier_hashes:
            new_files.append(file)
    _find_replaced(store, new_files)


def _replaceable_by_name(artifacts: Sequence[Artifact]) -> dict[str, File]:
    by_name = {}
    for artifact in artifacts:
        if isinstance(artifact, File) and artifact.is_replaceable:
            by_name[artifact.file] = artifact
    return by_name


def _find_replaced(store: Store, suspects: Sequence[File]) -> list[str]:
    store.client.credentials.learn([file.url for file in suspects])
    with ThreadPoolExecutor(_THREADS) as pool:
        verdicts = pool.map(partial(_is_replaced, store), suspects)
        return [file.file for file in compress(suspects, verdicts)]


def _is_replaced(store: Store, file: File) -> bool:
    if not file.is_remote:
        return file_digest(file.url) not in (None, file.sha256)
    try:
        return _is_replaced_remotely(store, file)
    except HTTPError as error:
        console.warn(f"cannot tell whether {file.file} was replaced: {error}")
        return False


def _is_replaced_remotely(store: Store, file: File) -> bool:
    """Asks the server, and reads the body only if its validators have changed or it has none."""
    cache_key = [file.file, file.sha256]
    cached = cache.load("validators", cache_key)
    if cached is None and not store.may_fetch:
        return False
    with store.client.open(request_url(file.url), QUERY_TIMEOUT) as response:
        if response.status != 200:
            raise HTTPError(f"HTTP error {response.status}")
        etag = response.headers.get("ETag")
        last_modified = response.headers.get("Last-Modified")
        validators = [etag, last_modified, response.headers.get("Content-Length")]
        is_unchanged = validators == cached and bool(etag or last_modified)
        is_suspect = cached is not None and not is_unchanged
        if is_suspect and hashlib.file_digest(response, "sha256").hexdigest() != file.sha256:
            return True
    cache.save("validators", cache_key, validators)
    return False
