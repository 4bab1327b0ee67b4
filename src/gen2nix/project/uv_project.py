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
from gen2nix.model import credentials
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.packages import NEWEST_PATCH
from gen2nix.model.text import PYTHON_PATTERN, numbers
from gen2nix.runtime import uv_variables
from gen2nix.tools import uv, uv_settings
from gen2nix.tools.textfiles import parse_toml, read_text, read_toml, text_of

LOCK_VERSION = 1
_LAST_MINOR = 50  # No search for a Python that a range allows goes further.
HOW_TO_MOVE = (
    "Move the project to uv first: give pyproject.toml a [project] table with `name` and "
    "`version`, and add the dependencies with `uv add`. For Poetry and Pipenv, "
    "`uvx migrate-to-uv` does that."
)

# The values of these settings would stand in the plan and in the store.
WRITTEN_DOWN = ("extra-build-variables", "config-settings", "config-settings-package")
# These settings change how sources are built, and not the lock.
_FOR_BUILDS = (
    "extra-build-dependencies",
    "no-binary",
    "no-binary-package",
    "no-build-isolation",
    "no-build-isolation-package",
)
_KEYS_WITH_URLS = (
    *("build-system.requires", "dependency-groups", "project.dependencies"),
    *("project.optional-dependencies", "tool.pdm.source", "tool.poetry.source", "tool.uv"),
)
_OPPOSITE_FLAGS = {"no-binary": "no-build", "no-build": "no-binary"}

