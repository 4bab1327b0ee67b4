"""Asks the Hugging Face Hub about a model, and puts its files into the store.

huggingface_hub knows the user's endpoint and token. It is imported at its first use, so that a
project without models does not wait for it.
"""

import errno
import fcntl
import logging
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from gen2nix.fetch import cache as user_cache
from gen2nix.model.assets import (
    COMMIT_PATTERN,
    MODEL_FILE,
    SHA256_PATTERN,
    ModelFile,
    is_plain_path,
)
from gen2nix.model.credentials import without_user
from gen2nix.model.errors import Gen2nixError
from gen2nix.runtime import assets, uv_variables
from gen2nix.runtime.freshness import file_digest
from gen2nix.tools import console, nix

_QUERIES_AT_ONCE = 8
_DOWNLOADS_AT_ONCE = 3  # Each takes 30 MB of memory, and lies on the disk twice for a while.
_QUERY_TIMEOUT = 60


class Stated(NamedTuple):
    """What the Hub says of a file. It knows the SHA-256 only of those in Git LFS or Xet."""

    sha256: str = ""
    size: int | None = None


class Commit(NamedTuple):
    id: str
    licence: str
    files: dict[str, Stated]


def endpoint() -> str:
    return str(_library().constants.ENDPOINT)


def url_of(name: str, commit: str, path: str) -> str:
    return f"{without_user(endpoint())}/{name}/resolve/{commit}/{quote(path)}"


@cache
def _library() -> Any:
    # An environment with models may have started this process, and so have taken it offline.
    assets.leave_pinned_cache()
    import huggingface_hub.constants

    return huggingface_hub


