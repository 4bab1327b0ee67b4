"""Hands Nix the credentials that uv has, as a netrc file that never touches a disk."""

import os
import re
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from gen2nix import console
from gen2nix.model.artifacts import Download
from gen2nix.programs import uv

_URL_WITH_USER = re.compile(r"""https?://[^/@\s"']+@[^/\s"']+""")


def without_credentials(url: str) -> str:
    """Removes the login from an HTTP address. An SSH address keeps its user, which is no secret."""
    return re.sub(r"^(https?://)[^/@]*@", r"\1", url)


class Netrc:
    def __init__(self) -> None:
        self._logins: dict[str, tuple[str, str]] = {}
        self._descriptor: int | None = None
        self._written: str | None = None

    def learn_from_project(self, folder: Path) -> None:
        config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        files = [Path("/etc/uv/uv.toml"), config / "uv/uv.toml", folder / "pyproject.toml"]
        files += [folder / "uv.toml", Path(os.environ.get("UV_CONFIG_FILE", os.devnull))]
        for path in files:
            with suppress(OSError, ValueError, AttributeError, TypeError):  # uv names the fault.
                text = path.read_text(encoding="utf-8-sig")
                self.learn_from_text(text)
                settings = tomllib.loads(text)
                indexes = settings.get("tool", {}).get("uv", settings).get("index", [])
                self._learn_named((i.get("name", ""), i.get("url", "")) for i in indexes)
        for variable in uv.INDEX_VARIABLES:
            value = os.environ.get(variable, "")
            self.learn_from_text(value)
            self._learn_named(re.findall(r"(?:^|\s)([\w.-]+)=(\S+)", value))

    def learn_from_text(self, text: str) -> None:
        for url in map(urlsplit, _URL_WITH_USER.findall(text)):
            self._add(url.hostname, unquote(url.username or ""), unquote(url.password or ""))

    def _learn_named(self, indexes: Iterable[tuple[str, str]]) -> None:
        for name, url in indexes:
            prefix = "UV_INDEX_" + re.sub(r"\W", "_", name).upper()
            user = os.environ.get(f"{prefix}_USERNAME", urlsplit(url).username or "")
            self._add(urlsplit(url).hostname, user, os.environ.get(f"{prefix}_PASSWORD", ""))

    def _add(self, host: str | None, user: str, password: str) -> None:
        if host and (password or (user and host not in self._logins)):
            console.keep_secret(password)
            self._logins[host] = (user, password)

    def path(self, downloads: Iterable[Download]) -> str | None:
        """Returns None where there are no credentials, so that Nix's own netrc-file applies."""
        for download in downloads:
            self.learn_from_text(download.address)
        # A user without a password is a token, unless the user's netrc knows better.
        lines = {
            f"machine {host} login {_quote(user)} password {_quote(password)}\n": bool(password)
            for host, (user, password) in self._logins.items()
        }
        text = "".join(line for line, complete in lines.items() if complete)
        for file in (os.environ.get("NETRC") or Path.home() / ".netrc", "/etc/nix/netrc"):
            with suppress(OSError):
                text += Path(file).read_text(encoding="utf-8", errors="replace") + "\n"
        text += "".join(line for line, complete in lines.items() if not complete)
        if not text:
            return None
        if text != self._written:
            self._descriptor, self._written = os.memfd_create("netrc"), text
            os.write(self._descriptor, text.encode())
        return f"/proc/{os.getpid()}/fd/{self._descriptor}"


def _quote(word: str) -> str:
    if word and not re.search(r'[\s"\\]', word):
        return word
    return '"' + re.sub(r'["\\]', r"\\\g<0>", word).replace("\n", r"\n") + '"'