# `update` reads a lock before uv does and after, and vLLM's takes 0.1 s to parse.
_parse_lock = lru_cache(maxsize=1)(parse_toml)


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
        shared = uv_settings.combined(uv_settings.nearest(self.directory, self._everyone_has))
        in_effect = uv_settings.combined(uv_settings.in_effect(self.directory))
        usable = {key: value for key, value in in_effect.items() if key not in WRITTEN_DOWN}
        return usable | {key: shared[key] for key in WRITTEN_DOWN if key in shared}

    def private_settings(self) -> Iterator[tuple[Path, list[str], list[str]]]:
        """Yields each file that others lack, the keys that builds lack, and those that they get."""
        for file in uv_settings.in_effect(self.directory):
            if not self._everyone_has(file):
                keys = uv_settings.read(file).keys()
                yield file, sorted(keys & WRITTEN_DOWN), sorted(keys & _FOR_BUILDS)

    def _everyone_has(self, file: Path) -> bool:
        return file == self.directory / "pyproject.toml" or self._is_shared(file)

    def member_patterns(self, key: str = "members") -> list[str]:
        patterns = self.uv_table.get("workspace", {}).get(key, [])
        return [os.path.join(glob.escape(str(self.directory)), pattern) for pattern in patterns]

    def member_directories(self) -> list[Path]:
        """Returns the members that the workspace has now, which the lock may not know yet."""
        directories = sorted(self._matches("members") - self._matches("exclude"))
        return [Path(path) for path in directories if Path(path, "pyproject.toml").is_file()]

    def _matches(self, key: str) -> set[str]:
        paths = set[str]()
        for pattern in self.member_patterns(key):
            paths.update(map(os.path.normpath, glob.glob(pattern, recursive=True)))
        return paths

    def check(self) -> None:
        """Refuses settings of the wrong shape, and a member of a workspace in place of its root."""
        pyproject_of(self.directory, str(self.directory))
        is_root = "workspace" in self.uv_table
        if "project" not in self.pyproject and not is_root:
            self._check_has_only_groups()
        above = project_above(self.directory)
        if above and not is_root and self.directory in Project(above).member_directories():
            raise Gen2nixError(
                f"{self.directory} is a member of the workspace at {above}, which has the lock. "
                "Run `gen2nix init` there; its `members` setting picks this one."
            )

    def _check_has_only_groups(self) -> None:
        """uv locks nothing else of such a file, so the environment would silently be empty."""
        tools = self.pyproject.get("tool", {})
        manifest = other_manifest(self.directory)
        if manifest is None and "poetry" in tools:
            manifest = "[tool.poetry]"
        has_groups = "dependency-groups" in self.pyproject or "dev-dependencies" in self.uv_table
        if manifest or "build-system" in self.pyproject or not has_groups:
            unread = f", and does not read {manifest}" if manifest else ""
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
        if not file.is_file():
            return []
        patterns = []
        for key in uv_settings.read(file).get("cache-keys", []):
            pattern = key if isinstance(key, str) else key.get("file")
            if pattern:
                patterns.append(pattern)
        return patterns

    def uv_setting_for(self, key: str, package: str) -> Any:
        """Returns the package's entry in one of uv's per-package tables."""
        for name, value in self.uv_settings.get(key, {}).items():
            if canonicalize_name(name) == package:
                return value
        return None

    def uv_flag_for(self, key: str, package: str) -> bool:
        """Reads one of uv's pairs of settings, such as `no-binary` and `no-binary-package`."""
        if not self._flag_is_on_for_all(key):
            return self._flag_lists(key, package)
        # The opposite flag exempts a package by naming it.
        opposite = _OPPOSITE_FLAGS.get(key)
        if opposite is None or self._flag_is_on_for_all(opposite):
            return True
        return not self._flag_lists(opposite, package)

    def _flag_is_on_for_all(self, key: str) -> bool:
        return uv_variables.is_on(_variable_for(key)) or bool(self.uv_settings.get(key))

    def _flag_lists(self, key: str, package: str) -> bool:
        names = os.environ.get(f"{_variable_for(key)}_PACKAGE", "").split()
        names += self.uv_settings.get(f"{key}-package", [])
        return any(canonicalize_name(name) == package for name in names)

    @cached_property
    def lock(self) -> dict[str, Any]:
        return read_lock(self.lock_path)

    @cached_property
    def members(self) -> dict[str, dict[str, Any]]:
        """Returns the lock's entries for the root and the members of its workspace."""
        listed = self.lock.get("manifest", {}).get("members")
        members = {}
        for entry in self.lock.get("package", []):
            path = local_path(entry)
            is_member = entry["name"] in listed if listed else path == "."
            if is_member and path is not None:
                members[entry["name"]] = entry
        return members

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
            names = edges.setdefault(entry["name"], set())
            for dependencies in (entry.get("dependencies", []), *extras):
                names.update(dependency["name"] for dependency in dependencies)
        return edges

    def other_indexes(self) -> dict[tuple[str, str], str]:
        """Returns the index of each package, by name and version, that is not from uv's default."""
        indexes = {}
        for entry in self.lock.get("package", []):
            index = entry["source"].get("registry")
            if index and index.rstrip("/") != uv.default_index():
                indexes[entry["name"], entry["version"]] = index
        return indexes


def _variable_for(key: str) -> str:
    return "UV_" + key.upper().replace("-", "_")


def project_above(directory: Path) -> Path | None:
    """Returns the nearest directory above this one that has a pyproject.toml."""
    for parent in directory.parents:
        if (parent / "pyproject.toml").is_file():
            return parent
    return None


def other_manifest(directory: Path) -> str | None:
    """Returns a file in which another tool keeps the project's dependencies."""
    for name in ("setup.py", "Pipfile"):
        if (directory / name).is_file():
            return name
    return "setup.cfg" if "install_requires" in text_of(directory / "setup.cfg") else None


def local_path(entry: dict[str, Any]) -> str | None:
    """Returns the directory of a package of the lock, if it is a local one."""
    source = entry.get("source", {})
    for kind in ("editable", "virtual", "directory"):
        if kind in source:
            return str(source[kind])
    return None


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


