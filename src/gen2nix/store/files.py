"""Downloads files through Nix, with retries and an error that a person can act on."""

import base64
import hashlib
import json
import math
import os
import re
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from gen2nix.errors import Gen2nixError
from gen2nix.model.artifacts import Download, File
from gen2nix.programs import nix, nix_downloads, process
from gen2nix.store.credentials import without_credentials

_FIRST_PAUSE = 0.5
_SMALL = 2 * 2**20
_GROUP = 16


def _number(variable: str, default: int) -> int:
    value = os.environ.get(variable, "")
    return int(value) if value.isdecimal() else default


def _url(address: str) -> str:
    if address.startswith("/"):
        return Path(address).as_uri()
    return without_credentials(address).replace(" ", "%20")


def _options(netrc: str | None) -> dict[str, str]:
    timeout = str(_number("UV_HTTP_TIMEOUT", 60))
    return {
        "download-attempts": "1",
        "connect-timeout": timeout,
        "stalled-download-timeout": timeout,
    } | ({"netrc-file": netrc} if netrc else {})


def in_groups(downloads: Iterable[Download]) -> list[list[Download]]:
    """Groups the downloads: the largest come first, each alone, and small ones share a process.

    That fetches the 140 small wheels of vLLM in 2.0 s, and not 6.8 s.
    """
    alone, small = list[list[Download]](), list[Download]()
    for it in sorted(downloads, key=lambda it: -getattr(it, "size", 0)):
        is_small = isinstance(it, File) and 0 < it.size <= _SMALL and not it.other_hashes
        if is_small and it.sha256 and it.address.startswith(("http://", "https://")):
            small.append(it)
        else:
            alone.append([it])
    count = math.ceil(len(small) / _GROUP)
    return alone + [small[start::count] for start in range(count)]


def fetch_together(group: Sequence[Download], netrc: str | None) -> bool:
    """Tries a group once. If that fails, `fetch` retries each file, and can name the cause."""
    files = [(_url(it.address), it.label, it.sha256) for it in group]
    return nix_downloads.prefetch_several(files, _options(netrc))


def fetch(file: File, address: str, netrc: str | None) -> str:
    """Fetches a file and returns its hash. uv's variables set the timeout and the retries."""
    name = file.file
    if address.startswith("/") and not os.path.isfile(address):
        raise Gen2nixError(f"{address} does not exist. Put it back, or run `uv lock`.")
    url, options = _url(address), _options(netrc)
    attempts = 1 + _number("UV_HTTP_RETRIES", 3)
    for attempt in range(attempts):
        time.sleep(_FIRST_PAUSE * (2**attempt - 1))
        result = nix_downloads.prefetch(url, name, file.sha256, options)
        if result.returncode == 0:
            sha256 = base64.b64decode(json.loads(result.stdout)["hash"].partition("-")[2]).hex()
            _check_other_hashes(nix.store_path(name, sha256), name, file.other_hashes)
            return sha256
        if final := _final_cause(result, file):
            raise Gen2nixError(f"cannot fetch {name} from {url}: {final}")
    raise Gen2nixError(
        f"cannot fetch {name} from {url} in {attempts} attempts:\n"
        f"{process.tail(result.stderr, 3)}\n"
        "Check the network and run this again; what was fetched is kept."
    )


def _final_cause(result: process.Result, file: File) -> str | None:
    """Returns the cause of a failure if a second attempt would not change it."""
    errors = result.stderr
    # uv keeps the hash of a direct address through a mere refresh.
    relock = f"uv lock -P {file.name}" if file.is_replaceable else "uv lock --refresh"
    status = re.search(r"HTTP error (\d+)", errors)
    if status and status[1] in ("401", "403"):
        return (
            f"HTTP {status[1]}, the server wants other credentials. Put them in ~/.netrc, or in "
            "UV_INDEX_<NAME>_USERNAME and UV_INDEX_<NAME>_PASSWORD."
        )
    if status and status[1] in ("404", "410"):
        return f"HTTP {status[1]}, the file is not there. Run `uv lock --refresh`."
    if "hash mismatch" in errors:
        return (
            "its hash is not the locked one. The file changed, or a proxy sent a page in its "
            f"place. Open that address; if the change is meant, run `{relock}`."
        )
    if "No space left" in errors:
        return f"the disk is full. {process.free_space()}"
    if result.returncode < 0 or "unable to download" not in errors:
        return f"Nix failed:\n{process.tail(errors)}\n`gen2nix doctor` checks Nix's set-up."
    return None


def _check_other_hashes(path: Path, name: str, hashes: dict[str, str]) -> None:
    """Checks the hashes of an index that gives MD5 or SHA-512, say, and no SHA-256."""
    for algorithm in hashes.keys() & hashlib.algorithms_guaranteed:
        with path.open("rb") as stream:
            if hashlib.file_digest(stream, algorithm).hexdigest() != hashes[algorithm].lower():
                raise Gen2nixError(
                    f"the {algorithm} hash of {name} is not the locked one. If the file was meant "
                    "to change, run `uv lock --refresh`."
                )
