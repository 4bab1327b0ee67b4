"""Compares a project's wheels with a host's CUDA toolkit through uv alone, without Nix."""

import json
import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from packaging.utils import canonicalize_name

from gen2nix import data
from gen2nix.builders.bootstrap import elf, names
from gen2nix.decide import cuda
from gen2nix.model.artifacts import Artifact, File
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.facts import ElfFile, Facts, Shim
from gen2nix.model.needs import Solved
from gen2nix.model.packages import Node, Target
from gen2nix.model.settings import Environment
from gen2nix.model.text import numbers
from gen2nix.project import select
from gen2nix.project.uv_project import Project
from gen2nix.tools import process, uv
from gen2nix.tools.textfiles import edit_toml

_LIBRARY_DIRECTORIES = ("lib64", "lib", "targets/*/lib", "extras/CUPTI/lib64")

KEY = "exclude-dependencies"


class HostToolkit:
    """A CUDA toolkit that is installed on this host, such as /usr/local/cuda."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.libraries: dict[str, Path] = {}
        for pattern in _LIBRARY_DIRECTORIES:
            for path in sorted(directory.glob(f"{pattern}/*")):
                if names.is_library(path.name) and path.is_file():
                    self.libraries.setdefault(path.name, path)
        self._listed_versions: dict[str, str] = {}
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            listing = json.loads((directory / "version.json").read_bytes())
            self._listed_versions = {name: entry["version"] for name, entry in listing.items()}
        self.release = self._release()

    def _release(self) -> str:
        header = self.directory / "include/cuda_runtime_api.h"
        text = header.read_text(errors="replace") if header.is_file() else ""
        if match := re.search(r"#define CUDART_VERSION\s+(\d+)", text):
            return f"{int(match[1]) // 1000}.{int(match[1]) % 1000 // 10}"
        version = self._listed_versions.get("cuda")
        if not version:
            runtimes = [soname for soname in self.libraries if soname.startswith("libcudart.so")]
            versions = self._versions_in_file_names(runtimes)
            if not versions:
                raise Gen2nixError(
                    f"{self.directory} is no CUDA toolkit: it has no libcudart and no headers. "
                    "Give --toolkit a directory such as /usr/local/cuda."
                )
            version = versions[0]
        return ".".join(version.split(".")[:2])

    def _versions_in_file_names(self, sonames: Sequence[str]) -> list[str]:
        versions = []
        for soname in sonames:
            version = self.libraries[soname].resolve().name.partition(".so.")[2]
            if "." in version:
                versions.append(version)
        return versions

    def offer_for(self, node: Node) -> Solved:
        """Returns the toolkit's side of the comparison with one of NVIDIA's wheels."""
        name = node.component or ""
        sonames = cuda.versioned(node.offers & self.libraries.keys())
        if not sonames:
            return Solved(cuda=self.release)
        version = self._component_version(name, sonames, node.version)
        if version is None:
            comes_with_toolkit = data.cuda().components[name].kind == "toolkit"
            version = node.version if comes_with_toolkit else "0 (it does not say which)"
        elif f"{node.version}.".startswith(f"{version}."):
            version = node.version
        return Solved({}, self.release, {name: version}, {name: frozenset(self.libraries)})

    def _component_version(
        self, name: str, sonames: Sequence[str], wheel_version: str
    ) -> str | None:
        for key in data.cuda().components[name].nixpkgs:
            if listed := self._listed_versions.get(key):
                return listed
        # CUPTI's and NVTX's files are numbered in another way than their wheels.
        major = numbers(wheel_version)[:1]
        versions = self._versions_in_file_names(sonames)
        comparable = [version for version in versions if numbers(version)[:1] == major]
        return max(comparable, key=len, default=None)

    def directories_unknown_to_loader(self, sonames: list[str]) -> list[str]:
        ldconfig = "/sbin/ldconfig"
        cache = process.run([ldconfig, "-p"]).stdout if os.path.exists(ldconfig) else ""
        searched = {os.path.dirname(line.rpartition(" => ")[2]) for line in cache.splitlines()}
        searched |= set(os.environ.get("LD_LIBRARY_PATH", "").split(":"))
        real = {os.path.realpath(directory) for directory in searched if directory}
        needed = {str(self.libraries[soname].parent) for soname in sonames}
        return sorted(directory for directory in needed if os.path.realpath(directory) not in real)


@dataclass(frozen=True)
class Unpacked:
    node: Node
    modules: list[str]  # The top-level modules, the one with the most files first.


@contextmanager
def without_exclusions(project: Project) -> Iterator[Project]:
    """Yields a locked copy of the project that excludes nothing."""
    with select.scratch_copy(project.directory) as copy:
        with edit_toml(copy / "pyproject.toml") as document:
            document.get("tool", {}).get("uv", {}).pop(KEY, None)
        uv.lock(copy, uv.Host(), may_download_python=True)
        yield Project(copy)


def unpack(project: Project, packages: Sequence[Artifact], target: Target) -> dict[str, Unpacked]:
    """Unpacks the wheels through uv's cache, so that only the first run downloads."""
    wheels = {}
    urls = []
    for package in packages:
        if isinstance(package, File) and package.source == "wheel":
            wheels[package.name] = package
            urls.append(Path(package.url).as_uri() if package.url.startswith("/") else package.url)
    if not wheels:
        return {}
    unpacked = {}
    with tempfile.TemporaryDirectory() as scratch:
        uv.link_into(project.directory, Path(scratch), urls, target.uv_flags)
        for distribution in metadata.distributions(path=[scratch]):
            name = str(canonicalize_name(distribution.name))
            unpacked[name] = _describe(wheels[name], distribution, target)
    return unpacked


def _describe(package: File, distribution: metadata.Distribution, target: Target) -> Unpacked:
    libraries = []
    code = []
    for file in distribution.files or []:
        if _is_python_code(file):
            code.append(str(file))
        elif names.is_library(file.name):
            with Path(file.locate()).open("rb") as stream, suppress(elf.DamagedElfError):
                if elf.is_native(stream.read(elf.HEADER_SIZE), target.platform):
                    libraries.append(ElfFile(path=str(file), needs=elf.read(stream).needed))
    shim = Shim(dist_info="", metadata=(), other=tuple(code))
    facts = Facts(file=package.file, elf=tuple(libraries), shim=shim)
    file_counts = Counter(path.removesuffix(".py").split("/")[0] for path in code)
    modules = sorted(file_counts, key=lambda module: (-file_counts[module], module))
    return Unpacked(data.node(package.name, package, facts, Environment()), modules)


def _is_python_code(file: metadata.PackagePath) -> bool:
    """Leaves out scripts, and the __init__.py files that only mark NVIDIA's directories."""
    if file.name == "__init__.py":
        return Path(file.locate()).stat().st_size > 0 and file.parts[0] != "nvidia"
    return file.suffix == ".py" and file.parts[0] != "bin"
