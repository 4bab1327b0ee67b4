"""The shape of [tool.gen2nix]."""

import posixpath
import re
import shlex
from typing import Annotated, Literal
from urllib.parse import urlsplit

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, StrictInt

from gen2nix.model import credentials
from gen2nix.model.assets import PlainPath
from gen2nix.model.base import Table
from gen2nix.model.constants import MAC, Platform, ProviderName
from gen2nix.model.text import GLIBC_PATTERN, GPU_PATTERN, MACOS_PATTERN, PYTHON_PATTERN, matching

# Variables that are read-only in bash, or to which bash gives a value of its own.
_BASH_VARIABLES = {
    *("BASHOPTS", "BASHPID", "BASH_VERSINFO", "BASH_VERSION", "EUID", "GROUPS", "IFS", "LINENO"),
    *("OPTIND", "PIPESTATUS", "PPID", "PWD", "RANDOM", "SECONDS", "SHELLOPTS", "SHLVL", "UID"),
}


def _check_requirement(text: str) -> str:
    Requirement(text)
    return text


def _glob_inside_project(glob: str) -> str:
    normal = posixpath.normpath(glob)
    if normal.split("/")[0] in ("", ".."):
        raise ValueError(f"{glob!r} should lie inside the project's directory")
    return "**" if normal == "." else normal


def _refuse_bash_variable(name: str) -> str:
    if name in _BASH_VARIABLES:
        raise ValueError(f"bash sets {name} itself, so no shell or check would get this value")
    return name


def _check_jit(value: object) -> object:
    if not (isinstance(value, bool) or value == "c"):
        raise ValueError(f'{value!r} should be true, false or "c"')
    return value


def _check_data_url(url: str) -> str:
    matching(r"https?://[^/\s]+(/[^\0-\x1f]*)?", '"https://files.example/city.mmdb"')(url)
    parts = urlsplit(url)
    if "${" not in parts.netloc.rpartition("@")[2]:
        _ = parts.port  # Only reading the port checks it.
    if credentials.are_in(f"https://{parts.netloc}") or credentials.query_looks_secret(url):
        raise ValueError(
            "the URL has credentials, which Nix would copy to its store with this file. Put them "
            "into ~/.netrc, or write ${NAME} for a variable that holds them"
        )
    return url


def _check_port(port: object) -> str:
    match = re.fullmatch(r"([1-9][0-9]*)(/tcp|/udp)?", str(port))
    if not match or int(match[1]) > 65535:
        raise ValueError(f'{port!r} should be a port such as 8000 or "53/udp"')
    return match[1] + (match[2] or "/tcp")


def _split_command(command: object) -> object:
    return shlex.split(command) if isinstance(command, str) else command


Soname = Annotated[str, AfterValidator(matching(r"[\w.+-]+\.so[\w.+-]*", '"libpq.so.5"'))]
Name = Annotated[
    str, AfterValidator(matching(r"[A-Za-z0-9][\w.-]*", "a name of letters, digits and dashes"))
]
SystemPackageName = Annotated[str, AfterValidator(matching(r"\w[\w.+*<>=!,-]*", '"libpq"'))]
Variable = Annotated[str, AfterValidator(matching(r"[A-Za-z_]\w*", '"CFLAGS"'))]
Text = Annotated[str, AfterValidator(matching(r"[^\0]*", "text without a NUL"))]
CheckName = Annotated[
    str, AfterValidator(matching(r"[A-Za-z0-9][\w-]*", '"tests" or "type-check"'))
]
CheckCommand = Annotated[str, AfterValidator(matching(r"\s*[^\s\0][^\0]*", '"pytest -q"'))]
PythonVersion = Annotated[str, AfterValidator(matching(PYTHON_PATTERN, '"3.12" or "3.14t"'))]
GlibcVersion = Annotated[str, AfterValidator(matching(GLIBC_PATTERN, '"2.34"'))]
MacosVersion = Annotated[str, AfterValidator(matching(MACOS_PATTERN, '"14.0"'))]
GpuName = Annotated[str, AfterValidator(matching(GPU_PATTERN, '"sm_90"'))]
ModuleName = Annotated[str, AfterValidator(matching(r"\w+(\.\w+)*", '"vllm" or "torch.nn"'))]
KernelName = Annotated[str, AfterValidator(matching(r"\w[\w.-]*", '"sampling"'))]
DefaultVariable = Annotated[Variable, AfterValidator(_refuse_bash_variable)]
# The Hub's cache joins the parts of a name with "--".
ModelName = Annotated[
    str, AfterValidator(matching(r"(?!.*(--|\.\.))(\w[\w.-]*/)?\w[\w.-]*", '"Organisation/model"'))
]
_IMAGE_PART = r"[a-z0-9]+((\.|__?|-+)[a-z0-9]+)*"
ImageName = Annotated[
    str,
    AfterValidator(
        matching(
            rf"([a-z0-9.-]+:\d+/)?{_IMAGE_PART}(/{_IMAGE_PART})*",
            '"registry.example/team/search", in lower case and without the tag',
        )
    ),
]
ImageTag = Annotated[str, AfterValidator(matching(r"\w[\w.-]{0,127}", '"1.4" or "latest"'))]
Label = Annotated[str, AfterValidator(matching(r"[^\0=]+", '"team" or "com.example.team"'))]