def allowed_pythons(
    project: Project,
    wanted: str | None,
    newest: Callable[[], str] = str,
    *,
    is_locked: bool = True,
) -> list[str]:
    """Returns the wanted Python, or else all that the project allows, newest first.

    `newest` is asked how far a range may go beyond the usual Python. Until uv has locked, the lock
    may hold another range than pyproject.toml.
    """
    required = _requires_python(project, is_locked)
    limits = SpecifierSet()
    if not wanted:
        wanted, limits = _read_version_file(project)
    suffix = ""
    if wanted and wanted.endswith("t"):
        suffix = "t"
        wanted = wanted.removesuffix("t")
        _check_free_threaded(wanted)

    allowed = required & limits
    oldest = data.system().oldest_python
    if wanted and numbers(wanted) < numbers(oldest):
        raise Gen2nixError(
            f"gen2nix builds with Python {oldest} and later, not {wanted}. "
            "Change the `python` setting or .python-version."
        )
    versions = []
    for candidate in [wanted] if wanted else _series(allowed, newest):
        if version := _newest_allowed(candidate, allowed):
            versions.append(version + suffix)
    if versions:
        return versions

    if limits:
        tried = str(limits)
    elif wanted:
        tried = wanted
    else:
        tried = f"{oldest} and later"
    raise Gen2nixError(
        f"{project.directory} requires Python {required}, which rules out Python {tried}. "
        "Change requires-python, or the `python` setting or .python-version."
    )


def _series(allowed: SpecifierSet, newest: Callable[[], str]) -> list[str]:
    """Returns the series to choose from, newest first."""
    oldest = numbers(data.system().oldest_python)[1]
    last = numbers(data.system().usual_python)[1]
    if _newest_allowed(f"3.{last + 1}", allowed):
        last = max(last, numbers(newest() or "3.0")[1])
    series = [f"3.{minor}" for minor in range(last, oldest - 1, -1)]
    if any(_newest_allowed(version, allowed) for version in series):
        return series
    # The range starts later, and the provider will say whether it has that Python.
    for minor in range(last + 1, _LAST_MINOR):
        if _newest_allowed(f"3.{minor}", allowed):
            return [f"3.{minor}"]
    return []


def _requires_python(project: Project, is_locked: bool) -> SpecifierSet:
    if is_locked and project.lock_path.is_file():
        tables = [project.lock]
    else:
        directories = (project.directory, *project.member_directories())
        tables = [pyproject_of(path, str(path)).get("project", {}) for path in directories]
    try:
        return SpecifierSet(",".join(str(table.get("requires-python", "")) for table in tables))
    except InvalidSpecifier as error:
        raise Gen2nixError(f"requires-python of {project.directory}: {error}. Fix it.") from error


def _check_free_threaded(version: str) -> None:
    first = data.system().oldest_free_threaded
    if numbers(version) < numbers(first):
        raise Gen2nixError(
            f"there is no free-threaded Python {version}; the first is {first}. "
            "Change the `python` setting or .python-version."
        )


def _newest_allowed(version: str, allowed: SpecifierSet) -> str | None:
    """Narrows a series such as 3.12 to one patch, if its newest patches are not allowed."""
    names_a_patch = version.count(".") > 1
    if names_a_patch:
        return version if version in allowed else None
    for patch in range(NEWEST_PATCH, -1, -1):
        if f"{version}.{patch}" in allowed:
            return version if patch == NEWEST_PATCH else f"{version}.{patch}"
    return None


def _read_version_file(project: Project) -> tuple[str | None, SpecifierSet]:
    """Returns the version that .python-version names, or else the range that it allows."""
    path = project.directory / ".python-version"
    lines = read_text(path).splitlines() if path.is_file() else []
    request = ""
    for line in lines:
        request = line.partition("#")[0].strip()
        if request:
            break
    version = re.sub(r"^(?:c?python|cp)[-@]?|-(?:linux|macos).*", "", request.lower())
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


def has_credentials(path: Path) -> bool:
    """Tells whether a pyproject.toml or a requirements file has a URL with credentials."""
    if path.suffix != ".toml":
        return credentials.are_in(re.sub(r"(?m)(^|\s)#.*", "", text_of(path)))
    document = read_toml(path) if path.is_file() else {}
    for key in _KEYS_WITH_URLS:
        value: object = document
        for name in key.split("."):
            value = value.get(name) if isinstance(value, dict) else None
        if credentials.are_in(value):
            return True
    return False
