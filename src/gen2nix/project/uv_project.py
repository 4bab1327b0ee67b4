"""A uv project: its lock, uv's own settings, and the versions of Python that it allows."""

import glob
import os
import re
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from gen2nix import data
from gen2nix.inspect.source import pyproject_of
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.packages import NEWEST_PATCH
from gen2nix.model.text import PYTHON_PATTERN, numbers
from gen2nix.tools import uv_settings, uv_variables
from gen2nix.tools.textfiles import parse_toml, read_text, read_toml, text_of

LOCK_VERSION = 1
HOW_TO_MOVE = (
    "Move the project to uv first: give pyproject.toml a [project] table with `name` and "
    "`version`, and add the dependencies with `uv add`. For Poetry and Pipenv, "
    "`uvx migrate-to-uv` does that."
)

# The values of these settings would stand in the plan and in the store.
WRITTEN_DOWN = ("extra-build-variables", "config-settings", "config-settings-package")
# These change how sources are built, and not the lock.
_FOR_BUILDS = (
    "extra-build-dependencies",
    "no-binary",
    "no-binary-package",
    "no-build-isolation",
    "no-build-isolation-package",
)


class Project:
    def __init__(self, directory: Path, is_shared: Callable[[Path], bool] = lambda _: True) -> None:
        """`is_shared` tells whether everyone who has the project has a given file."""
        if not (directory / "pyproject.toml").is_file():
            raise Gen2nixError(
                f"{directory} has no pyproject.toml. Check --project and the `project` setting."
            )
        self.directory = directory
        self._is_shared = is_shared
        self.lock_path = directory / "uv.lock"

    @cached_property
    def pyproject(self) -> dict[str, Any]:
        return read_toml(self.directory / "pyproject.toml")

    @cached_property
    def uv_table(self) -> dict[str, Any]:
        """Returns [tool.uv], for the keys that describe the project, which no uv.toml masks."""
        return uv_settings.read(self.directory / "pyproject.toml")

    @cached_property
    def uv_settings(self) -> dict[str, Any]:
        """Returns the settings in effect. Only shared files count for what is written down."""
        own = self.directory / "pyproject.toml"
        files = uv_settings.nearest(self.directory, lambda it: it == own or self._is_shared(it))
        shared, found = map(uv_settings.combined, (files, uv_settings.in_effect(self.directory)))
        usable = {key: value for key, value in found.items() if key not in WRITTEN_DOWN}
        return usable | {key: shared[key] for key in WRITTEN_DOWN if key in shared}

    def private_settings(self) -> Iterator[tuple[Path, list[str], list[str]]]:
        """Yields each file that others lack, with the keys that builds go without, and with."""
        for file in uv_settings.in_effect(self.directory):
            if file != self.directory / "pyproject.toml" and not self._is_shared(file):
                keys = uv_settings.read(file).keys()
                yield file, sorted(keys & WRITTEN_DOWN), sorted(keys & _FOR_BUILDS)

    def member_patterns(self, key: str = "members") -> list[str]:
        patterns = self.uv_table.get("workspace", {}).get(key, [])
        return [os.path.join(glob.escape(str(self.directory)), pattern) for pattern in patterns]

    def member_directories(self) -> list[Path]:
        """Returns the members that the workspace has now, which the lock may not know yet."""
        directories = sorted(self._matches("members") - self._matches("exclude"))
        return [Path(it) for it in directories if Path(it, "pyproject.toml").is_file()]

    def _matches(self, key: str) -> set[str]:
        found = (glob.glob(pattern, recursive=True) for pattern in self.member_patterns(key))
        return {os.path.normpath(path) for paths in found for path in paths}

    def check(self) -> None:
        """Refuses settings of the wrong shape, and a member of a workspace in place of its root."""
        pyproject_of(self.directory, str(self.directory))
        is_root = "workspace" in self.uv_table
        if "project" not in self.pyproject and not is_root:
            self._check_has_only_groups()
        above = next(
            (it for it in self.directory.parents if (it / "pyproject.toml").is_file()), None
        )
        if above and not is_root and self.directory in Project(above).member_directories():
            raise Gen2nixError(
                f"{self.directory} is a member of the workspace at {above}, which has the lock. Run "
                "`gen2nix init` there; its `members` setting picks this one."
            )

    def _check_has_only_groups(self) -> None:
        """uv locks nothing else of such a file, so the environment would silently be empty."""
        tools = self.pyproject.get("tool", {})
        owner = other_manifest(self.directory) or ("[tool.poetry]" if "poetry" in tools else None)
        has_groups = "dependency-groups" in self.pyproject or "dev-dependencies" in self.uv_table
        if owner or "build-system" in self.pyproject or not has_groups:
            unread = f", and does not read {owner}" if owner else ""
            raise Gen2nixError(
                f"{self.directory / 'pyproject.toml'} has no [project] table. uv takes the "
                f"dependencies from there{unread}. {HOW_TO_MOVE}"
            )

    @staticmethod
    def has_dynamic_dependencies(directory: Path) -> bool:
        """Tells whether uv must run the package's backend to learn its dependencies."""
        file = directory / "pyproject.toml"
        pyproject = read_toml(file) if file.is_file() else {}
        if "project" not in pyproject:
            return "build-system" in pyproject or (directory / "setup.py").is_file()
        return "dependencies" in str(pyproject["project"].get("dynamic"))

    @staticmethod
    def cache_keys(directory: Path) -> list[str]:
        """Returns the patterns of the files whose change makes uv ask the backend again."""
        file = directory / "pyproject.toml"
        keys = uv_settings.read(file).get("cache-keys", []) if file.is_file() else []
        return [it for key in keys if (it := key if isinstance(key, str) else key.get("file"))]

    def uv_setting_for(self, key: str, package: str) -> Any:
        """Returns the package's entry in one of uv's per-package tables."""
        table = self.uv_settings.get(key, {})
        return next((v for name, v in table.items() if canonicalize_name(name) == package), None)

    def uv_flag_for(self, key: str, package: str) -> bool:
        """Reads one of uv's pairs of settings, such as `no-binary` and `no-binary-package`."""

        def pair(key: str) -> tuple[bool, bool]:
            variable = f"UV_{key.upper().replace('-', '_')}"
            listed = os.environ.get(f"{variable}_PACKAGE", "").split()
            listed += self.uv_settings.get(f"{key}-package", [])
            for_all = uv_variables.is_on(variable) or bool(self.uv_settings.get(key))
            return for_all, any(canonicalize_name(name) == package for name in listed)

        for_all, is_listed = pair(key)
        opposite = {"no-binary": "no-build", "no-build": "no-binary"}.get(key)
        return not (opposite and pair(opposite) == (False, True)) if for_all else is_listed

    @cached_property
    def lock(self) -> dict[str, Any]:
        return read_lock(self.lock_path)

    @cached_property
    def members(self) -> dict[str, dict[str, Any]]:
        """Returns the lock's entries for the root and the members of its workspace."""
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

    def local_directories(self) -> list[Path]:
        paths = map(local_path, self.lock.get("package", []))
        return [self.directory / path for path in paths if path is not None]

    def dependencies(self) -> dict[str, set[str]]:
        """Returns the edges by name under any extra or marker, so more than are installed."""
        edges: dict[str, set[str]] = {}
        for entry in self.lock.get("package", []):
            extras = entry.get("optional-dependencies", {}).values()
            lists = [entry.get("dependencies", []), *extras]
            edges.setdefault(entry["name"], set()).update(d["name"] for ds in lists for d in ds)
        return edges