class PackageSettings(Table):
    system_libraries: list[Soname] = []
    build_requires: list[Annotated[str, AfterValidator(_check_requirement)]] = []
    build_inputs: list[SystemPackageName] = []
    programs: list[SystemPackageName] = []
    without: list[str] = []
    trial: StrictBool = True
    env: dict[Variable, str] = {}
    ignore_missing: list[str] = []
    optional: list[str] = []
    untouched: list[str] = []
    may_modify: StrictBool | None = None
    writable_copy: StrictBool = False
    sources: list[str] = []
    priority: StrictInt = 0


class Rules(PackageSettings):
    """All that is known of a package beyond its files: our table, and the user's settings."""

    reason: str = ""
    versions: str = ""
    jit: bool = False
    jit_if_direct: bool = False
    fixes: dict[str, str] = {}
    parts: dict[str, list[str]] = {}
    driver: bool = False
    typelibs: bool = False
    kernel_directories: dict[str, str] = {}
    kernel_wheels: list[str] = []
    downloads: dict[str, str] = {}
    without_jit: dict[str, str] = {}
    match_runtime: bool = False
    build_with: list[str] = []
    requests_on_linux: list[str] = []
    loads: list[str] = []
    variables: dict[str, str] = {}
    caches: dict[str, str] = {}
    warm: dict[str, list[str]] = {}
    driver_directories: dict[str, str] = {}
    writable: dict[str, str] = {}


class Image(Table):
    files: list[Annotated[Text, AfterValidator(_glob_inside_project)]] | None = None
    trim: StrictBool = False
    compression: Literal["gzip", "zstd"] = "gzip"
    name: ImageName | None = None
    tag: ImageTag | None = None
    ports: list[Annotated[str, BeforeValidator(_check_port)]] = []
    labels: dict[Label, Text] = {}


class Model(Table):
    revision: PlainPath = "main"
    include: Annotated[list[Text], Field(min_length=1)] | None = None


class DataFile(Table):
    url: Annotated[str, AfterValidator(_check_data_url)]


class Environment(Table):
    project: str = "."
    system: ProviderName = "pinned"
    python: PythonVersion | None = None
    platforms: list[Platform] = Field(default=["x86_64-linux"], min_length=1)
    glibc: GlibcVersion | None = None
    macos: MacosVersion | None = None
    system_packages: dict[Soname, SystemPackageName] = {}
    system_libraries: list[Soname] = []
    programs: list[SystemPackageName] = []
    shell_programs: list[SystemPackageName] = []
    variables: dict[DefaultVariable, Text] = {}
    models: dict[ModelName, Model] = {}
    data: dict[DefaultVariable, DataFile] = {}
    image: Image = Image()
    checks: dict[CheckName, CheckCommand] = {}
    command: Annotated[list[Text], BeforeValidator(_split_command)] = []
    extras: list[Name] = []
    groups: list[Name] = []
    members: list[Name] = []
    jit: Annotated[bool | Literal["c"], BeforeValidator(_check_jit)] | None = None
    patch_stdlib: StrictBool = True
    imports: list[ModuleName] = []
    gpus: list[GpuName] = []
    precompile: list[KernelName] = []
    prune_gpus: StrictBool = False
    libraries: dict[str, Literal["auto", "system", "wheel"]] = {}
    packages: dict[Annotated[str, AfterValidator(canonicalize_name)], PackageSettings] = {}

    def on(self, platform: str) -> "Environment":
        """Returns the settings that hold on a platform. A Mac has only nixpkgs, and no CUDA."""
        if platform != MAC:
            return self
        without_cuda = {"gpus": [], "precompile": [], "prune_gpus": False, "libraries": {}}
        return self.model_copy(update={"system": "nixpkgs", **without_cuda})
