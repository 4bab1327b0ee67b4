"""Downloads files, with retries and an error that a person can act on.

Nix gets one try at a public file, since it writes straight to the store. Our own client does the
rest: it has uv's credentials, it keeps a connection open for a group of small files, and its errors
are the same on every version of Nix.
"""

import base64
import hashlib
import json
import math
import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import IO

from urllib3.exceptions import HTTPError, SSLError

from gen2nix.fetch.client import Client, request_url
from gen2nix.model.artifacts import Download, File
from gen2nix.model.errors import Gen2nixError
from gen2nix.tools import console, nix

_FIRST_PAUSE = 0.5
_SMALL = 2 * 2**20
_GROUP = 16
_BLAKE2B = partial(hashlib.blake2b, digest_size=32)  # This is the size that uv means by the name.
_UPGRADE = "gen2nix update --upgrade-system"
# With one of these set, uv signs its requests to that server with a cloud's credentials.
_SIGNED = ("UV_AZURE_ENDPOINT_URL", "UV_GCS_ENDPOINT_URL", "UV_S3_ENDPOINT_URL")


def _number(variable: str, default: int) -> int:
    value = os.environ.get(variable, "")
    return int(value) if value.isdecimal() else default


def _timeout() -> int:
    return _number("UV_HTTP_TIMEOUT", 60)


def in_groups(downloads: Iterable[Download]) -> list[list[Download]]:
    """Groups the downloads: the largest come first, each alone, and small ones share a process.

    That fetches the 140 small wheels of vLLM in 2.0 s, and not 6.8 s.
    """
    alone, small = list[list[Download]](), list[Download]()
    for it in sorted(downloads, key=lambda it: -getattr(it, "size", 0)):
        if isinstance(it, File) and 0 < it.size <= _SMALL:
            small.append(it)
        else:
            alone.append([it])
    count = math.ceil(len(small) / _GROUP)
    return alone + [small[start::count] for start in range(count)]


def fetch(files: Sequence[File], client: Client) -> list[str]:
    """Puts each file into the store from its `url`, and returns the hashes."""
    if not files:
        return []
    hashes = []
    copies = []
    with tempfile.TemporaryDirectory() as scratch:
        try:
            for file in files:
                sha256 = _prefetch(file) if _suits_nix(file, client, len(files)) else None
                if sha256 is None:
                    copy = Path(tempfile.mkdtemp(dir=scratch), nix.store_name(file.file))
                    sha256 = _copy(file, client, copy)
                    copies.append(copy)
                hashes.append(sha256)
        finally:  # What arrived before a failure is kept.
            nix.add_files(copies)
    for file, sha256 in zip(files, hashes, strict=True):
        _check_other_hashes(nix.store_path(file.file, sha256), file.file, file.other_hashes)
    return hashes


def _suits_nix(file: File, client: Client, group_size: int) -> bool:
    """Nix takes a process for each file, so a group goes to the client, which knows only HTTP."""
    if not file.is_remote or client.is_needed(request_url(file.url)):
        return False
    return group_size == 1 or not file.url.startswith("http")


def _prefetch(file: File) -> str | None:
    """Returns the file's hash, or None if anything went wrong.

    A daemon warns an ordinary user of these options, so Nix's own words are not shown.
    """
    flags = ["--json", "--name", nix.store_name(file.file), "--option", "download-attempts", "1"]
    for option in ("connect-timeout", "stalled-download-timeout"):
        flags += ["--option", option, str(_timeout())]
    if file.sha256:
        flags += ["--expected-hash", file.sha256]
    log = partial(nix.download_log, file.file)
    result = nix.run("store", "prefetch-file", *flags, "--", request_url(file.url), log=log)
    if result.returncode:
        return None
    sha256 = base64.b64decode(json.loads(result.stdout)["hash"].partition("-")[2]).hex()
    console.note_received(file.file, nix.store_path(file.file, sha256).stat().st_size)
    return sha256


