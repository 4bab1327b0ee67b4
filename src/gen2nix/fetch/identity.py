"""Tells which file an artifact is where the lock does not, or where it may have been replaced."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import compress

from urllib3.exceptions import HTTPError

from gen2nix.fetch import cache
from gen2nix.fetch.client import request_url
from gen2nix.fetch.store import Store
from gen2nix.model.artifacts import Artifact, Download, File, Folder, origin
from gen2nix.model.errors import Gen2nixError
from gen2nix.pipeline import stamp
from gen2nix.tools import console

_PATIENCE = 15  # A server has this many seconds to answer.


def with_hash(artifact: Artifact, earlier: Sequence[Download]) -> Artifact:
    """Fills in a hash that the lock lacks, where it can be had without a download."""
    if isinstance(artifact, Folder) or artifact.sha256:
        return artifact
    same = (it.sha256 for it in earlier if origin(it) == origin(artifact))
    return artifact.model_copy(update={"sha256": stamp.digest(artifact.address) or next(same, "")})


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
    store.client.logins.learn([file.address for file in files])

    def is_replaced(file: File) -> bool:
        if not file.is_remote:
            return stamp.digest(file.address) not in (None, file.sha256)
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
    with store.client.open(request_url(file.address), _PATIENCE) as response:
        if response.status != 200:
            raise HTTPError(f"HTTP error {response.status}")
        now = [response.headers.get(name) for name in ("ETag", "Last-Modified", "Content-Length")]
        is_suspect = known is not None and (now != known or not any(now[:2]))
        if is_suspect and hashlib.file_digest(response, "sha256").hexdigest() != file.sha256:
            return True
    cache.save("validators", key, now)
    return False
