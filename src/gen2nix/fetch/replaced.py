"""Notices a file that was replaced under its name, which the store's copy would hide."""

import base64
import hashlib
import http.client
import netrc
import urllib.request
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

from gen2nix import console
from gen2nix.fetch import cache
from gen2nix.fetch.credentials import without_credentials
from gen2nix.generated import stamp
from gen2nix.lock.select import Package

_PATIENCE = 15  # seconds


def find(packages: Sequence[Package], logins: str | None, *, offline: bool) -> list[Package]:
    """`logins` is a netrc file. With `offline`, only files seen before are asked for."""

    def is_replaced(package: Package) -> bool:
        address = package.address or ""
        if address.startswith("/"):
            return stamp.digest(address) not in (None, package.sha256)
        try:
            return _is_replaced_remotely(package, logins, offline)
        except (OSError, ValueError, http.client.HTTPException, netrc.NetrcParseError) as error:
            console.warn(f"cannot tell whether {package.file} was replaced: {error}")
            return False

    with ThreadPoolExecutor(8) as pool:
        verdicts = list(pool.map(is_replaced, packages))
    return [package for package, verdict in zip(packages, verdicts, strict=True) if verdict]


def _is_replaced_remotely(package: Package, logins: str | None, offline: bool) -> bool:
    """The body is read only if the server's validators have changed, or it has none."""
    key = [package.file, package.sha256]
    known = cache.load("validators", key)
    if known is None and offline:
        return False
    request = urllib.request.Request(without_credentials(package.address or "").replace(" ", "%20"))
    host = urlsplit(request.full_url).hostname or ""
    if login := logins and netrc.netrc(logins).authenticators(host):
        pair = base64.b64encode(f"{login[0]}:{login[2]}".encode()).decode()
        request.add_unredirected_header("Authorization", f"Basic {pair}")
    with urllib.request.urlopen(request, timeout=_PATIENCE) as response:
        now = [response.headers[name] for name in ("ETag", "Last-Modified", "Content-Length")]
        is_vouched_for = known is None or (now == known and any(now[:2]))
        if (
            not is_vouched_for
            and hashlib.file_digest(response, "sha256").hexdigest() != package.sha256
        ):
            return True
    cache.save("validators", key, now)
    return False
