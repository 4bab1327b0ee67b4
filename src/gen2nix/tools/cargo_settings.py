"""Does with cargo's settings and manifests the little that no stable command of cargo's does."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import tomli
import tomlkit

from gen2nix.model.credentials import without_user
from gen2nix.tools import console
from gen2nix.tools.textfiles import read_toml, text_of

FILES = (".cargo/config.toml", ".cargo/config")

_SECRET_KEYS = ("token", "secret-key")
_SECRET = re.compile(r"""\b(?:token|secret-key)["']?\s*=\s*["']*(?:Bearer |Basic )?([^"'\s]+)""")

_DEPENDENCY_TABLES = {
    None: "dependencies",
    "dev": "dev-dependencies",
    "build": "build-dependencies",
}
# The other tables mean nothing in a dependency, or are written anew.
_KEPT_TABLES = ("cargo-features", "features", "lib", "bin")


def files_for(directory: Path) -> list[Path]:
    """Returns the files that cargo reads when it runs in the directory."""
    files = []
    for level in (directory, *directory.parents):
        files += [level / name for name in FILES]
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
    for key, value in _nested_items(_read(file)):
        if isinstance(value, str) and (key in _SECRET_KEYS or value != without_user(value)):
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
        for key, value in _nested_items(_read(file)):
            if key == "patch" and isinstance(value, dict):
                names.update(value)
            elif key == "registry" and isinstance(value, str):
                names.add(value)
    return sorted(name for name in names - {"crates-io"} if re.fullmatch(r"[\w-]+", name))


def _nested_items(table: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yields the keys and the values of a table, and of all tables in it."""
    for key, value in table.items():
        yield key, value
        if isinstance(value, dict):
            yield from _nested_items(value)


def _read(file: Path) -> dict[str, Any]:
    try:
        return tomli.loads(text_of(file))
    except tomli.TOMLDecodeError:
        return {}  # cargo reports a file that it needs, and a source may hold templates.


def standalone_manifest(metadata: Mapping[str, Any]) -> str:
    """Rewrites the manifest of a crate from git, so that it needs no workspace around it.

    `cargo vendor` does that too, but refuses a lock with one version of a crate from two sources.
    The inherited values come from `metadata`, the crate's entry in the output of `cargo metadata`.
    """
    original = read_toml(Path(metadata["manifest_path"]))
    manifest = {key: original[key] for key in _KEPT_TABLES if key in original}
    manifest["package"] = _package_table(original.get("package") or original["project"], metadata)
    for dependency in metadata["dependencies"]:
        parent = manifest
        if dependency["target"]:
            parent = manifest.setdefault("target", {}).setdefault(dependency["target"], {})
        table = parent.setdefault(_DEPENDENCY_TABLES[dependency["kind"]], {})
        table[dependency["rename"] or dependency["name"]] = _dependency_entry(dependency)
    return tomlkit.dumps(manifest)


def _package_table(original: Mapping[str, Any], metadata: Mapping[str, Any]) -> dict[str, Any]:
    package = {}
    for key, value in original.items():
        if key != "metadata" and isinstance(value, dict):  # The key has `workspace = true`.
            value = metadata.get(key.replace("-", "_"))
        if key != "workspace" and value is not None:
            package[key] = value
    return package


def _dependency_entry(metadata: Mapping[str, Any]) -> dict[str, Any]:
    entry: dict[str, Any] = {}
    is_from_git = metadata["source"].startswith("git+")
    # cargo shows no version as "*", which if it were written would rule out a pre-release.
    if not (is_from_git and metadata["req"] == "*"):
        entry["version"] = metadata["req"]
    if is_from_git:
        without_commit = metadata["source"].removeprefix("git+").partition("#")[0]
        url, _, query = without_commit.partition("?")
        entry |= {"git": without_user(url), **dict(parse_qsl(query))}
    elif metadata["registry"]:
        entry["registry-index"] = without_user(metadata["registry"])
    if metadata["rename"]:
        entry["package"] = metadata["name"]
    if metadata["features"]:
        entry["features"] = metadata["features"]
    if metadata["optional"]:
        entry["optional"] = True
    if not metadata["uses_default_features"]:
        entry["default-features"] = False
    return entry
