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

from urllib3 import BaseHTTPResponse
from urllib3.exceptions import HTTPError, SSLError

from gen2nix.fetch.client import Client, request_url
from gen2nix.model.artifacts import Download, File
from gen2nix.model.credentials import index_prefix
from gen2nix.model.errors import Gen2nixError
from gen2nix.runtime.freshness import file_digest
from gen2nix.tools import console, nix

_FIRST_PAUSE = 0.5
_SMALL_SIZE = 2 * 2**20
_GROUP_SIZE = 16
_BLAKE2B = partial(hashlib.blake2b, digest_size=32)  # uv means this size by the name.
_UPGRADE = "gen2nix update --upgrade-system"
# With one of these variables set, uv signs its requests to that server with a cloud's credentials.
_SIGNING_VARIABLES = ("UV_AZURE_ENDPOINT_URL", "UV_GCS_ENDPOINT_URL", "UV_S3_ENDPOINT_URL")


def size_of(download: Download) -> int:
    """Returns the number of bytes, or 0 if the lock does not say."""
    return download.size if isinstance(download, File) else 0


def in_groups(downloads: Iterable[Download]) -> list[list[Download]]:
    """Puts the largest downloads first, each alone, and the small ones into groups.

    For a small file, starting a Nix process takes longer than the download, so a group shares one.
    """
    groups = []
    small = []
    for download in sorted(downloads, key=size_of, reverse=True):
        if 0 < size_of(download) <= _SMALL_SIZE:
            small.append(download)
        else:
            groups.append([download])
    count = math.ceil(len(small) / _GROUP_SIZE)
    return groups + [small[start::count] for start in range(count)]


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
        _check_other_hashes(file, nix.store_path(file.file, sha256))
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
    sri_hash = json.loads(result.stdout)["hash"]
    sha256 = base64.b64decode(sri_hash.partition("-")[2]).hex()
    console.note_received(file.file, nix.store_path(file.file, sha256).stat().st_size)
    return sha256


def _copy(file: File, client: Client, copy: Path) -> str:
    """Fills `copy` from a server or from this machine, and returns its checked hash."""
    origin = request_url(file.url) if file.is_remote else file.url
    if file.is_remote:
        _download(file, origin, client, copy)
    elif os.path.isfile(origin):
        shutil.copyfile(origin, copy)
    else:
        raise Gen2nixError(f"{origin} does not exist. Put it back, or run `uv lock`.")
    sha256 = file_digest(copy)
    if sha256 is None or file.sha256 not in ("", sha256):
        raise Gen2nixError(
            f"cannot fetch {file.file} from {origin}: its hash is not the locked one. The file "
            "changed, or a proxy sent a page in its place. Open that URL; if the change is "
            f"meant, run `{_relock_command(file)}`."
        )
    return sha256


def _relock_command(file: File) -> str:
    if file.source == "conda":
        return _UPGRADE
    if file.source == "data":
        return f"gen2nix update --upgrade-models {file.name}"
    if file.is_replaceable:  # uv keeps the hash of a direct URL through a mere refresh.
        return f"uv lock -P {file.name}"
    return "uv lock --refresh"


def _download(file: File, url: str, client: Client, copy: Path) -> None:
    """uv's variables set the timeout and the retries."""
    attempts = 1 + _number_variable("UV_HTTP_RETRIES", 3)
    failure = f"cannot fetch {file.file} from {url}"
    for attempt in range(attempts):
        time.sleep(_FIRST_PAUSE * (2**attempt - 1))
        try:
            with client.open(url, _timeout()) as response:
                if response.status == 200:
                    _save_body(response, file, copy)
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
            if permanent_cause := _permanent_cause(response.status, file, url, client):
                raise Gen2nixError(f"{failure}: HTTP {response.status}, {permanent_cause}")
    raise Gen2nixError(
        f"{failure} in {attempts} attempts:\n  {cause}\n"
        "Check the network and run this again; what was fetched is kept."
    )


def _save_body(response: BaseHTTPResponse, file: File, copy: Path) -> None:
    with copy.open("wb") as sink:
        while chunk := response.read(2**20):
            sink.write(chunk)
            console.note_received(file.file, sink.tell())


def _permanent_cause(status: int, file: File, url: str, client: Client) -> str | None:
    """Returns the cause of a failure if a second attempt would not change it."""
    if file.source == "conda" and status in (401, 403, 404, 410):
        return (
            "the channel does not give it. Check the mirror and its credentials in your .condarc, "
            f"or run `{_UPGRADE}` to take the builds that it has."
        )
    if file.source == "data" and status in (401, 403, 404, 410):
        return (
            f"the server does not give it. Check the URL of tool.gen2nix.data.{file.name}. "
            "Credentials for it belong in ~/.netrc or `uv auth login`."
        )
    for variable in _SIGNING_VARIABLES:
        endpoint = os.environ.get(variable)
        if endpoint and url.startswith(endpoint) and 400 <= status < 500:
            return (
                f"uv signs its requests for {variable}, and gen2nix cannot. Reach that server with "
                "a user and a token, or through a proxy that signs."
            )
    if status in (401, 403):
        places = ["with `uv auth login`", "in ~/.netrc"]
        for prefix in map(index_prefix, client.credentials.index_names(url)):
            places.append(f"in {prefix}_USERNAME and {prefix}_PASSWORD")
        advice = ", or ".join(places)
        return f"the server takes none of the credentials that uv has. Give them {advice}."
    if status in (404, 410):
        return "the file is not there, or is hidden without credentials. Run `uv lock --refresh`."
    return None


def _check_other_hashes(file: File, path: Path) -> None:
    """Checks the hashes of an index that gives MD5 or SHA-512, say, and no SHA-256."""
    for algorithm in file.other_hashes.keys() & hashlib.algorithms_guaranteed:
        with path.open("rb") as stream:
            digest = hashlib.file_digest(stream, _BLAKE2B if algorithm == "blake2b" else algorithm)
        if digest.hexdigest() != file.other_hashes[algorithm].lower():
            raise Gen2nixError(
                f"the {algorithm} hash of {file.file} is not the locked one. If the file was meant "
                "to change, run `uv lock --refresh`."
            )


def _timeout() -> int:
    return _number_variable("UV_HTTP_TIMEOUT", 60)


def _number_variable(name: str, default: int) -> int:
    value = os.environ.get(name, "")
    return int(value) if value.isdecimal() else default
