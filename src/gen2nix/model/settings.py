"""The shape of [tool.gen2nix]."""

import re
from typing import Annotated, Literal

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from pydantic import AfterValidator, Field, StrictBool, StrictInt

from gen2nix.model.base import Table

Platform = Literal["x86_64-linux", "aarch64-linux"]
GPU_PATTERN = r"sm_\d{2,3}[af]?"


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


class Rules(PackageSettings):
    """All that is known of a package beyond its files: our table, and the user's settings."""

    reason: str = ""
    jit: bool = False
    driver: bool = False
    match_runtime: bool = False
    build_with: list[str] = Field(default_factory=list)
    loads: list[str] = Field(default_factory=list)
    variables: dict[str, str] = Field(default_factory=dict)
    caches: dict[str, str] = Field(default_factory=dict)
    driver_folders: dict[str, str] = Field(default_factory=dict)
    writable: dict[str, str] = Field(default_factory=dict)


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
