"""Reads [tool.gen2nix] of pyproject.toml."""

import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from gen2nix import data
from gen2nix.model.base import Table
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.settings import DataFile, Environment, Image, Model, PackageSettings
from gen2nix.model.text import suggestion
from gen2nix.tools.textfiles import is_utf8, read_toml

# These names would collide with the other entries of nix/generated.
_RESERVED_NAMES = {"lib"}
_SUBTABLES: dict[str, type[Table]] = {
    "data": DataFile,
    "image": Image,
    "models": Model,
    "packages": PackageSettings,
}
_EXAMPLES = {
    "data": '{ url = "https://files.example/city.mmdb" }',
    "models": '{ revision = "main" }',
}


def load(root: Path) -> dict[str, Environment]:
    """Returns every environment of a project, with the shared keys filled in."""
    if not is_utf8(root):
        raise Gen2nixError(
            f"the name of {bytes(root)!r} is not UTF-8, which uv and Nix need. Rename it."
        )
    path = root / "pyproject.toml"
    if not path.is_file():
        raise Gen2nixError(
            f"{root} has no pyproject.toml. Name a uv project with --project, or start "
            "one with `gen2nix init`."
        )
    tool = _table(read_toml(path).get("tool", {}), "tool")
    shared = dict(_table(tool.get("gen2nix", {}), "tool.gen2nix"))
    tables = _table(shared.pop("envs", {}), "tool.gen2nix.envs")
    default = _validate(shared, "tool.gen2nix")
    environments = {}
    for name, table in sorted(tables.items()):
        where = f"tool.gen2nix.envs.{name}"
        check_name(name)
        environments[name] = _validate(_merge(shared, _table(table, where)), where)
    return environments or {"default": default}


def check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*", name, re.ASCII) or name in _RESERVED_NAMES:
        raise Gen2nixError(
            f"{name!r} cannot name an environment. In tool.gen2nix.envs, use letters, "
            'digits, "-" and "_", and not "lib".'
        )


def choose(environments: dict[str, Environment], name: str | None) -> dict[str, Environment]:
    if name is None:
        return environments
    if name not in environments:
        raise Gen2nixError(
            f"there is no environment {name!r}. Give --env one of: {', '.join(environments)}."
        )
    return {name: environments[name]}


def first(environments: dict[str, Environment], name: str | None) -> tuple[str, Environment]:
    """Returns the named environment, or else the one that `nix build` takes."""
    chosen = choose(environments, name)
    name = "default" if "default" in chosen else next(iter(chosen))
    return name, chosen[name]


def _table(value: object, where: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise Gen2nixError(f"pyproject.toml: {where} must be a table. Write it as [{where}].")
    return value


def _merge(shared: dict[str, Any], specific: dict[str, Any]) -> dict[str, Any]:
    merged = shared | specific
    for key in shared.keys() & specific.keys():
        if isinstance(shared[key], dict) and isinstance(specific[key], dict):
            merged[key] = _merge(shared[key], specific[key])
    return merged


def _validate(table: dict[str, Any], where: str) -> Environment:
    try:
        settings = Environment.model_validate(table)
    except ValidationError as error:
        lines = []
        for problem in error.errors():
            path = [str(part) for part in problem["loc"] if part != "[key]"]
            if problem["type"] == "extra_forbidden":
                message = _explain_unknown_key(path)
            elif problem["type"] == "string_type":
                message = "should be text: put it in quotes."
            elif problem["type"] == "model_type" and path[0] in _EXAMPLES:
                message = f"should be a table, such as {_EXAMPLES[path[0]]}."
            else:
                message = problem["msg"].removeprefix("Value error, ").splitlines()[0] + "."
            lines.append(f"pyproject.toml: {'.'.join([where, *path])}: {message}")
        raise Gen2nixError("\n".join(lines)) from error
    _refuse_overruled_variables(settings, where)
    return settings


def _refuse_overruled_variables(settings: Environment, where: str) -> None:
    setters = dict.fromkeys(settings.data, "data")
    if settings.models:
        setters |= dict.fromkeys(["HF_HUB_CACHE", *data.models().other_caches], "models")
    for variable in sorted(setters.keys() & settings.variables.keys()):
        raise Gen2nixError(
            f"pyproject.toml: {where}.variables.{variable}: the `{setters[variable]}` setting "
            "decides this variable. Remove one of the two."
        )


def _explain_unknown_key(path: list[str]) -> str:
    model = _SUBTABLES.get(path[0], Environment) if len(path) > 1 else Environment
    keys = [name.replace("_", "-") for name in model.model_fields]
    hint = suggestion(path[-1], [*keys, "envs"]) or f" The keys are {', '.join(keys)}."
    return f"unknown key.{hint}"