class Repository:
    def __init__(self, name: str) -> None:
        self._name = name
        if uv_variables.is_on("UV_OFFLINE"):
            raise Gen2nixError(
                f"{name} needs the Hub, and UV_OFFLINE or --offline forbids that. Run this again "
                "without it."
            )
        self._hub = _library()
        console.keep_secret(self._hub.get_token() or "")
        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)

    def commit(self, revision: str) -> Commit:
        api = self._hub.HfApi()
        with self._explained(f"look up {self._name} at {revision}"):
            info = api.model_info(self._name, revision=revision, timeout=_QUERY_TIMEOUT)
            if not re.fullmatch(COMMIT_PATTERN, info.sha or ""):
                raise ValueError("its answer names no commit")
            files = {sibling.rfilename: Stated() for sibling in info.siblings or ()}
            files |= self._tree(info.sha)
        for path in files:
            if not is_plain_path(path):
                raise Gen2nixError(
                    f"{self._name} lists the file {path!r}, which no repository can hold. Check "
                    "that HF_ENDPOINT names a Hub that you trust."
                )
        return Commit(info.sha, _licence(info), files)

    def _tree(self, commit: str) -> dict[str, Stated]:
        """Returns nothing for a mirror that lacks this part of the API."""
        files = {}
        try:
            for entry in self._hub.list_repo_tree(self._name, revision=commit, recursive=True):
                if isinstance(entry, self._hub.RepoFile):
                    files[entry.path] = Stated(_sha256(entry.lfs and entry.lfs.sha256), entry.size)
        except self._hub.errors.HfHubHTTPError as error:
            if files or error.response.status_code != 404:
                raise
        return files

    def ask(self, commit: str, files: Mapping[str, Stated]) -> dict[str, Stated]:
        """Asks for the headers of each file without a hash, since a mirror may state it there."""

        def complete(path: str) -> Stated:
            if files[path].sha256:
                return files[path]
            with self._explained(f"look up {path} of {self._name}"):
                headers = self._headers(commit, path, token=None)
            return Stated(_sha256(headers.etag), headers.size)

        with ThreadPoolExecutor(_QUERIES_AT_ONCE) as pool:
            return dict(zip(files, pool.map(complete, files), strict=True))

    def is_private(self, commit: str, path: str) -> bool:
        """Tells whether the file takes credentials."""
        with self._explained(f"look up {path} of {self._name}"):
            try:
                self._headers(commit, path, token=False)
            except self._hub.errors.HfHubHTTPError as error:
                if error.response.status_code not in (401, 403, 404):
                    raise
                return True
        return endpoint() != without_user(endpoint())

    def _headers(self, commit: str, path: str, token: bool | None) -> Any:
        url = self._hub.hf_hub_url(self._name, path, revision=commit)
        return self._hub.get_hf_file_metadata(url, token=token, timeout=_QUERY_TIMEOUT)

    def fetch(self, commit: str, files: Mapping[str, Stated]) -> dict[str, ModelFile]:
        """Puts the files into the store. Those that arrive before a failure stay there."""
        total_size = sum(file.size or 0 for file in files.values()) or None
        fetched = {}
        pool = ThreadPoolExecutor(_DOWNLOADS_AT_ONCE)
        progress = console.downloading(f"Fetching {self._name}", list(files), total_size)
        with _scratch() as scratch, progress as meter:
            try:
                fetch_one = partial(self._fetch_one, scratch, commit)
                paths = {pool.submit(fetch_one, path, files[path].sha256): path for path in files}
                for future in as_completed(paths):
                    fetched[paths[future]] = future.result()
                    meter.done += 1
            finally:
                pool.shutdown(wait=False, cancel_futures=True)
        return fetched

    def _fetch_one(self, scratch: Path, commit: str, path: str, sha256: str) -> ModelFile:
        with tempfile.TemporaryDirectory(dir=scratch) as directory:
            with self._explained(f"fetch {path} of {self._name}"):
                downloaded = self._hub.hf_hub_download(
                    self._name,
                    path,
                    revision=commit,
                    local_dir=Path(directory, "repository"),
                    tqdm_class=_progress_of(path),
                )
            copy = Path(downloaded).rename(Path(directory, MODEL_FILE))
            file = ModelFile(sha256=sha256 or file_digest(copy) or "", size=copy.stat().st_size)
            nix.add_files([copy])
        # Nix has hashed the file to name it, so a second pass over gigabytes is spared.
        if nix.missing([nix.store_path(MODEL_FILE, file.sha256)]):
            raise Gen2nixError(
                f"{path} of {self._name} does not have the SHA-256 {sha256}, so it is not used. "
                f"{without_user(endpoint())} or a proxy sent other bytes, or the copy in your own "
                "cache of the Hub is damaged. Check those, and run this again."
            )
        console.note_received(path, file.size)
        return file

    @contextmanager
    def _explained(self, doing: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # The class of a network error differs between versions.
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise OSError(error.errno, error.strerror, str(user_cache.directory())) from error
            raise Gen2nixError(f"cannot {doing}: {self._cause(error)}") from error

    def _cause(self, error: BaseException) -> str:
        errors = self._hub.errors
        if isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__:
            error = error.__cause__
        hub = without_user(endpoint())
        status = getattr(getattr(error, "response", None), "status_code", None)
        token = "set HF_TOKEN or run `hf auth login`"
        if self._hub.get_token():
            token = "check that your token may read it"
        if isinstance(error, errors.OfflineModeIsEnabled):
            return "HF_HUB_OFFLINE or TRANSFORMERS_OFFLINE is set. Run this again without it."
        if isinstance(error, errors.GatedRepoError):
            return f"the repository is gated. Ask for access at {hub}/{self._name}, and {token}."
        if isinstance(error, errors.RevisionNotFoundError):
            return (
                "the repository has no such branch, tag or commit. Correct its `revision`, or move "
                f"its pin with `gen2nix update --upgrade-models {self._name}`."
            )
        if status in (401, 403, 404):
            return (
                f"{hub} answers HTTP {status}. Check the name in [tool.gen2nix.models]. If the "
                f"repository is private, {token}."
            )
        said = str(error).strip().partition("\n")[0]
        return (
            f"{hub} failed ({type(error).__name__}: {said}). Check the network and HF_ENDPOINT, "
            "and run this again; the pins and what was fetched are kept."
        )


def _sha256(stated: str | None) -> str:
    """A small file's ETag is git's SHA-1, and a gated repository may mask its hashes."""
    return stated if stated and re.fullmatch(SHA256_PATTERN, stated) else ""


def _licence(info: Any) -> str:
    card = info.card_data or {}
    licence = card.get("license") or ""
    if licence == "other":
        licence = card.get("license_name") or licence
    return " AND ".join(licence) if isinstance(licence, list) else str(licence)


def _progress_of(path: str) -> type:
    """Returns a progress bar for huggingface_hub that draws nothing, and feeds ours."""

    def start(bar: Any, *arguments: Any, **options: Any) -> None:
        silent.__init__(bar, *arguments, **options | {"disable": True})

    def update(bar: Any, size: float = 1) -> None:
        bar.n += size
        console.note_received(path, int(bar.n))

    silent = _library().utils.tqdm
    # Without these two, Xet would start a second bar for the bytes on the wire.
    unused = dict.fromkeys(["update_transfer", "set_transfer_postfix_str"], lambda *_, **__: None)
    return type("Progress", (silent,), {"__init__": start, "update": update, **unused})


@contextmanager
def _scratch() -> Iterator[Path]:
    """Yields a directory on the disk, since /tmp may be memory. It clears what a kill has left."""
    directory = user_cache.directory() / "incoming"
    directory.parent.mkdir(parents=True, exist_ok=True)
    with directory.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir()
        try:
            yield directory
        finally:
            shutil.rmtree(directory, ignore_errors=True)
