"""Holds all knowledge of single packages, libraries and programs, as TOML and typed records."""

import re
import tomllib
from fnmatch import fnmatchcase
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from packaging.specifiers import SpecifierSet

from gen2nix.model.artifacts import Artifact
from gen2nix.model.base import Table
from gen2nix.model.facts import Facts
from gen2nix.model.packages import Node
from gen2nix.model.settings import Environment, Rules
from gen2nix.model.text import numbers


@cache
def read(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / name).read_text(encoding="utf-8"))


class Expectation(Table):
    """What a conda package expects of its prefix, or of the scripts that conda would run."""

    reason: str
    links: dict[str, str] = {}
    appends: dict[str, str] = {}
    without: list[str] = []
    beside_python: list[str] = []
    host_directories: dict[str, list[str]] = {}
    driver: bool = False
    command: list[str] = []


class CondaSets(Table):
    python: list[str]
    left_out: list[str]
    seeds: list[str]
    not_in_seeds: list[str]
    patchelf: str
    shell: list[str]
    shell_optional: list[str]
    not_for_libraries: list[str]
    not_for_programs: list[str]
    expects: dict[str, Expectation]


class MacTable(Table):
    versions: list[str]
    left_out: list[str]


class SystemTable(Table):
    oldest_python: str
    oldest_free_threaded: str
    usual_python: str
    glibcs: list[str]
    gcc: int
    tools: list[str]
    optional_tools: list[str]
    tools_added: dict[str, list[str]]
    uv: str
    patchelf_wheel: str
    trimmed_of_compilers: list[str]
    mac: MacTable
    conda: CondaSets


class WeightFormat(Table):
    name: str
    reason: str
    globs: list[str]
    torch: bool = False  # One model may have parts in several such formats.
    alternatives: bool = False


class ModelsTable(Table):
    leftovers: list[str]
    variants: list[str]
    pipeline_index: str
    other_caches: list[str]
    formats: list[WeightFormat]


class CudaComponentTable(Table):
    kind: Literal["toolkit", "separate", "compiler"]
    conda: str = ""
    nixpkgs: list[str] = []
    sonames: dict[str, list[str]] = {}
    optional: list[str] = []
    pin_release: bool = False
    built_from_source: bool = False

    def sonames_in(self, release: str | None) -> list[str]:
        """Returns the sonames of the release, or else of any."""
        if release is None:
            return list(chain.from_iterable(self.sonames.values()))
        # A key holds from its own release to the next key, or to the end of its major version.
        version = numbers(release)
        keys = [key for key in self.sonames if version[:1] <= numbers(key) <= version]
        return self.sonames[max(keys, key=numbers)] if keys else []


class NvccTable(Table):
    last: str
    architectures: dict[str, list[str]]

    def architectures_of(self, release: str) -> list[str]:
        names = []
        for releases, architectures in self.architectures.items():
            if release in SpecifierSet(releases) and numbers(release) <= numbers(self.last):
                names += architectures
        return names


class ToolkitTable(Table):
    nvcc: list[str]
    conda: list[str]
    conda_on_arm: str
    conda_optional: list[str]
    nixpkgs: list[list[str]]


class UnknownToTorch(Table):
    versions: str
    instead: str


class DriverWords(Table):
    name: list[str]
    summary: list[str]


class LicenceTable(Table):
    open: list[str]
    closed_words: list[str]
    closed_libraries: list[str]


class CudaTable(Table):
    licences: LicenceTable
    default_release: dict[str, str]
    oldest_driver: dict[str, str]
    driver_words: DriverWords
    capabilities: dict[str, list[str]]
    nvcc_of_nixpkgs: NvccTable
    unknown_to_torch: dict[str, UnknownToTorch]
    toolkit: ToolkitTable
    components: dict[str, CudaComponentTable]


@cache
def cuda() -> CudaTable:
    return CudaTable.model_validate(read("cuda.toml"))


@cache
def system() -> SystemTable:
    return SystemTable.model_validate(read("system.toml"))


@cache
def models() -> ModelsTable:
    return ModelsTable.model_validate(read("models.toml"))


@cache
def toolkit_sonames(release: str | None) -> dict[str, str]:
    """Returns the component of each soname, of the release or else of any."""
    components = {}
    for name, component in cuda().components.items():
        for soname in component.sonames_in(release):
            components[soname] = name
    return components


@cache
def parts() -> dict[str, list[str]]:
    """Returns the libraries that each subpackage of a large package opens."""
    libraries = {}
    for table in read("packages.toml").values():
        libraries.update(table.get("parts", {}))
    return libraries


def component_of(package: str) -> str | None:
    """Returns the CUDA component that a wheel of this name carries."""
    match = re.fullmatch(r"nvidia-(.+?)(-cu\d+)?", package)
    return match[1] if match and match[1] in cuda().components else None


def is_toolkit_wheel(artifact: Artifact) -> bool:
    component = component_of(artifact.name) if artifact.source == "wheel" else None
    return component is not None and cuda().components[component].kind == "toolkit"


def rules(package: str, settings: Environment, version: str | None = None) -> Rules:
    """Merges a package's rules. The user's lists and tables add to ours; other values replace."""
    tables = []
    for glob, table in read("packages.toml").items():
        if fnmatchcase(package, glob) and _holds_for_version(table, version):
            tables.append(table)
    if package in settings.packages:
        tables.append(settings.packages[package].model_dump(by_alias=True, exclude_unset=True))

    merged: dict[str, Any] = {}
    for table in tables:
        for key, value in table.items():
            if isinstance(value, list):
                merged[key] = [*merged.get(key, []), *value]
            elif isinstance(value, dict):
                merged[key] = merged.get(key, {}) | value
            else:
                merged[key] = value
    return Rules.model_validate(merged)


def _holds_for_version(table: dict[str, Any], version: str | None) -> bool:
    if "versions" not in table:
        return True
    if version is None:
        return False
    return SpecifierSet(table["versions"]).contains(version, prereleases=True)


def node(package_id: str, artifact: Artifact, facts: Facts, settings: Environment) -> Node:
    component = component_of(artifact.name)
    kind = cuda().components[component].kind if component else None
    is_compiler = kind == "compiler" and artifact.source == "wheel"
    package_rules = rules(artifact.name, settings, artifact.version)
    return Node(package_id, artifact, facts, package_rules, component, is_compiler)
