"""Knows which credentials uv would try for a URL, and in which order."""

import base64
import netrc
import os
import re
import shutil
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from gen2nix.model.credentials import CONDA_TOKEN, index_prefix, without_user
from gen2nix.runtime import uv_variables
from gen2nix.tools import console, process, uv

_URL_WITH_USER = re.compile(r"""(git\+)?(https?://[^\s"/]*@[^\s,;]+)""")
_REVISION = re.compile(r"(://[^/]*/[^@]*)@.*")
_DEFAULT_PORTS = {"http": 80, "https": 443}


def in_netrc(url: str) -> Iterator[tuple[str, str]]:
    """Yields each user and password that a netrc file has for the server."""
    for file in (os.environ.get("NETRC") or Path.home() / ".netrc", "/etc/nix/netrc"):
        with suppress(OSError, ValueError, netrc.NetrcParseError):
            if entry := netrc.netrc(str(file)).authenticators(urlsplit(url).hostname or ""):
                user, _account, password = entry
                yield user, password


@dataclass(frozen=True)
class _Realm:
    """An index, or a single file or repository, with the credentials that the project gives it."""

    url: str
    user: str = ""
    password: str = ""
    authenticate: str = "auto"  # An index may say "always" or "never".
    name: str = ""

    @property
    def has_credentials(self) -> bool:
        return bool(self.user or self.password)


class Credentials:
    """Threads share one instance, so each loop over the realms runs on a copy."""

    def __init__(self) -> None:
        self.has_keyring = False
        self._realms: dict[str, _Realm] = {}  # The keys are results of `_root`.
        self._accepted: dict[str, str] = {}  # Each realm's URL has the header that its server took.
        self._keyring_headers: dict[tuple[str, str], str | None] = {}
        self._keyring_lock = threading.Lock()  # A keyring may ask the user to unlock it.

    def learn(self, value: object) -> None:
        """Finds the indexes, and the URLs with credentials, in some TOML data or in a text."""
        if isinstance(value, str):
            for is_git, url in _URL_WITH_USER.findall(uv_variables.expanded(value)):
                self._add(_REVISION.sub(r"\1", url) if is_git else url)
            if token := CONDA_TOKEN.search(value):
                console.keep_secret(token[1])
        elif isinstance(value, list):
            for item in value:
                self.learn(item)
        elif isinstance(value, dict):
            self.learn(list(value.values()))
            if isinstance(value.get("index"), list):
                for index in value["index"]:
                    if isinstance(index, dict) and isinstance(index.get("url"), str):
                        self._add(uv_variables.expanded(index["url"]), index)

    def are_needed(self, url: str) -> bool:
        realm = self._realm_of(url)
        return (
            realm.has_credentials or realm.authenticate == "always" or realm.url in self._accepted
        )

    def added_to(self, url: str) -> str:
        """Returns a git repository's URL with the credentials that the project gives that one."""
        if not url.startswith(("http://", "https://")):
            return url
        realm = self._realms.get(_root(url))
        if realm is None or not realm.has_credentials:
            return url
        user_info = quote(realm.user, safe="")
        if realm.password:
            user_info += ":" + quote(realm.password, safe="")
        return without_user(url).replace("://", f"://{user_info}@", 1)

    def to_try(self, url: str) -> Iterator[str | None]:
        """Yields values of the Authorization header, each for when the server refused the last."""
        realm = self._realm_of(url)
        if realm.authenticate == "never":
            yield None
            return
        if realm.password:
            yield _basic(realm.user, realm.password)
            return
        if accepted := self._accepted.get(realm.url):
            yield accepted
        if not self.are_needed(url):
            yield None
        yield from filter(None, self._fallback_headers(url, realm))
        if realm.user:  # A user without a password is a token.
            yield _basic(realm.user, "")
        elif self.are_needed(url):
            yield None

    def index_names(self, url: str) -> list[str]:
        """Returns the names of the indexes whose credentials `to_try` sends to the URL."""
        if name := self._realm_of(url).name:
            return [name]
        return sorted({realm.name for realm in self._on_same_server(url) if realm.name})

    def accept(self, url: str, header: str) -> None:
        self._accepted[self._realm_of(url).url] = header

    def _add(self, url: str, index: Mapping[str, str] = {}) -> None:
        with suppress(ValueError):  # uv names what is wrong with a URL.
            name = index.get("name", "")
            user, password = _user_and_password(url, name)
            console.keep_secret(password)
            authenticate = index.get("authenticate", "auto")
            realm = _Realm(without_user(url), user, password, authenticate, name)
            if urlsplit(url).scheme not in _DEFAULT_PORTS:
                return
            root = _root(url)
            if realm.has_credentials:
                self._realms[root] = realm
            elif index:
                earlier = self._realms.get(root, realm)
                self._realms[root] = replace(earlier, authenticate=authenticate, name=name)

    def _realm_of(self, url: str) -> _Realm:
        """Returns the nearest realm above the URL, or else one for its whole server."""
        path = _origin(url) + f"{urlsplit(url).path}/".lstrip("/")
        roots = [root for root in list(self._realms) if path.startswith(root)]
        return self._realms[max(roots, key=len)] if roots else _Realm(_origin(url))

    def _on_same_server(self, url: str) -> list[_Realm]:
        realms = list(self._realms.values())
        return [realm for realm in realms if _origin(realm.url) == _origin(url)]

    def _fallback_headers(self, url: str, realm: _Realm) -> Iterator[str | None]:
        """Yields a header, or None, for each place where uv looks if the realm has no password."""
        # Some servers keep an index's files outside its own path.
        neighbours = []
        for other in self._on_same_server(url):
            if realm.user in ("", other.user):
                neighbours.append(other)
        for neighbour in neighbours:
            if neighbour.password:
                yield _basic(neighbour.user, neighbour.password)

        if urlsplit(url).hostname == "huggingface.co":
            token = os.environ.get("HF_TOKEN")
            if token and not uv_variables.is_on("UV_NO_HF_TOKEN"):
                yield f"Bearer {token}"
        for user, password in in_netrc(url):
            if realm.user in ("", user):
                yield _basic(user, password)
        yield uv.stored_credentials(url, realm.user)

        for other in dict.fromkeys([realm, *neighbours]):
            if self.has_keyring and (other.user or other.authenticate == "always"):
                yield self._keyring_header(other)
            if other is not realm and other.user and not other.password:
                yield _basic(other.user, "")

    def _keyring_header(self, realm: _Realm) -> str | None:
        key = (realm.url, realm.user)
        with self._keyring_lock:
            if key not in self._keyring_headers:
                self._keyring_headers[key] = _ask_keyring(realm)
            return self._keyring_headers[key]


