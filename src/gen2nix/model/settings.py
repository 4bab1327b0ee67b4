"""The shape of [tool.gen2nix]."""

import posixpath
import re
import shlex
from typing import Annotated, Literal

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, StrictInt

from gen2nix.model.base import Table

Platform = Literal["x86_64-linux", "aarch64-linux"]
PYTHON_PATTERN = r"3\.\d+(\.\d+)?t?"
GPU_PATTERN = r"sm_\d{2,3}[af]?"
# These are read-only in bash, or bash gives them a value of its own.
_OF_BASH = {
    *("BASHOPTS", "BASHPID", "BASH_VERSINFO", "BASH_VERSION", "EUID", "GROUPS", "IFS", "LINENO"),
    *("OPTIND", "PIPESTATUS", "PPID", "PWD", "RANDOM", "SECONDS", "SHELLOPTS", "SHLVL", "UID"),
}


def _like(pattern: str, example: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"{text!r} should look like {example}")
        return text

    return AfterValidator(check)


def _requirement(text: str) -> str:
    Requirement(text)
    return text


def _inside(glob: str) -> str:
    normal = posixpath.normpath(glob)
    if normal.split("/")[0] in ("", ".."):
        raise ValueError(f"{glob!r} should lie inside the project's directory")
    return "**" if normal == "." else normal


def _not_of_bash(name: str) -> str:
    if name in _OF_BASH:
        raise ValueError(f"bash sets {name} itself, so no shell or check would get this value")
    return name


def _words(command: object) -> object:
    return shlex.split(command) if isinstance(command, str) else command


Soname = Annotated[str, _like(r"[\w.+-]+\.so[\w.+-]*", '"libpq.so.5"')]
Name = Annotated[str, _like(r"[A-Za-z0-9][\w.-]*", "a name of letters, digits and dashes")]
SystemPackageName = Annotated[str, _like(r"\w[\w.+*<>=!,-]*", '"libpq"')]
Variable = Annotated[str, _like(r"[A-Za-z_]\w*", '"CFLAGS"')]
Text = Annotated[str, _like(r"[^\0]*", "text without a NUL")]
CheckName = Annotated[str, _like(r"[A-Za-z0-9][\w-]*", '"tests" or "type-check"')]


class PackageSettings(Table):
    system_libraries: list[Soname] = []
    build_requires: list[Annotated[str, AfterValidator(_requirement)]] = []
    build_inputs: list[SystemPackageName] = []
    programs: list[SystemPackageName] = []
    without: list[str] = []
    trial: StrictBool = True
    env: dict[Variable, str] = {}
    ignore_missing: list[str] = []
    optional: list[str] = []
    untouched: list[str] = []
    writable_copy: StrictBool = False
    sources: list[str] = []
    priority: StrictInt = 0


class Rules(PackageSettings):
    """All that is known of a package beyond its files: our table, and the user's settings."""

    reason: str = ""
    versions: str = ""
    jit: bool = False
    driver: bool = False
    typelibs: bool = False
    precompile_with: list[str] | None = None
    match_runtime: bool = False
    build_with: list[str] = []
    loads: list[str] = []
    variables: dict[str, str] = {}
    caches: dict[str, str] = {}
    driver_directories: dict[str, str] = {}
    writable: dict[str, str] = {}


class Image(Table):
    files: list[Annotated[Text, AfterValidator(_inside)]] | None = None


class Environment(Table):
    project: str = "."
    system: Literal["pinned", "nixpkgs"] = "pinned"
    python: Annotated[str, _like(PYTHON_PATTERN, '"3.12" or "3.14t"')] | None = None
    platforms: list[Platform] = Field(default=["x86_64-linux"], min_length=1)
    glibc: Annotated[str, _like(r"2\.\d+", '"2.34"')] | None = None
    system_packages: dict[Soname, SystemPackageName] = {}
    system_libraries: list[Soname] = []
    programs: list[SystemPackageName] = []
    shell_programs: list[SystemPackageName] = []
    variables: dict[Annotated[Variable, AfterValidator(_not_of_bash)], Text] = {}
    image: Image = Image()
    checks: dict[CheckName, Annotated[str, _like(r"\s*[^\s\0][^\0]*", '"pytest -q"')]] = {}
    command: Annotated[list[Text], BeforeValidator(_words)] = []
    extras: list[Name] = []
    groups: list[Name] = []
    members: list[Name] = []
    jit: StrictBool | None = None
    imports: list[Annotated[str, _like(r"\w+(\.\w+)*", '"vllm" or "torch.nn"')]] = []
    gpus: list[Annotated[str, _like(GPU_PATTERN, '"sm_90"')]] = []
    precompile: list[Annotated[str, _like(r"\w[\w.-]*", '"sampling"')]] = []
    prune_gpus: StrictBool = False
    libraries: dict[str, Literal["auto", "system", "wheel"]] = {}
    packages: dict[Annotated[str, AfterValidator(canonicalize_name)], PackageSettings] = {}
