"""Reaches a server as uv would: with its credentials, proxies and certificates."""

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

from gen2nix.fetch.credentials import Credentials
from gen2nix.model.credentials import without_user
from gen2nix.model.errors import Gen2nixError
from gen2nix.runtime import uv_variables
from gen2nix.tools import uv_settings
from gen2nix.tools.textfiles import read_toml

QUERY_TIMEOUT = 15  # A server has this many seconds to answer a request that is no download.

_REFUSALS = (401, 403, 404)  # Some servers hide a private file behind 404.
_MAX_REDIRECTS = 10
_PROXY_INDEX_VARIABLES = ("UV_DEFAULT_INDEX_IS_PROXY", "UV_PROXY_INDEX")
_HOST_CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"
_BLOCK_SIZE = 2**16
_POOL_LOCK = threading.Lock()  # Without the lock, each thread would load all certificates anew.


@dataclass(frozen=True)
class Connection:
    """How a server is reached, where other settings than uv's say so."""

    proxy: str | None = None
    certificates: str | None = None  # A file or a directory with more authorities to trust.
    verifies: bool = True


def request_url(url: str) -> str:
    """Returns the URL without its user and password, which `Credentials` supplies."""
    return without_user(url).replace(" ", "%20")


class Client:
    def __init__(self) -> None:
        self.credentials = Credentials()
        self.connections: dict[str, Connection] = {}  # The keys are prefixes of URLs.
        self._settings: dict[str, Any] = {}

    def learn_from_project(self, directory: Path, packages: Iterable[Path] = ()) -> None:
        """Takes uv's settings for the project, and the indexes that its local packages name."""
        self._settings = uv_settings.combined(uv_settings.in_effect(directory))
        _refuse_proxy_indexes(self._settings)
        for package_directory in (*packages, directory):
            pyproject = package_directory / "pyproject.toml"
            if pyproject.is_file():
                self.credentials.learn(read_toml(pyproject))
        self.credentials.learn([self._settings, {"index": uv_variables.indexes()}])
        keyring = os.environ.get("UV_KEYRING_PROVIDER") or self._settings.get("keyring-provider")
        self.credentials.has_keyring = keyring == "subprocess"

    def is_needed(self, url: str) -> bool:
        """Tells whether reaching the URL takes a setting or credentials that Nix lacks."""
        return (
            f"{urlsplit(url).scheme}-proxy" in self._settings
            or self._is_insecure_host(url)
            or bool(os.environ.get("SSL_CLIENT_CERT"))
            or self._connection(url) != Connection()
            or self.credentials.are_needed(url)
        )

    @contextmanager
    def open(
        self, url: str, timeout: int, headers: Mapping[str, str] = {}, *, is_hashed: bool = True
    ) -> Iterator[urllib3.BaseHTTPResponse]:
        """Follows redirects itself, since each host gets its own credentials, proxy and trust.

        What no hash will cover is taken only over verified HTTPS, at every redirect.
        """
        connection = self._connection(url)
        for _ in range(_MAX_REDIRECTS):
            verifies = connection.verifies and not self._is_insecure_host(url)
            is_authentic = verifies and urlsplit(url).scheme == "https"
            if not is_hashed and not is_authentic:
                raise HTTPError("the server's identity is not verified")
            with _POOL_LOCK:
                pool = _pool(self._proxy(url, connection), verifies, connection.certificates)
            response = self._get(pool, url, timeout, headers)
            location = response.get_redirect_location()
            if not location:
                break
            response.drain_conn()
            url = self._redirect_target(url, location)
        else:
            raise HTTPError("the server redirects in a cycle")
        try:
            yield response
        finally:
            response.close()

    def _get(
        self, pool: urllib3.PoolManager, url: str, timeout: int, headers: Mapping[str, str]
    ) -> urllib3.BaseHTTPResponse:
        """Returns the first response that is no refusal of the credentials, or else the last."""
        tried: set[str | None] = set()
        for authorization in self.credentials.to_try(url):
            if authorization in tried:
                continue
            tried.add(authorization)
            response = pool.request(
                "GET",
                url,
                headers={**headers, "Authorization": authorization} if authorization else headers,
                timeout=timeout,
                retries=False,
                redirect=False,
                preload_content=False,
            )
            if response.status not in _REFUSALS:
                if authorization:
                    self.credentials.accept(url, authorization)
                break
            response.drain_conn()
        return response

    def _redirect_target(self, url: str, location: str) -> str:
        try:
            target = urljoin(url, location)
            _ = urlsplit(target).port  # Only reading the port checks it.
        except ValueError as error:
            raise HTTPError("the server redirects to something that is no URL") from error
        self.credentials.learn(target)
        return request_url(target)

    def _connection(self, url: str) -> Connection:
        for prefix, connection in list(self.connections.items()):  # Other threads may add one.
            if url.startswith(prefix):
                return connection
        return Connection()

    def _proxy(self, url: str, connection: Connection) -> str | None:
        parts = urlsplit(url)
        proxies = urllib.request.getproxies_environment()
        if connection.proxy:
            proxies[parts.scheme] = connection.proxy
        elif uv_proxy := self._settings.get(f"{parts.scheme}-proxy"):
            proxies = {parts.scheme: uv_proxy, "no": ",".join(self._settings.get("no-proxy", []))}
        if urllib.request.proxy_bypass_environment(parts.netloc, proxies):  # type: ignore[attr-defined]
            return None
        for network in proxies.get("no", "").split(","):
            with suppress(ValueError):
                if ip_address(parts.hostname or "") in ip_network(network.strip(), strict=False):
                    return None
        return proxies.get(parts.scheme) or proxies.get("all")

    def _is_insecure_host(self, url: str) -> bool:
        """Tells whether `allow-insecure-host` names the host."""
        parts = urlsplit(url)
        hosts = os.environ.get("UV_INSECURE_HOST", "").split()
        hosts += self._settings.get("allow-insecure-host", [])
        for host in hosts:
            if host == "*":
                return True
            allowed = urlsplit(host if "://" in host else f"//{host}")
            if (
                allowed.scheme in ("", parts.scheme)
                and allowed.port in (None, parts.port or 443)
                and allowed.hostname == parts.hostname
            ):
                return True
        return False


