"""Rewrites the manifest of a crate from git, so that it needs no workspace around it.

`cargo vendor` does that too, but refuses a lock that has one version of a crate from two sources.
The inherited values come from `cargo metadata`.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import tomlkit

from gen2nix.tools.cargo_settings import without_credentials
from gen2nix.tools.textfiles import read_toml

_TABLES = {None: "dependencies", "dev": "dev-dependencies", "build": "build-dependencies"}
# The other tables mean nothing in a dependency, or are written anew.
_KEPT = ("cargo-features", "features", "lib", "bin")


def standalone(described: Mapping[str, Any]) -> str:
    """`described` is the crate's entry in the `packages` of `cargo metadata`."""
    original = read_toml(Path(described["manifest_path"]))
    manifest = {key: original[key] for key in _KEPT if key in original}
    manifest["package"] = _package(original.get("package") or original["project"], described)
    for dependency in described["dependencies"]:
        parent = manifest
        if dependency["target"]:
            parent = manifest.setdefault("target", {}).setdefault(dependency["target"], {})
        table = parent.setdefault(_TABLES[dependency["kind"]], {})
        table[dependency["rename"] or dependency["name"]] = _dependency(dependency)
    return tomlkit.dumps(manifest)


def _package(original: Mapping[str, Any], described: Mapping[str, Any]) -> dict[str, Any]:
    package = {}
    for key, value in original.items():
        if key != "metadata" and isinstance(value, dict):  # It says `workspace = true`.
            value = described.get(key.replace("-", "_"))
        if key != "workspace" and value is not None:
            package[key] = value
    return package


def _dependency(described: Mapping[str, Any]) -> dict[str, Any]:
    entry: dict[str, Any] = {}
    is_from_git = described["source"].startswith("git+")
    # cargo shows no version as "*", which if it were written would rule out a pre-release.
    if not (is_from_git and described["req"] == "*"):
        entry["version"] = described["req"]
    if is_from_git:
        url, _, query = described["source"].removeprefix("git+").partition("#")[0].partition("?")
        entry |= {"git": without_credentials(url), **dict(parse_qsl(query))}
    elif described["registry"]:
        entry["registry-index"] = without_credentials(described["registry"])
    if described["rename"]:
        entry["package"] = described["name"]
    if described["features"]:
        entry["features"] = described["features"]
    if described["optional"]:
        entry["optional"] = True
    if not described["uses_default_features"]:
        entry["default-features"] = False
    return entry
