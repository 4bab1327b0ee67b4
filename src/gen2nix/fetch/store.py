"""The Nix store as `resolve` sees it, and the one that `--check` gets, which refuses to fetch."""

import os
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import cached_property
from pathlib import Path
from typing import Any

from gen2nix.fetch import files, git_trees
from gen2nix.fetch.client import Client
from gen2nix.fetch.credentials import without_credentials
from gen2nix.model.artifacts import Download, File, GitAddress, GitTree
from gen2nix.model.constants import FOLDER, SOURCES
from gen2nix.model.errors import Gen2nixError, StaleError
from gen2nix.model.text import some
from gen2nix.tools import git, nix, progress, uv_variables

# Each takes an artifact of its type, an address and the client, and returns the hash.
FETCHERS: dict[type[Download], Callable[[Any, str, Client], str]] = {
    File: files.fetch,
    GitTree: git_trees.fetch,
}
_AT_A_TIME = 8


def store_path(download: Download) -> Path:
    if isinstance(download, File):
        return nix.store_path(download.file, download.sha256)
    return nix.store_path("source", download.sha256, tree=True)


class Store:
    may_fetch = True

    def __init__(self, root: Path, addresses: dict[str, str]) -> None:
        self.root = root
        self.addresses = addresses  # The keys are hashes.
        self.client = Client()
        self._with_credentials: dict[str, str] = {}

    @cached_property
    def nix_can_fetch(self) -> bool:
        """Tells whether a flake sees the addresses."""
        return not git.is_ignored(self.root, f"{FOLDER}/{SOURCES}")

    def require_fetching(self, why: str) -> None:
        """Stops a check here, before a step that only a real update may take."""
        if not self.may_fetch:
            raise StaleError(why)

    def note_address(self, sha256: str, address: str) -> None:
        self.client.logins.learn(address)
        self._with_credentials[sha256] = address
        if address.startswith("/"):
            address = "path:" + os.path.relpath(address, self.root)
        self.addresses[sha256] = without_credentials(address)

    def add_tree(self, folder: Path) -> str:
        return nix.add_tree(folder) if self.may_fetch else nix.tree_hash(folder)

    def ensure(self, downloads: Iterable[Download], what: str = "Fetching") -> None:
        """Fetches those downloads that the store lacks."""
        paths = {store_path(download): download for download in downloads}
        self.fetch(what, [paths[path] for path in sorted(nix.missing(paths))], lambda _: None)

    def address_of(self, download: Download) -> str:
        return download.address or (self.addresses | self._with_credentials)[download.sha256]

    def fetch(
        self, what: str, downloads: Sequence[Download], use: Callable[[Download], None]
    ) -> dict[int, Download]:
        """Passes each download to `use` as it arrives, and stops at the first failure.

        Returns them with their hashes, keyed by `id`, since an artifact may have no hash before.
        """
        if not downloads:
            return {}
        self.require_fetching(f"{some(it.name for it in downloads)} changed")
        self.client.logins.learn([it.address for it in downloads])
        missing = nix.missing(store_path(it) for it in downloads if it.sha256)
        hashed, stopped = {}, threading.Event()

        def is_absent(download: Download) -> bool:
            return not download.sha256 or store_path(download) in missing

        if uv_variables.is_on("UV_OFFLINE"):
            self._refuse_remote(filter(is_absent, downloads))
        sizes = [getattr(it, "size", 0) for it in filter(is_absent, downloads)]
        size = sum(sizes) if all(sizes) else None

        def work(group: Sequence[Download]) -> None:
            absent = list(filter(is_absent, group))
            have_all = len(absent) > 1 and files.fetch_together(
                absent, self.address_of, self.client
            )
            for download in group:
                if stopped.is_set():
                    return
                is_here = have_all or download not in absent
                hashed[id(download)] = download if is_here else self._fetch(download)
                use(hashed[id(download)])
                meter.done = len(hashed)

        pool, groups = ThreadPoolExecutor(_AT_A_TIME), files.in_groups(downloads)
        try:
            with progress.downloading(what, [it.label for it in downloads], size) as meter:
                futures = [pool.submit(work, group) for group in groups]
                for done in as_completed(futures):
                    done.result()
        finally:
            stopped.set()
            pool.shutdown(wait=False, cancel_futures=True)
        return hashed

    def _refuse_remote(self, downloads: Iterable[Download]) -> None:
        local = ("/", "file:", "path:")
        if remote := [it.name for it in downloads if not self.address_of(it).startswith(local)]:
            raise Gen2nixError(
                f"the store lacks {some(remote)}, and UV_OFFLINE or --offline forbids a download. "
                "Run this again without that."
            )

    def _fetch(self, download: Download) -> Download:
        address = self.address_of(download)
        if address.startswith("path:"):
            address = os.path.normpath(self.root / address.removeprefix("path:"))
        # A file that lies in a repository is fetched as that repository is.
        kind = GitTree if GitAddress.parse(address).path else type(download)
        sha256 = FETCHERS[kind](download, address, self.client)
        return download.model_copy(update={"sha256": sha256})


class RefusingStore(Store):
    may_fetch = False