def _ask_keyring(realm: _Realm) -> str | None:
    """Runs the `keyring` program as uv does, for the index and then for its host."""
    if not shutil.which("keyring"):
        return None
    parts = urlsplit(realm.url)
    arguments = [realm.user] if realm.user else ["--mode", "creds"]
    for service in (realm.url, parts.netloc, f"{parts.scheme}://{parts.netloc}"):
        lines = process.run(["keyring", "get", service, *arguments]).stdout.splitlines()
        if realm.user:  # The keyring prints the user only where it was given none.
            lines.insert(0, realm.user)
        if len(lines) >= 2:
            return _basic(lines[0], lines[1])
    return None


def _user_and_password(url: str, index_name: str) -> tuple[str, str]:
    """Returns what uv's variables for the index say, or else what the URL says."""
    prefix = index_prefix(index_name)
    user = os.environ.get(f"{prefix}_USERNAME")
    password = os.environ.get(f"{prefix}_PASSWORD")
    if user is None and password is None:
        parts = urlsplit(url)
        return unquote(parts.username or ""), unquote(parts.password or "")
    return user or "", password or ""


def _origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.hostname}:{parts.port or _DEFAULT_PORTS.get(parts.scheme)}/"


def _root(url: str) -> str:
    """Returns the prefix of an index's files, or one text for all spellings of a repository."""
    path = re.sub(r"(/\+?simple|\.git)?/?$", "", urlsplit(url).path, flags=re.IGNORECASE)
    return _origin(url) + f"{path}/".lstrip("/")


def _basic(user: str, password: str) -> str:
    console.keep_secret(password)
    return "Basic " + base64.b64encode(os.fsencode(f"{user}:{password}")).decode()
