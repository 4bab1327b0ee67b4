"""Finds uv's own settings, and checks the shape of those that gen2nix reads."""

import os
from pathlib import Path
from typing import Annotated, Any

from packaging.requirements import Requirement
from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from gen2nix.errors import Gen2nixError
from gen2nix.textfiles import read_toml

_RequirementText = Annotated[str, AfterValidator(lambda text: str(Requirement(text)))]
_Values = dict[str, str | list[str]]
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


class _Workspace(_Table):
    members: list[str] = []
    exclude: list[str] = []


class _Settings(_Table):
    index: list[_Index] = []
    workspace: _Workspace | None = None
    cache_keys: list[str | dict[str, Any]] = []
    config_settings: _Values = {}
    config_settings_package: dict[str, _Values] = {}
    extra_build_variables: dict[str, dict[str, str]] = {}
    extra_build_dependencies: dict[str, list[str | _Requirement]] = {}
    build_constraint_dependencies: list[str | _Requirement] = []
    no_binary_package: list[str] = []
    no_build_isolation_package: list[str] = []
    exclude_dependencies: list[Any] = []


def candidates(project: Path) -> list[Path]:
    """Returns every file that uv might take settings from for this project."""
    home = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    folders = (project, *project.parents)
    files = [folder / name for folder in folders for name in ("uv.toml", "pyproject.toml")]
    files += [Path(path) for path in [os.environ.get("UV_CONFIG_FILE")] if path]
    return [*files, home / "uv/uv.toml", Path("/etc/uv/uv.toml")]


def nearest_file(project: Path) -> Path | None:
    """Returns the project's uv.toml, or a parent's if nothing nearer has settings."""
    for folder in (project, *project.parents):
        if (folder / "uv.toml").is_file():
            return folder / "uv.toml"
        if (folder / "pyproject.toml").is_file() and read(folder / "pyproject.toml"):
            break
    return None


def read(path: Path) -> dict[str, Any]:
    settings: Any = read_toml(path)
    prefix = ""
    if path.name == "pyproject.toml":
        tools, prefix = settings.get("tool", {}), "tool.uv."
        settings = tools.get("uv", {}) if isinstance(tools, dict) else tools
    if not isinstance(settings, dict):
        raise Gen2nixError(f"{path}: tool.uv must be a table. Write it as [tool.uv].")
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
