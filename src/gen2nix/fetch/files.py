"""Downloads files, with retries and an error that a person can act on.

Nix gets one try at a public file, since it writes straight to the store. Our own client does the
rest: it can log in as uv does, and its errors are the same on every version of Nix.
"""

import base64
import hashlib
import json
import math
import os
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import IO, Any

from urllib3.exceptions import HTTPError, SSLError

from gen2nix.fetch.client import Client, request_url
from gen2nix.model.artifacts import Download, File
from gen2nix.model.errors import Gen2nixError
from gen2nix.tools import console, nix, process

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
        is_small = isinstance(it, File) and 0 < it.size <= _SMALL and not it.other_hashes
        if is_small and it.sha256 and not it.url.startswith("/"):
            small.append(it)
        else:
            alone.append([it])
    count = math.ceil(len(small) / _GROUP)
    return alone + [small[start::count] for start in range(count)]


def fetch_together(
    group: Sequence[Download], url_of: Callable[[Download], str], client: Client
) -> bool:
    """Tries a group once. If that fails, `fetch` retries each file, and can name the cause."""
    files = [(request_url(url_of(it)), it.label, it.sha256) for it in group]
    is_public = all(url.startswith("http") and not client.is_needed(url) for url, _, _ in files)
    have_all = is_public and try_several(files, _timeout())
    for it in group if have_all else ():
        console.note_received(it.label, getattr(it, "size", 0))
    return have_all


def fetch(file: File, address: str, client: Client) -> str:
    """Fetches a file and returns its hash. uv's variables set the timeout and the retries."""
    name, url = file.file, request_url(address)
    if address.startswith("/"):
        if not os.path.isfile(address):
            raise Gen2nixError(f"{address} does not exist. Put it back, or run `uv lock`.")
        sha256 = _add(file, Path(address), address)
    elif not client.is_needed(url) and (found := try_one(url, name, file.sha256, _timeout())):
        sha256 = found
        console.note_received(name, nix.store_path(name, sha256).stat().st_size)
    else:
        with tempfile.TemporaryFile() as copy:  # Without a name, no kill leaves it behind.
            _download(file, url, client, copy)
            sha256 = _add(file, Path(f"/proc/{os.getpid()}/fd/{copy.fileno()}"), url)
    _check_other_hashes(nix.store_path(name, sha256), name, file.other_hashes)
    return sha256


def _add(file: File, path: Path, origin: str) -> str:
    with path.open("rb") as stream:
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
    add(path.as_uri(), file.file)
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


def _trying_once(timeout: int) -> list[str]:
    """Returns flags that a daemon warns an ordinary user of, so Nix's words are not for showing."""
    options = {"download-attempts": 1, "connect-timeout": timeout}
    options |= {"stalled-download-timeout": timeout}
    return [word for option, value in options.items() for word in ("--option", option, str(value))]


def _prefetch(url: str, name: str, *flags: str, **options: Any) -> process.Result:
    named = ["--json", "--name", nix.store_name(name)]
    return nix.run("store", "prefetch-file", *named, *flags, "--", url, **options)


def _hash(result: process.Result) -> str:
    return base64.b64decode(json.loads(result.stdout)["hash"].partition("-")[2]).hex()


def try_one(url: str, name: str, sha256: str, timeout: int) -> str | None:
    """Returns the file's hash, or None if anything went wrong."""
    expected = ["--expected-hash", sha256] if sha256 else []
    log = partial(nix.download_log, name)
    result = _prefetch(url, name, *_trying_once(timeout), *expected, log=log)
    return None if result.returncode else _hash(result)


def try_several(files: Iterable[tuple[str, str, str]], timeout: int) -> bool:
    """Fetches each (URL, name, hash) in one process and connection, but holds each in memory."""
    wanted = [{"url": url, "name": nix.store_name(name), "sha256": it} for url, name, it in files]
    flags = [*_trying_once(timeout), "--option", "substitute", "false"]
    with tempfile.TemporaryDirectory() as home:  # Nix's cache would keep a proxy's page for good.
        env = dict.fromkeys(("NIX_CACHE_HOME", "XDG_CACHE_HOME"), home)
        return nix.call("map builtins.fetchurl", wanted, "eval", *flags, env=env).returncode == 0


def add(url: str, name: str) -> None:
    """Copies a file of this machine into the store."""
    result = _prefetch(url, name)
    if result.returncode:
        remedy = process.remedy(result.stderr, "`gen2nix doctor` checks Nix's set-up.")
        raise Gen2nixError(f"Nix cannot store {name}:\n{process.tail(result.stderr)}\n{remedy}")
