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

_NAMES = (".condarc", "condarc", ".mambarc", "mambarc")
_ON = ("true", "<system>", "truststore", "1", "yes", "on", "")
_VARIABLES = {
    "channel_alias": "MAMBA_CHANNEL_ALIAS",
    "ssl_verify": "MAMBA_SSL_VERIFY",
    "cacert_path": "MAMBA_CACERT_PATH",
}


class Condarc(Stored):
    mirrored_channels: dict[str, list[str] | None] = {}
    custom_channels: dict[str, str | None] = {}
    custom_multichannels: dict[str, list[str] | None] = {}
    channel_alias: str = ""
    proxy_servers: dict[str, str | None] = {}
    ssl_verify: bool | str = True
    cacert_path: str = ""

    def mirrors(self) -> list[str]:
        """Returns the addresses to try for conda-forge, with their logins. There may be none."""
        custom = (self.custom_channels.get(CHANNEL) or "").rstrip("/").removesuffix(f"/{CHANNEL}")
        alias = self.channel_alias.rstrip("/")
        found = (
            self.mirrored_channels.get(CHANNEL)
            or (custom and [f"{custom}/{CHANNEL}"])
            or [it for it in self.custom_multichannels.get(CHANNEL) or [] if "/" in it]
            or (alias and [f"{alias}/{CHANNEL}"])
        )
        return [_url(address) for address in found]

    def connection(self, url: str) -> Connection:
        if self.certificates and not os.path.exists(self.certificates):
            raise Gen2nixError(
                f"{self.certificates} does not exist. Mend `ssl_verify` in your .condarc."
            )
        bundle = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE")
        return Connection(self.proxy(url), self.certificates or bundle, self.verifies)

    def proxy(self, address: str) -> str | None:
        url = urlsplit(address)
        keys = (f"{url.scheme}://{url.hostname}", url.scheme, f"all://{url.hostname}", "all")
        return next(filter(None, map(self.proxy_servers.get, keys)), None)

    @property
    def verifies(self) -> bool:
        return str(self.ssl_verify).lower() not in ("false", "<false>", "0", "no", "off")

    @property
    def certificates(self) -> str | None:
        """Returns the file or directory of the certificates to trust, unless they are the system's."""
        is_switch = str(self.ssl_verify).lower() in _ON
        path = self.cacert_path or ("" if is_switch else str(self.ssl_verify))
        return os.path.expanduser(path) if path and self.verifies else None


def read() -> Condarc:
    """Joins the files. A later one's value wins, and in a table it wins key by key."""
    joined: dict[str, Any] = {}
    for file in _files():
        for key, value in _load(file).model_dump(exclude_unset=True).items():
            joined[key] = joined.get(key, {}) | value if isinstance(value, dict) else value
    joined |= {key: os.environ[name] for key, name in _VARIABLES.items() if os.environ.get(name)}
    return Condarc.model_validate(joined)


def _url(address: str) -> str:
    if address.startswith(("/", "~")):
        return Path(os.path.expanduser(address)).absolute().as_uri()
    if re.search(r"://[^/@]*:[^/@]*[/?#][^@]*[^/]@", address):
        raise Gen2nixError(
            "the password of the mirror in your .condarc has a /, ? or #. Write %2F, %3F or %23."
        )
    return address.rstrip("/") if "://" in address else f"https://{address.rstrip('/')}"


def _places() -> Iterator[str]:
    """Yields the files, and directories of files, from the lowest precedence to the highest."""
    variable, home = os.environ.get, os.path.expanduser("~")
    config = variable("XDG_CONFIG_HOME") or f"{home}/.config"
    data = variable("XDG_DATA_HOME") or f"{home}/.local/share"
    roots = [variable("MAMBA_ROOT_PREFIX")]
    roots = roots if roots[0] else [f"{data}/mamba", f"{home}/micromamba"]

    def inside(name: str, *directories: str | None) -> list[str]:
        return [f"{it}/{n}" for it in directories if it for n in (f".{name}", name, f"{name}.d")]

    for directory in ("/etc/conda", "/var/lib/conda", *roots):
        yield from (*inside("condarc", directory), f"{directory}/.mambarc")
    yield from (*inside("condarc", f"{config}/conda", f"{home}/.conda"), f"{home}/.condarc")
    yield from inside("condarc", variable("CONDA_PREFIX"))
    yield from (*inside("mambarc", f"{config}/mamba", f"{home}/.mamba"), f"{home}/.mambarc")


def _files() -> Iterator[Path]:
    """Files that a variable names stand in for all the usual places."""
    named = [it for name in ("MAMBARC", "CONDARC") for it in os.environ.get(name, "").split(",")]
    for place in map(Path, dict.fromkeys([*filter(None, named[::-1])] or _places())):
        if os.path.isdir(place):
            inside = sorted(place.glob("*"))
            yield from (it for it in inside if it.name in _NAMES or it.suffix in (".yml", ".yaml"))
        elif any(named) or os.path.isfile(place):
            yield place


def _load(file: Path) -> Condarc:
    """No message here quotes the file, since any line of it may hold a login."""
    import yaml  # Few machines have such a file.

    # A stray byte or tab does micromamba no harm, and usually stands in or before a comment.
    text = file.read_text(encoding="utf-8-sig", errors="replace").expandtabs()
    try:
        found = next(yaml.safe_load_all(os.path.expandvars(text)), None) or {}
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        remedy = f"Mend line {mark.line + 1}" if mark else "Save it as UTF-8, and mend it"
        raise Gen2nixError(f"{file} is not valid YAML. {remedy}.") from None
    if not isinstance(found, dict):
        raise Gen2nixError(f"{file} is no YAML table. Write its lines as `key: value`.")
    try:
        return Condarc.model_validate({key: it for key, it in found.items() if it is not None})
    except ValidationError as error:
        key = error.errors()[0]["loc"][0]
        raise Gen2nixError(f"{file}: `{key}` has a value of the wrong type. Mend it.") from None
