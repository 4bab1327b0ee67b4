"""A uv project: its lock, and uv's own settings."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from gen2nix import knowledge
from gen2nix.errors import Gen2nixError
from gen2nix.lock.target import NEWEST_PATCH
from gen2nix.textfiles import parse_toml, read_text, read_toml

LOCK_VERSION = 1

# Most of a lock's bytes. Files are picked from uv's export, so these need no parsing.
_WHEEL_LISTS = re.compile(r"^wheels = \[\r?\n(?:    \{.*\n)*\]", re.MULTILINE)


class Project:
    def __init__(self, folder: Path) -> None:
        if not (folder / "pyproject.toml").is_file():
            raise Gen2nixError(
                f"{folder} has no pyproject.toml. Check --project and the `project` setting."
            )
        self.folder = folder
        self.lock_path = folder / "uv.lock"

    @cached_property
    def pyproject(self) -> dict[str, Any]:
        return read_toml(self.folder / "pyproject.toml")

    @cached_property
    def uv_settings(self) -> dict[str, Any]:
        own = self.folder / "uv.toml"
        settings: dict[str, Any] = self.pyproject.get("tool", {}).get("uv", {})
        return settings | read_toml(own) if own.is_file() else settings

    def uv_setting_for(self, key: str, package: str) -> Any:
        """The package's entry in one of uv's tables by package."""
        table = self.uv_settings.get(key, {})
        return next((v for name, v in table.items() if canonicalize_name(name) == package), None)

    def uv_flag_for(self, key: str, package: str) -> bool:
        """For uv's pairs of settings such as `no-binary` and `no-binary-package`."""
        listed = {canonicalize_name(name) for name in self.uv_settings.get(f"{key}-package", [])}
        return bool(self.uv_settings.get(key)) or package in listed

    @cached_property
    def lock(self) -> dict[str, Any]:
        return read_lock(self.lock_path)

    @cached_property
    def members(self) -> dict[str, dict[str, Any]]:
        """The lock's entries for the root and the members of its workspace."""
        listed = self.lock.get("manifest", {}).get("members")
        return {
            entry["name"]: entry
            for entry in self.lock.get("package", [])
            if (entry["name"] in listed if listed else local_path(entry) == ".")
            and local_path(entry) is not None
        }

    def has_groups(self) -> bool:
        in_packages = any("dev-dependencies" in entry for entry in self.lock.get("package", []))
        return in_packages or "dependency-groups" in self.lock.get("manifest", {})

    def local_folders(self) -> list[Path]:
        paths = map(local_path, self.lock.get("package", []))
        return [self.folder / path for path in paths if path is not None]

    def dependencies(self) -> dict[str, set[str]]:
        """By name, under any extra or marker: more than one selection installs."""
        edges: dict[str, set[str]] = {}
        for entry in self.lock.get("package", []):
            lists = [
                entry.get("dependencies", []),
                *entry.get("optional-dependencies", {}).values(),
            ]
            edges.setdefault(entry["name"], set()).update(d["name"] for ds in lists for d in ds)
        return edges

    def python_candidates(self, wanted: str | None) -> list[str]:
        """The one that is asked for, or else all that the project allows, newest first."""
        known = knowledge.system().pythons
        source = self.lock if self.lock_path.is_file() else self.pyproject.get("project", {})
        try:
            allowed = SpecifierSet(source.get("requires-python", ""))
        except InvalidSpecifier as error:
            raise Gen2nixError(f"requires-python of {self.folder}: {error}. Mend it.") from error
        wanted = wanted or self._python_version_file()
        candidates = []
        for asked in [wanted] if wanted else known[::-1]:
            series, *patch = asked.rsplit(".", asked.count(".") - 1)
            patches = patch or map(str, range(NEWEST_PATCH, -1, -1))
            fit = next((p for p in patches if f"{series}.{p}" in allowed), None)
            if fit is not None:
                candidates.append(series if fit == str(NEWEST_PATCH) else f"{series}.{fit}")
        if not candidates:
            tried = f"Python {wanted}" if wanted else f"Python {known[0]} to {known[-1]}"
            raise Gen2nixError(
                f"{self.folder} requires Python {allowed}, which rules out {tried}. "
                "Change requires-python, or the `python` setting or .python-version."
            )
        return candidates

    def _python_version_file(self) -> str | None:
        path = self.folder / ".python-version"
        lines = read_text(path).splitlines() if path.is_file() else []
        request = next((line.strip() for line in lines if line.partition("#")[0].strip()), None)
        if request is None:
            return None
        match = re.fullmatch(r"(?:c?python[-@]?)?(3\.\d+(?:\.\d+)?)(?:-linux.*)?", request)
        if match is None:
            raise Gen2nixError(
                f"{path} asks for {request!r}, and gen2nix has only plain CPython versions. "
                'Set python = "3.12", or the like, in [tool.gen2nix].'
            )
        return match[1]


def local_path(entry: dict[str, Any]) -> str | None:
    source = entry.get("source", {})
    path: str | None = source.get("editable") or source.get("virtual") or source.get("directory")
    return path


def read_lock(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise Gen2nixError(
            f"{path} does not exist. Run `uv lock`, or `gen2nix update` without "
            "--frozen. For a member of a workspace, name the workspace's root."
        )
    lock = parse_toml(_WHEEL_LISTS.sub(lambda m: "\n" * m[0].count("\n"), read_text(path)), path)
    if lock.get("version") != LOCK_VERSION:
        raise Gen2nixError(
            f"{path} has lock format version {lock.get('version')}, and this gen2nix "
            f"reads version {LOCK_VERSION}. Upgrade gen2nix, or lock with an older uv."
        )
    return lock
