"""Looks into a project's wheels through uv alone, for people who have no Nix."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from packaging.utils import canonicalize_name

from gen2nix.builders.bootstrap import elf, names
from gen2nix.data import knowledge
from gen2nix.model.artifacts import Artifact, File
from gen2nix.model.facts import ElfFile, Facts, Shim
from gen2nix.model.packages import Node
from gen2nix.model.settings import Environment
from gen2nix.model.target import Target
from gen2nix.project import scratch
from gen2nix.project.uv_project import Project
from gen2nix.tools import uv
from gen2nix.tools.textfiles import edit_toml

KEY = "exclude-dependencies"


@dataclass(frozen=True)
class Unpacked:
    node: Node
    modules: list[str]


@contextmanager
def without_exclusions(project: Project) -> Iterator[Project]:
    """Yields a locked copy of the project that excludes nothing."""
    with scratch.copy_of(project.folder) as copy:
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
        addresses = [package.address for package in wheels.values()]
        addresses = [Path(it).as_uri() if it.startswith("/") else it for it in addresses]
        uv.link_into(project.folder, Path(scratch), addresses, target.uv_flags)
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
    return Unpacked(knowledge.node(package.name, package, facts, Environment()), modules)
