"""The Nix store as `resolve` sees it, and the one that `--check` gets, which refuses to fetch."""

import hashlib
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import cached_property
from itertools import compress
from pathlib import Path

from urllib3.exceptions import HTTPError

from gen2nix.fetch import cache, files, git_trees
from gen2nix.fetch.client import Client, request_url
from gen2nix.fetch.credentials import without_credentials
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
from gen2nix.model.errors import Gen2nixError, StaleError
from gen2nix.model.text import some
from gen2nix.runtime.freshness import file_digest
from gen2nix.tools import console, git, nix, uv_variables

_PATIENCE = 15  # A server has this many seconds to answer.
_AT_A_TIME = 8


def store_path(download: Download) -> Path:
    if isinstance(download, File):
        return nix.store_path(download.file, download.sha256)
    return nix.store_path("source", download.sha256, tree=True)


class Store:
    may_fetch = True

    def __init__(self, root: Path, addresses: dict[str, str]) -> None:
        self.root = root
        self.urls = addresses  # The keys are hashes.
        self.client = Client()
        self._with_credentials: dict[str, str] = {}

    @cached_property
    def nix_can_fetch(self) -> bool:
        """Tells whether a flake sees the addresses."""
        return not git.is_ignored(self.root, f"{GENERATED}/{SOURCES}")

    def require_fetching(self, why: str) -> None:
        """Stops a check here, before a step that only a real update may take."""
        if not self.may_fetch:
            raise StaleError(why)

    def note_url(self, sha256: str, address: str) -> None:
        self.client.credentials.learn(address)
        self._with_credentials[sha256] = address
        if address.startswith("/"):
            address = "path:" + os.path.relpath(address, self.root)
        self.urls[sha256] = without_credentials(address)

    def add_tree(self, directory: Path) -> str:
        return nix.add_tree(directory) if self.may_fetch else nix.tree_hash(directory)

    def ensure(self, downloads: Iterable[Download], what: str = "Fetching") -> None:
        """Fetches those downloads that the store lacks."""
        paths = {store_path(download): download for download in downloads}
        self.fetch(what, [paths[path] for path in sorted(nix.missing(paths))], lambda _: None)

    def url_of(self, download: Download) -> str:
        return download.url or (self.urls | self._with_credentials)[download.sha256]

    def fetch(
        self, what: str, downloads: Sequence[Download], use: Callable[[Download], None]
    ) -> dict[int, Download]:
        """Passes each download to `use` as it arrives, and stops at the first failure.

        Returns them with their hashes, keyed by `id`, since an artifact may have no hash before.
        """
        if not downloads:
            return {}
        self.require_fetching(f"{some(it.name for it in downloads)} changed")
        self.client.credentials.learn([it.url for it in downloads])
        missing = nix.missing(store_path(it) for it in downloads if it.sha256)
        hashed, stopped = {}, threading.Event()

        def is_absent(download: Download) -> bool:
            return not download.sha256 or store_path(download) in missing

        if uv_variables.is_on("UV_OFFLINE"):
            self._refuse_remote(filter(is_absent, downloads))
        sizes = [getattr(it, "size", 0) for it in filter(is_absent, downloads)]
        size = sum(sizes) if all(sizes) else None

        def work(group: Sequence[Download]) -> None:
            fetched = self._fetch(list(filter(is_absent, group)))
            for download in group:
                if stopped.is_set():
                    return
                hashed[id(download)] = fetched.get(id(download), download)
                use(hashed[id(download)])
                meter.done = len(hashed)

        pool, groups = ThreadPoolExecutor(_AT_A_TIME), files.in_groups(downloads)
        try:
            with console.downloading(what, [it.label for it in downloads], size) as meter:
                futures = [pool.submit(work, group) for group in groups]
                for done in as_completed(futures):
                    done.result()
        finally:
            stopped.set()
            pool.shutdown(wait=False, cancel_futures=True)
        return hashed

    def _refuse_remote(self, downloads: Iterable[Download]) -> None:
        local = ("/", "file:", "path:")
        if remote := [it.name for it in downloads if not self.url_of(it).startswith(local)]:
            raise Gen2nixError(
                f"the store lacks {some(remote)}, and UV_OFFLINE or --offline forbids a download. "
                "Run this again without that."
            )

    def _fetch(self, downloads: Sequence[Download]) -> dict[int, Download]:
        hashes, outside_git = {}, {}
        for download in downloads:
            url = self.url_of(download)
            if url.startswith("path:"):
                url = os.path.normpath(self.root / url.removeprefix("path:"))
            if isinstance(download, GitTree) or GitUrl.parse(url).path:
                hashes[id(download)] = git_trees.fetch(download, url, self.client)
            else:
                outside_git[id(download)] = download.model_copy(update={"url": url})
        file_hashes = files.fetch(list(outside_git.values()), self.client)
        hashes.update(zip(outside_git, file_hashes, strict=True))
        return {id(it): it.model_copy(update={"sha256": hashes[id(it)]}) for it in downloads}


