"""Has uv lock a list of requirements as it does for a build, apart from the project's own lock."""

import os
from collections.abc import Sequence
from typing import Any

import tomlkit

from gen2nix.model.errors import Gen2nixError
from gen2nix.project.select import Pylock
from gen2nix.project.sources import Table
from gen2nix.project.uv_project import Project
from gen2nix.tools import uv, uv_settings, uv_variables

# A build gets only the settings below. Constraints, overrides, `resolution` and [tool.uv.pip] are
# not among them, though `uv pip compile` would take them up.
_OF_THE_MACHINE = (
    "allow-insecure-host",
    "cache-dir",
    "concurrent-downloads",
    "http-proxy",
    "https-proxy",
    "keyring-provider",
    "native-tls",
    "no-cache",
    "no-proxy",
    "offline",
    "preview",
    "preview-features",
    "system-certs",
    "tls-ca-store",
)
_OF_INDEXES = (*uv_settings.INDEX_KEYS, "index-strategy", "no-index")
_OF_PACKAGES = (
    "config-settings",
    "config-settings-package",
    "dependency-metadata",
    "exclude-newer",
    "exclude-newer-package",
    "extra-build-dependencies",
    "extra-build-variables",
    "no-binary",
    "no-binary-package",
    "no-build",
    "no-build-package",
    "no-sources",
    "no-sources-package",
)


def for_build(
    project: Project, requirements: Sequence[str], flags: Sequence[str], sources: Table
) -> Pylock:
    settings = _settings(project, *_OF_THE_MACHINE, *_OF_INDEXES, *_OF_PACKAGES)
    files = _files(requirements, settings, sources, build_constraints(project))
    pylock = uv.resolve(project.folder, files, flags, ())
    for folder in (it["directory"] for it in pylock.get("packages", []) if "directory" in it):
        folder["path"] = os.path.relpath(project.folder / folder["path"], project.folder)
    return pylock


def for_tools(project: Project, requirements: Sequence[str], flags: Sequence[str]) -> Pylock:
    """Locks wheels for gen2nix's own use, which the project's limits are not meant for."""
    flags = [*flags, "--exclude-newer=false", "--only-binary=:all:"]
    without = ("UV_NO_BINARY", "UV_NO_BINARY_PACKAGE")
    try:
        files = _files(requirements, _settings(project, *_OF_THE_MACHINE, *_OF_INDEXES))
        return uv.resolve(project.folder, files, flags, without)
    except Gen2nixError:  # A private index need not mirror our tools.
        files = _files(requirements, _settings(project, *_OF_THE_MACHINE))
        return uv.resolve(project.folder, files, flags, (*without, *uv_variables.INDEXES))


def build_constraints(project: Project) -> list[str]:
    listed = project.uv_table.get("build-constraint-dependencies", [])
    return [it if isinstance(it, str) else it["requirement"] for it in listed]


def _settings(project: Project, *keys: str) -> dict[str, Any]:
    return {key: value for key, value in project.uv_settings.items() if key in keys}


def _files(
    requirements: Sequence[str],
    settings: dict[str, Any],
    sources: Table | None = None,
    constraints: Sequence[str] = (),
) -> dict[str, str]:
    project = {"name": "gen2nix-build", "version": "0", "dependencies": list(requirements)}
    # As a workspace of its own, it is no part of one that lies around the temporary folder.
    table = {**(sources or {}), "workspace": {"members": []}}
    return {
        "pyproject.toml": tomlkit.dumps({"project": project, "tool": {"uv": table}}),
        "uv.toml": tomlkit.dumps(settings),
        "constraints.txt": "\n".join(constraints),
    }
