"""[tool.gen2nix] of pyproject.toml."""

import difflib
import re
from pathlib import Path
from typing import Annotated, Any, Literal

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from pydantic import AfterValidator, Field, StrictBool, StrictInt, ValidationError

from gen2nix.errors import Gen2nixError
from gen2nix.model import Table
from gen2nix.textfiles import is_utf8, read_toml

Platform = Literal["x86_64-linux", "aarch64-linux"]
GPU_PATTERN = r"sm_\d{2,3}[af]?"

# These would collide with the other entries of nix/generated.
_RESERVED_NAMES = {"lib"}


def _like(pattern: str, example: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"{text!r} should look like {example}")
        return text

    return AfterValidator(check)


def _requirement(text: str) -> str:
    Requirement(text)
    return text


Soname = Annotated[str, _like(r"[\w.+-]+\.so[\w.+-]*", '"libpq.so.5"')]
Name = Annotated[str, _like(r"[A-Za-z0-9][\w.-]*", "a name of letters, digits and dashes")]
Variable = Annotated[str, _like(r"[A-Za-z_]\w*", '"CFLAGS"')]


class PackageSettings(Table):
    system_libraries: list[Soname] = Field(default_factory=list)
    build_requires: list[Annotated[str, AfterValidator(_requirement)]] = Field(default_factory=list)
    env: dict[Variable, str] = Field(default_factory=dict)
    ignore_missing: list[str] = Field(default_factory=list)
    optional: list[str] = Field(default_factory=list)
    sources: list[str] = Field(default_factory=list)
    priority: StrictInt = 0


class Environment(Table):
    project: str = "."
    system: Literal["pinned", "nixpkgs"] = "pinned"
    python: Annotated[str, _like(r"3\.\d+(\.\d+)?", '"3.12"')] | None = None
    platforms: list[Platform] = Field(default=["x86_64-linux"], min_length=1)
    glibc: Annotated[str, _like(r"2\.\d+", '"2.34"')] | None = None
    system_packages: dict[Soname, Annotated[str, _like(r"\w[\w.+*<>=!,-]*", '"libpq"')]] = Field(
        default_factory=dict
    )
    extras: list[Name] = Field(default_factory=list)
    groups: list[Name] = Field(default_factory=list)
    members: list[Name] = Field(default_factory=list)
    jit: StrictBool | None = None
    imports: list[Annotated[str, _like(r"\w+(\.\w+)*", '"vllm" or "torch.nn"')]] = Field(
        default_factory=list
    )
    gpus: list[Annotated[str, _like(GPU_PATTERN, '"sm_90"')]] = Field(default_factory=list)
    libraries: dict[str, Literal["auto", "system", "wheel"]] = Field(default_factory=dict)
    packages: dict[Annotated[str, AfterValidator(canonicalize_name)], PackageSettings] = Field(
        default_factory=dict
    )


def load(root: Path) -> dict[str, Environment]:
    """Every environment of a project, with the shared keys filled in."""
    if not is_utf8(root):
        raise Gen2nixError(
            f"the name of {bytes(root)!r} is not UTF-8, which uv and Nix need. Rename it."
        )
    path = root / "pyproject.toml"
    if not path.is_file():
        raise Gen2nixError(f"{root} has no pyproject.toml. Name a uv project with --project.")
    tool = _table(read_toml(path).get("tool", {}), "tool")
    shared = dict(_table(tool.get("gen2nix", {}), "tool.gen2nix"))
    tables = _table(shared.pop("envs", {}), "tool.gen2nix.envs")
    default = _validate(shared, "tool.gen2nix")
    environments = {}
    for name, table in sorted(tables.items()):
        where = f"tool.gen2nix.envs.{name}"
        if not re.fullmatch(r"[A-Za-z0-9][\w-]*", name, re.ASCII) or name in _RESERVED_NAMES:
            raise Gen2nixError(
                f"{name!r} cannot name an environment. In tool.gen2nix.envs, use letters, "
                'digits, "-" and "_", and not "lib".'
            )
        environments[name] = _validate(_merge(shared, _table(table, where)), where)
    return environments or {"default": default}


def choose(environments: dict[str, Environment], name: str | None) -> dict[str, Environment]:
    if name is None:
        return environments
    if name not in environments:
        raise Gen2nixError(
            f"there is no environment {name!r}. Give --env one of: {', '.join(environments)}."
        )
    return {name: environments[name]}


def first(environments: dict[str, Environment], name: str | None) -> tuple[str, Environment]:
    """For a command that reports on one: the named one, else the one that `nix build` takes."""
    chosen = choose(environments, name)
    name = "default" if "default" in chosen else next(iter(chosen))
    return name, chosen[name]


def suggestion(word: str, known: list[str]) -> str:
    close = difflib.get_close_matches(word, known, n=1, cutoff=0.5)
    return f" Did you mean {close[0]!r}?" if close else ""


def _table(value: object, where: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise Gen2nixError(f"pyproject.toml: {where} must be a table. Write it as [{where}].")
    return value


def _merge(shared: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    merged = shared | own
    for key in shared.keys() & own.keys():
        if isinstance(shared[key], dict) and isinstance(own[key], dict):
            merged[key] = _merge(shared[key], own[key])
    return merged


def _validate(table: dict[str, Any], where: str) -> Environment:
    try:
        return Environment.model_validate(table)
    except ValidationError as error:
        lines = []
        for problem in error.errors():
            path = [str(part) for part in problem["loc"] if part != "[key]"]
            message = problem["msg"].removeprefix("Value error, ").splitlines()[0] + "."
            if problem["type"] == "extra_forbidden":
                model = PackageSettings if len(path) > 1 else Environment
                known = [name.replace("_", "-") for name in model.model_fields]
                hint = suggestion(path[-1], [*known, "envs"])
                message = "unknown key." + (hint or f" The keys are {', '.join(known)}.")
            elif problem["type"] == "string_type":
                message = "should be text: put it in quotes."
            lines.append(f"pyproject.toml: {'.'.join([where, *path])}: {message}")
        raise Gen2nixError("\n".join(lines)) from error
