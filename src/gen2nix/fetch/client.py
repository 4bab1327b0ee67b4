"""Reaches a server as uv would: with its logins, proxies and certificates."""

import io
import os
import ssl
import threading
import urllib.request
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from ipaddress import ip_address, ip_network
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote, urljoin, urlsplit

import urllib3
from urllib3.exceptions import HTTPError

from gen2nix.fetch.credentials import Logins
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.text import without_user
from gen2nix.tools import uv_settings, uv_variables
from gen2nix.tools.textfiles import read_toml

_REFUSALS = (401, 403, 404)  # Some servers hide a private file behind 404.
_MOST_REDIRECTS = 10
_PROXY_INDEX_VARIABLES = ("UV_DEFAULT_INDEX_IS_PROXY", "UV_PROXY_INDEX")

_PATIENCE = 15  # A server has this many seconds to answer.
_BLOCK = 2**16
_POOL_LOCK = threading.Lock()  # Without it, each thread would load all certificates anew.


@dataclass(frozen=True)
class Connection:
    """How a server is reached."""

    proxy: str | None = None
    certificates: str | None = None  # This file or directory is trusted beside the host's.
    verifies: bool = True


def request_url(address: str) -> str:
    """Returns the address without its user and password, which `Logins` has learnt."""
    return without_user(address).replace(" ", "%20")


class Client:
    def __init__(self) -> None:
        self.credentials = Logins()
        self.connections: dict[
            str, Connection
        ] = {}  # Each serves the URLs that start with its key.
        self._settings: dict[str, Any] = {}

    def learn_from_project(self, directory: Path, packages: Iterable[Path] = ()) -> None:
        """Takes uv's settings for the project, and the indexes that its local packages name."""
        self._settings = uv_settings.combined(uv_settings.in_effect(directory))
        _refuse_proxy_indexes(self._settings)
        files = (it / "pyproject.toml" for it in (*packages, directory))
        documents = [read_toml(file) for file in files if file.is_file()]
        self.credentials.learn([*documents, self._settings, {"index": uv_variables.indexes()}])
        provider = os.environ.get("UV_KEYRING_PROVIDER") or self._settings.get("keyring-provider")
        self.credentials.has_keyring = provider == "subprocess"

    def is_needed(self, url: str) -> bool:
        """Tells whether it takes more to reach the address than Nix knows of."""
        has_proxy = f"{urlsplit(url).scheme}-proxy" in self._settings
        is_special = has_proxy or self._is_trusted(url) or bool(os.environ.get("SSL_CLIENT_CERT"))
        return (
            is_special or self._connection(url) != Connection() or self.credentials.are_needed(url)
        )

    @contextmanager
    def open(
        self, url: str, timeout: int, headers: Mapping[str, str] = {}, *, is_hashed: bool = True
    ) -> Iterator[urllib3.BaseHTTPResponse]:
        """Follows redirects itself, since each host gets its own login, proxy and trust.

        What no hash will cover is taken only over verified HTTPS, at every redirect.
        """
        connection = self._connection(url)
        for _ in range(_MOST_REDIRECTS):
            if not is_hashed and (urlsplit(url).scheme != "https" or self._is_trusted(url)):
                raise HTTPError("the server's identity is not verified")
            response = self._get(url, timeout, headers, connection)
            if not (location := response.get_redirect_location()):
                break
            response.drain_conn()
            url = self._follow(url, location)
        else:
            raise HTTPError("the server redirects in a cycle")
        try:
            yield response
        finally:
            response.close()

    def _follow(self, url: str, location: str) -> str:
        try:
            url = urljoin(url, location)
            _ = urlsplit(url).port
        except ValueError as error:
            raise HTTPError("the server redirects to something that is no address") from error
        self.credentials.learn(url)
        return request_url(url)

    def _connection(self, url: str) -> Connection:
        for prefix, connection in list(self.connections.items()):
            if url.startswith(prefix):
                return connection
        return Connection()

    def _get(
        self, url: str, timeout: int, headers: Mapping[str, str], connection: Connection
    ) -> urllib3.BaseHTTPResponse:
        is_trusted, tried = self._is_trusted(url) or not connection.verifies, set[str | None]()
        with _POOL_LOCK:
            pool = _pool(self._proxy(url, connection), is_trusted, connection.certificates)
        for login in (it for it in self.credentials.to_try(url) if it not in tried):
            tried.add(login)
            response = pool.request(
                "GET",
                url,
                headers={**headers, "Authorization": login} if login else headers,
                timeout=timeout,
                retries=False,
                redirect=False,
                preload_content=False,
            )
            if response.status not in _REFUSALS:
                if login:
                    self.credentials.accept(url, login)
                break
            response.drain_conn()
        return response

    def _proxy(self, url: str, connection: Connection) -> str | None:
        parts, given = urlsplit(url), urllib.request.getproxies_environment()
        if connection.proxy:
            given[parts.scheme] = connection.proxy
        elif own := self._settings.get(f"{parts.scheme}-proxy"):
            given = {parts.scheme: own, "no": ",".join(self._settings.get("no-proxy", []))}
        if urllib.request.proxy_bypass_environment(parts.netloc, given):  # type: ignore[attr-defined]
            return None
        for entry in given.get("no", "").split(","):
            with suppress(ValueError):
                if ip_address(parts.hostname or "") in ip_network(entry.strip(), strict=False):
                    return None
        return given.get(parts.scheme) or given.get("all")

    def _is_trusted(self, url: str) -> bool:
        """Tells whether `allow-insecure-host` names the host."""
        parts, hosts = urlsplit(url), os.environ.get("UV_INSECURE_HOST", "").split()
        for host in (*hosts, *self._settings.get("allow-insecure-host", [])):
            it = urlsplit(host if "://" in host else f"//{host}")
            fits = it.scheme in ("", parts.scheme) and it.port in (None, parts.port or 443)
            if host == "*" or (fits and it.hostname == parts.hostname):
                return True
        return False