def other_manifest(directory: Path) -> str | None:
    """Returns a file in which another tool keeps the project's dependencies."""
    for name in ("setup.py", "Pipfile"):
        if (directory / name).is_file():
            return name
    return "setup.cfg" if "install_requires" in text_of(directory / "setup.cfg") else None


def local_path(entry: dict[str, Any]) -> str | None:
    source = entry.get("source", {})
    path: str | None = source.get("editable") or source.get("virtual") or source.get("directory")
    return path


# `update` reads a lock before uv does and after, and vLLM's takes 0.1 s to parse.
_parse_lock = lru_cache(maxsize=1)(parse_toml)


def read_lock(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise Gen2nixError(
            f"{path} does not exist. Run `uv lock`, or `gen2nix update` without "
            "--frozen. For a member of a workspace, name the workspace's root."
        )
    lock = _parse_lock(read_text(path), path)
    if "version" not in lock:
        raise Gen2nixError(
            f"{path} is {'not a lock of uv' if lock else 'empty'}. Restore it with git, or "
            "delete it and run `gen2nix update`, which locks the generated versions again."
        )
    if lock["version"] != LOCK_VERSION:
        raise Gen2nixError(
            f"{path} has lock format version {lock['version']}, and this gen2nix "
            f"reads version {LOCK_VERSION}. Upgrade gen2nix, or lock with an older uv."
        )
    return lock


def allowed_pythons(project: Project, wanted: str | None, *, is_locked: bool = True) -> list[str]:
    """Returns the wanted Python, or else all that the project allows, newest first.

    Until uv has locked, the lock may hold an earlier range than pyproject.toml.
    """
    known = data.system().pythons
    if is_locked and project.lock_path.is_file():
        sources = [project.lock]
    else:
        directories = (project.directory, *project.member_directories())
        sources = [
            pyproject_of(directory, str(directory)).get("project", {}) for directory in directories
        ]
    try:
        allowed = SpecifierSet(",".join(str(it.get("requires-python", "")) for it in sources))
    except InvalidSpecifier as error:
        raise Gen2nixError(f"requires-python of {project.directory}: {error}. Fix it.") from error
    wanted, limits = (wanted, SpecifierSet()) if wanted else _version_file(project)
    ending = "t" * (wanted or "").endswith("t")
    if wanted and ending:
        wanted = wanted.removesuffix("t")
        if numbers(wanted) < numbers(first := data.system().free_threaded[0]):
            raise Gen2nixError(
                f"there is no free-threaded Python {wanted}; the first is {first}. "
                "Change the `python` setting or .python-version."
            )
    found = []
    for request in [wanted] if wanted else known[::-1]:
        series, *patch = request.rsplit(".", request.count(".") - 1)
        patches = patch or map(str, range(NEWEST_PATCH, -1, -1))
        fit = next((p for p in patches if f"{series}.{p}" in allowed & limits), None)
        if fit is not None:
            is_any = fit == str(NEWEST_PATCH) and not patch
            found.append((series if is_any else f"{series}.{fit}") + ending)
    if not found:
        tried = f"Python {wanted}" if wanted else f"Python {known[0]} to {known[-1]}"
        tried = f"Python {limits}" if limits else tried
        raise Gen2nixError(
            f"{project.directory} requires Python {allowed}, which rules out {tried}. "
            "Change requires-python, or the `python` setting or .python-version."
        )
    return found


def _version_file(project: Project) -> tuple[str | None, SpecifierSet]:
    """Returns the version that .python-version names, or else the range that it allows."""
    path = project.directory / ".python-version"
    lines = read_text(path).splitlines() if path.is_file() else []
    request = next(filter(None, (line.partition("#")[0].strip() for line in lines)), "")
    version = re.sub(r"^(?:c?python|cp)[-@]?|-linux.*", "", request.lower())
    version = re.sub(r"^3(\d+t?)$", r"3.\1", version.replace("+freethreaded", "t"))
    if re.fullmatch(PYTHON_PATTERN, version):
        return version, SpecifierSet()
    try:
        return None, SpecifierSet("" if version in ("3", "any", "default") else version)
    except InvalidSpecifier:
        raise Gen2nixError(
            f"{path} asks for {request!r}, and gen2nix has only CPython, as 3.12 or 3.14t. "
            'Set python = "3.12", or the like, in [tool.gen2nix].'
        ) from None