def _refuse_proxy_indexes(settings: Mapping[str, Any]) -> None:
    """With a proxy index, the lock names the server behind it, which we would ask directly."""
    names = ["uv's proxy-index"] if settings.get("proxy-index") else []
    for variable in _PROXY_INDEX_VARIABLES:
        if os.environ.get(variable, "").lower() not in ("", "0", "false", "no", "off"):
            names.append(variable)
    if names:
        raise Gen2nixError(
            f"{names[0]} is set, and gen2nix cannot download through a proxy index. Name that "
            "server as the index itself, in [[tool.uv.index]]."
        )


@cache
def _pool(proxy: str | None, verifies: bool, certificates: str | None) -> urllib3.PoolManager:
    options: dict[str, Any] = {"ssl_context": _tls_context(verifies, certificates), "maxsize": 8}
    if not verifies:
        urllib3.disable_warnings()
        options["cert_reqs"] = ssl.CERT_NONE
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
    headers = {}
    if parts.username:
        credentials = unquote(f"{parts.username}:{parts.password or ''}")
        headers = urllib3.make_headers(proxy_basic_auth=credentials)
    return urllib3.ProxyManager(parts.geturl(), proxy_headers=headers, **options)


def _tls_context(verifies: bool, certificates: str | None) -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # uv takes the certificates that this refuses.
    context.check_hostname = verifies
    # A Python that uv installed may look for the host's certificates in the wrong place.
    files = [os.environ.get("NIX_SSL_CERT_FILE"), _HOST_CERTIFICATES, certificates]
    if certificates and os.path.isdir(certificates):
        files += map(str, Path(certificates).iterdir())
    for file in files:
        if file:
            with suppress(OSError):
                context.load_verify_locations(file)
    if client_certificate := os.environ.get("SSL_CLIENT_CERT"):
        try:
            context.load_cert_chain(client_certificate)
        except OSError as error:
            raise Gen2nixError(
                f"SSL_CLIENT_CERT names {client_certificate}, which cannot be used ({error}). "
                "Name a PEM file with the certificate and its key."
            ) from error
    return context


def open_remote(url: str, client: Client) -> IO[bytes]:
    """Raises HTTPError, now or at a read, unless the server gives ranges over verified HTTPS."""
    client.credentials.learn(url)
    return io.BufferedReader(_RemoteFile(request_url(url), client), _BLOCK_SIZE)


class _RemoteFile(io.RawIOBase):
    def __init__(self, url: str, client: Client) -> None:
        self._url = url
        self._client = client
        self._position = 0
        _, self._size = self._get_range(0, 1)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origins = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._size}
        self._position = max(origins[whence] + offset, 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        end = min(self._position + len(buffer), self._size)
        if end <= self._position:
            return 0
        data, _ = self._get_range(self._position, end)
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def _get_range(self, start: int, end: int) -> tuple[bytes, int]:
        """Returns the bytes from `start` up to `end`, and the size of the whole file."""
        span = f"{start}-{end - 1}"
        headers = {"Range": f"bytes={span}"}
        with self._client.open(self._url, QUERY_TIMEOUT, headers, is_hashed=False) as response:
            served, _, size = response.headers.get("Content-Range", "").partition("/")
            if response.status != 206 or served != f"bytes {span}" or not size.isdecimal():
                raise HTTPError("the server gives no parts of files")
            return response.read()[: end - start], int(size)