def _refuse_proxy_indexes(settings: Mapping[str, Any]) -> None:
    """The lock then names the server behind the proxy, which we would ask directly."""
    named = ["uv's proxy-index"] if settings.get("proxy-index") else []
    for variable in _PROXY_INDEX_VARIABLES:
        if os.environ.get(variable, "").lower() not in ("", "0", "false", "no", "off"):
            named.append(variable)
    if named:
        raise Gen2nixError(
            f"{named[0]} is set, and gen2nix cannot download through a proxy index. Name that "
            "server as the index itself, in [[tool.uv.index]]."
        )


@cache
def _pool(proxy: str | None, is_trusted: bool, certificates: str | None) -> urllib3.PoolManager:
    options: dict[str, Any] = {"ssl_context": _tls(is_trusted, certificates), "maxsize": 8}
    if is_trusted:
        urllib3.disable_warnings()
        options |= {"cert_reqs": ssl.CERT_NONE}
    if proxy is None:
        return urllib3.PoolManager(**options)
    parts = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
    if "@" in parts.path + parts.query + parts.fragment:
        raise Gen2nixError(
            "the proxy's password has a /, ? or # in it. Write these as %2F, %3F and %23."
        )
    if parts.scheme.startswith("socks"):
        from urllib3.contrib.socks import SOCKSProxyManager

        return SOCKSProxyManager(proxy, **options)
    login = parts.username and unquote(f"{parts.username}:{parts.password or ''}")
    headers = urllib3.make_headers(proxy_basic_auth=login or None)
    return urllib3.ProxyManager(parts.geturl(), proxy_headers=headers, **options)


def _tls(is_trusted: bool, certificates: str | None) -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # uv takes the certificates that this refuses.
    context.check_hostname = not is_trusted
    # A Python that uv installed may look for the host's certificates in the wrong place.
    files = [
        os.environ.get("NIX_SSL_CERT_FILE"),
        "/etc/ssl/certs/ca-certificates.crt",
        certificates,
    ]
    if certificates and os.path.isdir(certificates):
        files += map(str, Path(certificates).iterdir())
    for file in files:
        with suppress(OSError, TypeError):
            context.load_verify_locations(file)
    if own := os.environ.get("SSL_CLIENT_CERT"):
        try:
            context.load_cert_chain(own)
        except OSError as error:
            raise Gen2nixError(
                f"SSL_CLIENT_CERT names {own}, which cannot be used ({error}). Name a PEM file "
                "with the certificate and its key."
            ) from error
    return context


def open_remote(address: str, client: Client) -> IO[bytes]:
    """Raises HTTPError, now or at a read, unless the server gives parts over verified HTTPS."""
    client.credentials.learn(address)
    return io.BufferedReader(_RemoteFile(request_url(address), client), _BLOCK)


class _RemoteFile(io.RawIOBase):
    def __init__(self, url: str, client: Client) -> None:
        self._url, self._client, self._position = url, client, 0
        self._size = self._get(0, 1)[1]

    def _get(self, start: int, end: int) -> tuple[bytes, int]:
        """Returns those bytes, and the size of the whole file."""
        headers = {"Range": f"bytes={start}-{end - 1}"}
        with self._client.open(self._url, _PATIENCE, headers, is_hashed=False) as answer:
            part, _, size = answer.headers.get("Content-Range", "").partition("/")
            if answer.status != 206 or part != f"bytes {start}-{end - 1}" or not size.isdecimal():
                raise HTTPError("the server gives no parts of files")
            return answer.read()[: end - start], int(size)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self._size)[whence], 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        end = min(self._position + len(buffer), self._size)
        data = self._get(self._position, end)[0] if end > self._position else b""
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
