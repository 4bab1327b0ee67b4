"""Finds and combines uv's own settings by its rules, and checks the shape of those that we read.

uv cannot be asked: `--show-settings` prints a dump that changes between versions and hides
passwords, and `update --check` must work without uv.
"""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

from packaging.requirements import Requirement
from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from gen2nix.model.errors import Gen2nixError
from gen2nix.runtime import uv_variables
from gen2nix.tools.textfiles import read_toml

INDEX_KEYS = ("index", "index-url", "extra-index-url", "find-links")

_FILE_NAMES = ("uv.toml", "pyproject.toml")
_RequirementText = Annotated[str, AfterValidator(lambda text: str(Requirement(text)))]
_ConfigSettings = dict[str, str | list[str]]
_EXAMPLES = {
    "index": 'a [[tool.uv.index]] table, in double brackets, with url = "..."',
    "extra-build-variables": '{ package = { NAME = "value" } }',
    "extra-build-dependencies": '{ package = ["requirement"] }',
    "config-settings-package": '{ package = { key = "value" } }',
    "config-settings": '{ key = "value" }',
}


class _Table(BaseModel):
    model_config = ConfigDict(defer_build=True, alias_generator=lambda name: name.replace("_", "-"))


class _Index(_Table):
    url: str
    name: str = ""


class _Requirement(_Table):
    requirement: _RequirementText
    hashes: list[str] = []


class _Workspace(_Table):
    members: list[str] = []
    exclude: list[str] = []


class _Settings(_Table):
    index: list[_Index] = []
    index_url: str = ""
    extra_index_url: list[str] = []
    find_links: list[str] = []
    allow_insecure_host: list[str] = []
    http_proxy: str = ""
    https_proxy: str = ""
    no_proxy: list[str] = []
    sources: dict[str, dict[str, Any] | list[dict[str, Any]]] = {}
    workspace: _Workspace | None = None
    cache_keys: list[str | dict[str, Any]] = []
    config_settings: _ConfigSettings = {}
    config_settings_package: dict[str, _ConfigSettings] = {}
    extra_build_variables: dict[str, dict[str, str]] = {}
    extra_build_dependencies: dict[str, list[str | _Requirement]] = {}
    build_constraint_dependencies: list[str | _Requirement] = []
    no_binary_package: list[str] = []
    no_build_package: list[str] = []
    no_sources_package: list[str] = []
    no_build_isolation_package: list[str] = []
    exclude_dependencies: list[Any] = []


def _user_file() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "uv/uv.toml")


def _system_files() -> list[Path]:
    """Returns the places where the system's file may be. uv takes the first that exists."""
    directories = (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":")
    return [Path(directory, "uv/uv.toml") for directory in (*directories, "/etc") if directory]


def _project_files(project: Path) -> list[Path]:
    files = []
    for directory in (project, *project.parents):
        files += [directory / name for name in _FILE_NAMES]
    return files


def candidates(project: Path) -> list[Path]:
    """Returns every file that uv might take settings from for this project."""
    files = _project_files(project)
    if named := os.environ.get("UV_CONFIG_FILE"):
        files.append(project / named)
    return [*files, _user_file(), *_system_files()]


def nearest(project: Path, is_seen: Callable[[Path], bool] = lambda _: True) -> list[Path]:
    """Returns the one file that uv takes, if any. A uv.toml masks the pyproject.toml beside it."""
    for file in _project_files(project):
        if file.is_file() and is_seen(file) and _has_settings(file):
            return [file]
    return []


def _has_settings(file: Path) -> bool:
    if file.name == "uv.toml":
        return True
    tools = read_toml(file).get("tool", {})
    return not isinstance(tools, dict) or "uv" in tools


def in_effect(project: Path) -> list[Path]:
    """Returns the files that uv takes its settings from, the strongest first."""
    if named := os.environ.get("UV_CONFIG_FILE"):
        return [project / named]
    if uv_variables.is_on("UV_NO_CONFIG"):
        return []
    files = nearest(project)
    if os.path.isfile(_user_file()):
        files.append(_user_file())
    if not uv_variables.is_on("UV_NO_SYSTEM_CONFIG"):
        present = [file for file in _system_files() if os.path.isfile(file)]
        files += present[:1]
    return files


def combined(files: Iterable[Path]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for file in files:
        settings = merged(settings, with_absolute_indexes(read(file), file.parent))
    return settings


def merged(
    first: dict[str, Any], second: dict[str, Any], *, as_list: bool = False
) -> dict[str, Any]:
    """Joins lists and tables. Of other values the first wins, but config settings keep both."""
    result = second | first
    for key in first.keys() & second.keys():
        stronger = first[key]
        weaker = second[key]
        if isinstance(stronger, dict) and isinstance(weaker, dict):
            keeps_both = as_list or key.startswith("config-settings")
            result[key] = merged(stronger, weaker, as_list=keeps_both)
        elif as_list or (isinstance(stronger, list) and isinstance(weaker, list)):
            result[key] = listed(stronger) + listed(weaker)
    return result


def listed(value: Any) -> list[Any]:
    """Many of uv's settings take one value in place of a list."""
    return value if isinstance(value, list) else [value]


def with_absolute_indexes(settings: dict[str, Any], directory: Path) -> dict[str, Any]:
    """Returns settings that mean the same in another directory."""

    def absolute(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(absolute, value))
        if isinstance(value, dict):
            return value | {"url": absolute(value["url"])}
        return value if re.match(r"\w+:|\$", value) else str(directory / value)

    return settings | {key: absolute(settings[key]) for key in INDEX_KEYS if key in settings}


def read(path: Path) -> dict[str, Any]:
    settings: Any = read_toml(path)
    prefix = ""
    if path.name == "pyproject.toml":
        prefix = "tool.uv."
        tools = settings.get("tool", {})
        settings = tools.get("uv", {}) if isinstance(tools, dict) else tools
    if not isinstance(settings, dict):
        raise Gen2nixError(f"{path}: tool.uv must be a table. Write it as [tool.uv].")
    return checked(settings, path, prefix)


def checked(settings: dict[str, Any], path: Path, prefix: str) -> dict[str, Any]:
    try:
        _Settings.model_validate(settings)
    except ValidationError as error:
        problem = error.errors()[0]
        key = str(problem["loc"][0])
        remedy = f"Write it as {_EXAMPLES[key]}." if key in _EXAMPLES else "Fix that."
        raise Gen2nixError(
            f"{path}: {prefix}{key} has a form that uv does not take ({problem['msg']}). {remedy}"
        ) from error
    return settings
