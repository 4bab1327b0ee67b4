"""Knows which logins uv would try for an address, and in which order."""

import base64
import netrc
import os
import re
import shutil
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from gen2nix.model.text import without_user
from gen2nix.tools import console, process, uv, uv_variables

_ADDRESS = re.compile(r"""(git\+)?(https?://[^\s"/]*@[^\s,;]+)""")
_REVISION = re.compile(r"(://[^/]*/[^@]*)@.*")
_CONDA_TOKEN = re.compile(r"/t/([^/]+)(?=/(?:[^/]+/)*(?:noarch|linux-\w+)/[^/]+$)")
_PORTS = {"http": 80, "https": 443}
_VARIABLES = ("USERNAME", "PASSWORD")


def without_credentials(url: str) -> str:
    """Removes the login, and the token that stands in the path of a conda mirror's address."""
    return _CONDA_TOKEN.sub("", without_user(url)) if url.startswith("http") else url


def in_netrc(url: str) -> Iterator[tuple[str, str]]:
    """Yields each user and password that a netrc file has for the server."""
    for file in (os.environ.get("NETRC") or Path.home() / ".netrc", "/etc/nix/netrc"):
        with suppress(OSError, ValueError, netrc.NetrcParseError):
            if login := netrc.netrc(str(file)).authenticators(urlsplit(url).hostname or ""):
                yield login[0], login[2]


def _origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.hostname}:{parts.port or _PORTS.get(parts.scheme)}/"


def _root(url: str) -> str:
    """Returns the prefix of an index's files, or one text for all spellings of a repository."""
    path = re.sub(r"(/\+?simple|\.git)?/?$", "", urlsplit(url).path, flags=re.IGNORECASE)
    return _origin(url) + f"{path}/".lstrip("/")


def _basic(user: str, password: str) -> str:
    console.keep_secret(password)
    return "Basic " + base64.b64encode(os.fsencode(f"{user}:{password}")).decode()


@dataclass(frozen=True)
class _Place:
    """An index, or a single file or repository, with the login that the project gives it."""

    url: str
    user: str = ""
    password: str = ""
    authenticate: str = "auto"  # An index may say "always" or "never".


class Logins:
    def __init__(self) -> None:
        self.has_keyring = False
        self._places: dict[str, _Place] = {}
        self._accepted: dict[str, str] = {}
        self._stored: dict[tuple[str, ...], str | None] = {}
        self._one_at_a_time = threading.Lock()  # A keyring may ask the user to unlock it.

    def learn(self, value: object) -> None:
        """Finds the indexes, and the addresses with a login, in some TOML data or in a text."""
        if isinstance(value, str):
            for is_git, url in _ADDRESS.findall(uv_variables.expanded(value)):
                self._add(_REVISION.sub(r"\1", url) if is_git else url)
            if token := _CONDA_TOKEN.search(value):
                console.keep_secret(token[1])
        elif isinstance(value, list):
            for item in value:
                self.learn(item)
        elif isinstance(value, dict):
            self.learn(list(value.values()))
            for index in value["index"] if isinstance(value.get("index"), list) else ():
                if isinstance(index, dict) and isinstance(index.get("url"), str):
                    self._add(uv_variables.expanded(index["url"]), index)

    def _add(self, url: str, index: Mapping[str, str] | None = None) -> None:
        with suppress(ValueError):  # uv names what is wrong with an address.
            parts, name = urlsplit(url), re.sub(r"\W", "_", (index or {}).get("name", "")).upper()
            user, password = (os.environ.get(f"UV_INDEX_{name}_{it}") for it in _VARIABLES)
            if user is None and password is None:
                user, password = unquote(parts.username or ""), unquote(parts.password or "")
            policy = (index or {}).get("authenticate", "auto")
            place = _Place(without_user(url), user or "", password or "", policy)
            console.keep_secret(place.password)
            known = self._places.get(_root(url))
            if known and not (user or password):
                place = _Place(known.url, known.user, known.password, policy)
            if parts.scheme in _PORTS and (index or user or password):
                self._places[_root(url)] = place

    def _place(self, url: str) -> _Place:
        path = _origin(url) + f"{urlsplit(url).path}/".lstrip("/")
        roots = [root for root in list(self._places) if path.startswith(root)]
        return self._places[max(roots, key=len)] if roots else _Place(_origin(url))

    def are_needed(self, url: str) -> bool:
        place = self._place(url)
        is_wanted = place.password or place.user or place.authenticate == "always"
        return bool(is_wanted) or place.url in self._accepted

    def added_to(self, url: str) -> str:
        """Returns a git repository's address with the login that the project gives that one."""
        place = self._places.get(_root(url)) if url.startswith(("http://", "https://")) else None
        if place is None or not (place.user or place.password):
            return url
        login = ":".join(quote(it, safe="") for it in (place.user, place.password))
        return without_user(url).replace("://", f"://{login.removesuffix(':')}@", 1)

    def to_try(self, url: str) -> Iterator[str | None]:
        """Yields values of the Authorization header, each for when the server refused the last."""
        place = self._place(url)
        if place.authenticate == "never" or place.password:
            yield None if place.authenticate == "never" else _basic(place.user, place.password)
            return
        if accepted := self._accepted.get(place.url):
            yield accepted
        if not self.are_needed(url):
            yield None
        yield from filter(None, self._elsewhere(url, place))
        if self.are_needed(url):  # A user without a password is a token.
            yield _basic(place.user, "") if place.user else None

    def accept(self, url: str, header: str) -> None:
        self._accepted[self._place(url).url] = header

    def _elsewhere(self, url: str, place: _Place) -> Iterator[str | None]:
        host = urlsplit(url).hostname or ""
        # Some servers keep an index's files outside its own path.
        neighbours = [it for it in list(self._places.values()) if _origin(it.url) == _origin(url)]
        neighbours = [it for it in neighbours if place.user in ("", it.user)]
        yield from (_basic(it.user, it.password) for it in neighbours if it.password)
        if host == "huggingface.co" and (token := os.environ.get("HF_TOKEN")):
            yield None if uv_variables.is_on("UV_NO_HF_TOKEN") else f"Bearer {token}"
        yield from (_basic(*it) for it in in_netrc(url) if place.user in ("", it[0]))
        yield uv.stored_credentials(url, place.user)
        for other in dict.fromkeys([place, *neighbours]):
            if self.has_keyring and (other.user or other.authenticate == "always"):
                yield self._from_keyring(other)
            if other is not place and other.user and not other.password:
                yield _basic(other.user, "")

    def _from_keyring(self, place: _Place) -> str | None:
        """Runs the `keyring` program as uv does, for the index and then for its host."""
        parts, key = urlsplit(place.url), (place.url, place.user)
        who = [place.user] if place.user else ["--mode", "creds"]
        with self._one_at_a_time:
            for service in (place.url, parts.netloc, f"{parts.scheme}://{parts.netloc}"):
                if key not in self._stored and shutil.which("keyring"):
                    answer = process.run(["keyring", "get", service, *who]).stdout.splitlines()
                    if len(login := [place.user] * bool(place.user) + answer) >= 2:
                        self._stored[key] = _basic(login[0], login[1])
            return self._stored.setdefault(key, None)