class RefusingStore(Store):
    may_fetch = False


def with_hash(artifact: Artifact, earlier: Sequence[Download]) -> Artifact:
    """Fills in a hash that the lock lacks, where it can be had without a download."""
    if isinstance(artifact, LocalDirectory) or artifact.sha256:
        return artifact
    same = (it.sha256 for it in earlier if origin(it) == origin(artifact))
    return artifact.model_copy(update={"sha256": file_digest(artifact.url) or next(same, "")})


def still_valid(
    store: Store, selected: Sequence[Artifact], earlier: Sequence[Download]
) -> list[Download]:
    """Returns the earlier files but those that were replaced under their names since.

    Like uv, this refuses a replaced file whose hash is in the lock.
    """
    locked, had = _replaceable(selected), {it.sha256 for it in earlier}
    known = _replaceable([with_hash(file, earlier) for file in locked.values()]).values()
    suspects = [it for it in known if it.sha256 and (it.sha256 in had or not it.is_remote)]
    replaced = _find_replaced(store, suspects)
    for name in replaced:
        store.require_fetching(f"{name} was replaced")
        if locked[name].sha256:
            raise Gen2nixError(
                f"{name} was replaced, and uv.lock has the hash of the earlier file. "
                f"If that is meant, run `uv lock -P {locked[name].name}`."
            )
    return [it for it in earlier if it.label not in replaced]


def note_validators(
    store: Store, selected: Sequence[Artifact], earlier: Sequence[Download]
) -> None:
    """Asks for the new files once, so that `still_valid` has something to compare with."""
    had, files = {it.sha256 for it in earlier}, _replaceable(selected).values()
    _find_replaced(store, [it for it in files if it.is_remote and it.sha256 not in had])


def _replaceable(artifacts: Sequence[Artifact]) -> dict[str, File]:
    return {it.file: it for it in artifacts if isinstance(it, File) and it.is_replaceable}


def _find_replaced(store: Store, files: Sequence[File]) -> list[str]:
    store.client.credentials.learn([file.url for file in files])

    def is_replaced(file: File) -> bool:
        if not file.is_remote:
            return file_digest(file.url) not in (None, file.sha256)
        try:
            return _is_replaced_remotely(file, store)
        except HTTPError as error:
            console.warn(f"cannot tell whether {file.file} was replaced: {error}")
            return False

    with ThreadPoolExecutor(8) as pool:
        return [file.file for file in compress(files, pool.map(is_replaced, files))]


def _is_replaced_remotely(file: File, store: Store) -> bool:
    """Asks the server, and reads the body only if its validators have changed or it has none."""
    key = [file.file, file.sha256]
    known = cache.load("validators", key)
    if known is None and not store.may_fetch:
        return False
    with store.client.open(request_url(file.url), _PATIENCE) as response:
        if response.status != 200:
            raise HTTPError(f"HTTP error {response.status}")
        now = [response.headers.get(name) for name in ("ETag", "Last-Modified", "Content-Length")]
        is_suspect = known is not None and (now != known or not any(now[:2]))
        if is_suspect and hashlib.file_digest(response, "sha256").hexdigest() != file.sha256:
            return True
    cache.save("validators", key, now)
    return False