def _copy(file: File, client: Client, copy: Path) -> str:
    """Fills `copy` from a server or from this machine, and returns its checked hash."""
    origin = request_url(file.url) if file.is_remote else file.url
    if file.is_remote:
        with copy.open("wb") as sink:
            _download(file, origin, client, sink)
    elif os.path.isfile(origin):
        shutil.copyfile(origin, copy)
    else:
        raise Gen2nixError(f"{origin} does not exist. Put it back, or run `uv lock`.")
    with copy.open("rb") as stream:
        sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
    if file.sha256 not in ("", sha256):
        # uv keeps the hash of a direct address through a mere refresh.
        relock = f"uv lock -P {file.name}" if file.is_replaceable else "uv lock --refresh"
        remedy = _UPGRADE if file.source == "conda" else relock
        raise Gen2nixError(
            f"cannot fetch {file.file} from {origin}: its hash is not the locked one. The file "
            "changed, or a proxy sent a page in its place. Open that address; if the change is "
            f"meant, run `{remedy}`."
        )
    return sha256


def _download(file: File, url: str, client: Client, copy: IO[bytes]) -> None:
    attempts, failure = 1 + _number("UV_HTTP_RETRIES", 3), f"cannot fetch {file.file} from {url}"
    for attempt in range(attempts):
        time.sleep(_FIRST_PAUSE * (2**attempt - 1))
        copy.seek(0)
        try:
            with client.open(url, _timeout()) as response:
                if response.status == 200:
                    while chunk := response.read(2**20):
                        copy.write(chunk)
                        console.note_received(file.file, copy.tell())
                    copy.truncate()
                    return
        except HTTPError as error:
            cause = f"{type(error).__name__}: {error}"
            if isinstance(error, SSLError) and "CERTIFICATE" in cause:
                raise Gen2nixError(
                    f"{failure}: {cause}. Name the server's authority in SSL_CERT_FILE, or your "
                    "own certificate in SSL_CLIENT_CERT."
                ) from error
        else:
            cause = f"HTTP error {response.status}"
            if final := _final_cause(response.status, file, url):
                raise Gen2nixError(f"{failure}: HTTP {response.status}, {final}")
    raise Gen2nixError(
        f"{failure} in {attempts} attempts:\n  {cause}\n"
        "Check the network and run this again; what was fetched is kept."
    )


def _final_cause(status: int, file: File, url: str) -> str | None:
    """Returns the cause of a failure if a second attempt would not change it."""
    if file.source == "conda" and status in (401, 403, 404, 410):
        return (
            "the channel does not give it. Check the mirror and its login in your .condarc, or "
            f"run `{_UPGRADE}` to take the builds that it has."
        )
    signed = next((it for it in _SIGNED if url.startswith(os.environ.get(it) or " ")), None)
    if signed and 400 <= status < 500:
        return (
            f"uv signs its requests for {signed}, and gen2nix cannot. Reach that server with a "
            "user and a token, or through a proxy that signs."
        )
    if status in (401, 403):
        return (
            "the server takes none of the logins that uv has. Give one with `uv auth login`, in "
            "~/.netrc, or in UV_INDEX_<NAME>_USERNAME and UV_INDEX_<NAME>_PASSWORD."
        )
    if status in (404, 410):
        return "the file is not there, or is hidden without a login. Run `uv lock --refresh`."
    return None


def _check_other_hashes(path: Path, name: str, hashes: dict[str, str]) -> None:
    """Checks the hashes of an index that gives MD5 or SHA-512, say, and no SHA-256."""
    for algorithm in hashes.keys() & hashlib.algorithms_guaranteed:
        digest = _BLAKE2B if algorithm == "blake2b" else algorithm
        with path.open("rb") as stream:
            if hashlib.file_digest(stream, digest).hexdigest() != hashes[algorithm].lower():
                raise Gen2nixError(
                    f"the {algorithm} hash of {name} is not the locked one. If the file was meant "
                    "to change, run `uv lock --refresh`."
                )
