"""Compares a project's wheels with a host's CUDA toolkit through uv alone, without Nix."""

import json
import os
import re
import tempfile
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

_DIRECTORIES = ("lib64", "lib", "targets/*/lib", "extras/CUPTI/lib64")

KEY = "exclude-dependencies"


class HostToolkit:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.libraries: dict[str, Path] = {}
        for path in (
            path for pattern in _DIRECTORIES for path in sorted(directory.glob(f"{pattern}/*"))
        ):
            if names.is_library(path.name) and path.is_file():
                self.libraries.setdefault(path.name, path)
        self._listed: dict[str, str] = {}
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            listing = json.loads((directory / "version.json").read_bytes())
            self._listed = {name: entry["version"] for name, entry in listing.items()}
        self.release = self._release()

    def _release(self) -> str:
        header = self.directory / "include/cuda_runtime_api.h"
        text = header.read_text(errors="replace") if header.is_file() else ""
        if match := re.search(r"#define CUDART_VERSION\s+(\d+)", text):
            return f"{int(match[1]) // 1000}.{int(match[1]) % 1000 // 10}"
        runtimes = (self._in_file_name(n) for n in self.libraries if n.startswith("libcudart.so"))
        version = self._listed.get("cuda") or next(filter(None, runtimes), None)
        if version is None:
            raise Gen2nixError(
                f"{self.directory} is no CUDA toolkit: it has no libcudart and no headers. "
                "Give --toolkit a directory such as /usr/local/cuda."
            )
        return ".".join(version.split(".")[:2])

    def _in_file_name(self, soname: str) -> str | None:
        version = self.libraries[soname].resolve().name.partition(".so.")[2]
        return version if "." in version else None

    def offer_for(self, node: Node) -> Solved:
        """Returns the toolkit's side of the comparison with one of NVIDIA's wheels."""
        name, wheel = node.component or "", node.version
        component = data.cuda().components[name]
        present = cuda.versioned(node.offers & self.libraries.keys())
        if not present:
            return Solved(cuda=self.release)
        listed = [self._listed.get(key) for key in component.nixpkgs]
        # CUPTI's and NVTX's files are numbered in another way than their wheels.
        versions = filter(None, map(self._in_file_name, present))
        in_names = [it for it in versions if numbers(it)[0] == numbers(wheel)[0]]
        version = next(filter(None, listed), None) or max(in_names, key=len, default=None)
        if version is None:
            version = wheel if component.kind == "toolkit" else "0 (it does not say which)"
        elif f"{wheel}.".startswith(f"{version}."):
            version = wheel
        return Solved({}, self.release, {name: version}, {name: frozenset(self.libraries)})

    def directories_unknown_to_loader(self, sonames: list[str]) -> list[str]:
        ldconfig = "/sbin/ldconfig"
        cache = process.run([ldconfig, "-p"]).stdout if os.path.exists(ldconfig) else ""
        known = {os.path.dirname(line.rpartition(" => ")[2]) for line in cache.splitlines()}
        known |= set(os.environ.get("LD_LIBRARY_PATH", "").split(":"))
        real = {os.path.realpath(directory) for directory in known if directory}
        needed = {str(self.libraries[soname].parent) for soname in sonames}
        return sorted(directory for directory in needed if os.path.realpath(directory) not in real)


@dataclass(frozen=True)
class Unpacked:
    node: Node
    modules: list[str]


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
    wheels = {it.name: it for it in packages if isinstance(it, File) and it.source == "wheel"}
    if not wheels:
        return {}
    with tempfile.TemporaryDirectory() as scratch:
        addresses = [package.url for package in wheels.values()]
        addresses = [Path(it).as_uri() if it.startswith("/") else it for it in addresses]
        uv.link_into(project.directory, Path(scratch), addresses, target.uv_flags)
        found = {canonicalize_name(d.name): d for d in metadata.distributions(path=[scratch])}
        return {str(name): _describe(wheels[name], found[name], target) for name in found}


def _describe(package: File, distribution: metadata.Distribution, target: Target) -> Unpacked:
    files, code = [], []
    for file in distribution.files or []:
        path = Path(file.locate())
        if (file.suffix == ".py" and file.name != "__init__.py" and file.parts[0] != "bin") or (
            file.name == "__init__.py" and path.stat().st_size and file.parts[0] != "nvidia"
        ):
            code.append(str(file))
        elif names.is_library(file.name):
            with path.open("rb") as stream, suppress(elf.DamagedElfError):
                if elf.is_native(stream.read(elf.HEADER_SIZE), target.platform):
                    files.append(ElfFile(path=str(file), needs=elf.read(stream).needed))
    shim = Shim(dist_info="", metadata=(), other=tuple(code))
    facts = Facts(file=package.file, elf=tuple(files), shim=shim)
    tops = [path.removesuffix(".py").split("/")[0] for path in code]
    modules = sorted(set(tops), key=lambda top: (-tops.count(top), top))
    return Unpacked(data.node(package.name, package, facts, Environment()), modules)
