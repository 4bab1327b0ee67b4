"""Reads of cargo's settings the little that no stable command of cargo's tells."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import tomli

from gen2nix.tools import console
from gen2nix.tools.textfiles import text_of

FILES = (".cargo/config.toml", ".cargo/config")

_SECRET_KEYS = ("token", "secret-key")
_SECRET = re.compile(r"""\b(?:token|secret-key)["']?\s*=\s*["']*(?:Bearer |Basic )?([^"'\s]+)""")


def without_credentials(url: str) -> str:
    """Takes a URL with or without a prefix such as `git+`. The user of an SSH URL is no secret."""
    return re.sub(r"^((?:\w+\+)?https?://)[^/]*@", r"\1", url)


def files_for(directory: Path) -> list[Path]:
    """Returns the files that cargo reads when it runs in the directory."""
    files = [level / name for level in (directory, *directory.parents) for name in FILES]
    files += [_home(directory) / Path(name).name for name in FILES]
    return [file for file in files if os.path.isfile(file)]


def _home(directory: Path) -> Path:
    return directory / (os.environ.get("CARGO_HOME") or Path.home() / ".cargo")


def hide_tokens(directory: Path) -> None:
    """cargo quotes a line of its settings that it cannot parse, and a server's refusal."""
    credentials = [_home(directory) / name for name in ("credentials.toml", "credentials")]
    for file in (*files_for(directory), *credentials):
        if os.access(file, os.R_OK):
            for token in _SECRET.findall(text_of(file)):
                console.keep_secret(token)
    for name, value in os.environ.items():
        if name.startswith("CARGO_REGISTR") and name.endswith(("_TOKEN", "_SECRET_KEY")):
            console.keep_secret(value.rpartition(" ")[2])


def has_credentials(file: Path) -> bool:
    for key, value in _entries(_read(file)):
        if isinstance(value, str) and (key in _SECRET_KEYS or value != without_credentials(value)):
            return True
    return False


def patched_crates(file: Path) -> Iterator[str]:
    for patches in _read(file).get("patch", {}).values():
        for name, patch in patches.items():
            yield patch.get("package", name) if isinstance(patch, dict) else name


def source_names(files: Sequence[Path]) -> dict[str, str]:
    """Returns the name under `source` of each registry, by its origin in Cargo.lock."""
    names = {}
    for file in files:
        for name, source in _read(file).get("source", {}).items():
            if url := source.get("registry"):
                names[url if url.startswith("sparse+") else f"registry+{url}"] = name
    return names


def registry_names(files: Sequence[Path]) -> list[str]:
    """Returns whatever may be a registry's name in these manifests and settings."""
    names = set[str]()
    for file in files:
        for key, value in _entries(_read(file)):
            if key == "patch" and isinstance(value, dict):
                names.update(value)
            elif key == "registry" and isinstance(value, str):
                names.add(value)
    return sorted(name for name in names - {"crates-io"} if re.fullmatch(r"[\w-]+", name))


def _entries(table: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yields the keys and the values of a table, and of all tables in it."""
    for key, value in table.items():
        yield key, value
        if isinstance(value, dict):
            yield from _entries(value)


def _read(file: Path) -> dict[str, Any]:
    try:
        return tomli.loads(text_of(file))
    except tomli.TOMLDecodeError:
        return {}  # cargo reports a file that it needs, and a source may hold templates.
