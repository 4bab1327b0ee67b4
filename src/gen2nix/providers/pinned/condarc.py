"""Reads how this machine reaches conda-forge from the files that micromamba would read."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pydantic import ValidationError

from gen2nix.fetch.client import Connection
from gen2nix.model.base import Stored
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.pins import CHANNEL

_FILE_NAMES = (".condarc", "condarc", ".mambarc", "mambarc")
# Any value of `ssl_verify` that is in neither list is a path.
_VERIFY_ON = ("true", "<system>", "truststore", "1", "yes", "on", "")
_VERIFY_OFF = ("false", "<false>", "0", "no", "off")
_VARIABLES = {
    "channel_alias": "MAMBA_CHANNEL_ALIAS",
    "ssl_verify": "MAMBA_SSL_VERIFY",
    "cacert_path": "MAMBA_CACERT_PATH",
}
_UNQUOTED_PASSWORD = re.compile(r"://[^/@]*:[^/@]*[/?#][^@]*[^/]@")


class Condarc(Stored):
    mirrored_channels: dict[str, list[str] | None] = {}
    custom_channels: dict[str, str | None] = {}
    custom_multichannels: dict[str, list[str] | None] = {}
    channel_alias: str = ""
    proxy_servers: dict[str, str | None] = {}
    ssl_verify: bool | str = True
    cacert_path: str = ""

    def mirrors(self) -> list[str]:
        """Returns the URLs to try for conda-forge, with their credentials. There may be none."""
        return list(map(_as_url, self._mirror_locations()))

    def connection(self, url: str) -> Connection:
        certificates = self.certificates
        if not certificates:
            certificates = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE")
        elif not os.path.exists(certificates):
            raise Gen2nixError(f"{certificates} does not exist. Fix `ssl_verify` in your .condarc.")
        return Connection(self._proxy(url), certificates, self.verifies)

    @property
    def sets_connection(self) -> bool:
        return bool(self.proxy_servers or self.certificates) or not self.verifies

    @property
    def verifies(self) -> bool:
        return str(self.ssl_verify).lower() not in _VERIFY_OFF

    @property
    def certificates(self) -> str | None:
        """Returns the file or directory of the certificates to trust, unless it is the host's."""
        if not self.verifies:
            return None
        if self.cacert_path:
            return os.path.expanduser(self.cacert_path)
        if str(self.ssl_verify).lower() in _VERIFY_ON:
            return None
        return os.path.expanduser(str(self.ssl_verify))

    def _mirror_locations(self) -> list[str]:
        """Of the four keys that can name a mirror, the first that is set counts."""
        if mirrored := self.mirrored_channels.get(CHANNEL):
            return mirrored
        custom = self.custom_channels.get(CHANNEL) or ""
        if parent := custom.rstrip("/").removesuffix(f"/{CHANNEL}"):
            return [f"{parent}/{CHANNEL}"]
        members = self.custom_multichannels.get(CHANNEL) or []
        if locations := [member for member in members if "/" in member]:
            return locations
        if alias := self.channel_alias.rstrip("/"):
            return [f"{alias}/{CHANNEL}"]
        return []

    def _proxy(self, url: str) -> str | None:
        parts = urlsplit(url)
        host = parts.hostname
        for key in (f"{parts.scheme}://{host}", parts.scheme, f"all://{host}", "all"):
            if proxy := self.proxy_servers.get(key):
                return proxy
        return None


def read() -> Condarc:
    """Joins the files. A later one's value wins, and in a table it wins key by key."""
    joined: dict[str, Any] = {}
    for file in _files():
        for key, value in _load(file).model_dump(exclude_unset=True).items():
            if isinstance(value, dict):
                joined.setdefault(key, {}).update(value)
            else:
                joined[key] = value
    for key, variable in _VARIABLES.items():
        if os.environ.get(variable):
            joined[key] = os.environ[variable]
    return Condarc.model_validate(joined)


def _as_url(location: str) -> str:
    if location.startswith(("/", "~")):
        return Path(os.path.expanduser(location)).absolute().as_uri()
    if _UNQUOTED_PASSWORD.search(location):
        raise Gen2nixError(
            "the password of the mirror in your .condarc has a /, ? or #. Write %2F, %3F or %23."
        )
    url = location.rstrip("/")
    return url if "://" in location else f"https://{url}"


def _files() -> Iterator[Path]:
    """Yields the files by rising precedence. Those that a variable names replace all others."""
    named = []
    for variable in ("CONDARC", "MAMBARC"):
        paths = os.environ.get(variable, "").split(",")
        named += [path for path in reversed(paths) if path]
    for path in map(Path, dict.fromkeys(named or _default_paths())):
        if os.path.isdir(path):
            for file in sorted(path.glob("*")):
                if file.name in _FILE_NAMES or file.suffix in (".yml", ".yaml"):
                    yield file
        elif named or os.path.isfile(path):
            yield path


def _default_paths() -> Iterator[str]:
    """Yields the files, and directories of files, from the lowest precedence to the highest."""
    home = os.path.expanduser("~")
    config = os.environ.get("XDG_CONFIG_HOME") or f"{home}/.config"
    data = os.environ.get("XDG_DATA_HOME") or f"{home}/.local/share"
    root_prefix = os.environ.get("MAMBA_ROOT_PREFIX")
    roots = [root_prefix] if root_prefix else [f"{data}/mamba", f"{home}/micromamba"]

    for directory in ("/etc/conda", "/var/lib/conda", *roots):
        yield from _spellings(directory, "condarc")
        yield f"{directory}/.mambarc"
    yield from _spellings(f"{config}/conda", "condarc")
    yield from _spellings(f"{home}/.conda", "condarc")
    yield f"{home}/.condarc"
    if conda_prefix := os.environ.get("CONDA_PREFIX"):
        yield from _spellings(conda_prefix, "condarc")
    yield from _spellings(f"{config}/mamba", "mambarc")
    yield from _spellings(f"{home}/.mamba", "mambarc")
    yield f"{home}/.mambarc"


def _spellings(directory: str, name: str) -> list[str]:
    return [f"{directory}/.{name}", f"{directory}/{name}", f"{directory}/{name}.d"]


def _load(file: Path) -> Condarc:
    """No message here quotes the file, since any line of it may hold credentials."""
    import yaml  # Few machines have such a file.

    # A stray byte or tab does micromamba no harm, and usually stands in or before a comment.
    text = file.read_text(encoding="utf-8-sig", errors="replace").expandtabs()
    try:
        document = next(yaml.safe_load_all(os.path.expandvars(text)), None) or {}
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        remedy = f"Fix line {mark.line + 1}" if mark else "Save it as UTF-8, and fix it"
        raise Gen2nixError(f"{file} is not valid YAML. {remedy}.") from None
    if not isinstance(document, dict):
        raise Gen2nixError(f"{file} is no YAML table. Write its lines as `key: value`.")
    settings = {key: value for key, value in document.items() if value is not None}
    try:
        return Condarc.model_validate(settings)
    except ValidationError as error:
        key = error.errors()[0]["loc"][0]
        raise Gen2nixError(f"{file}: `{key}` has a value of the wrong type. Fix it.") from None
