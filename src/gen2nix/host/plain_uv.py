"""Looks into a project's wheels through uv alone, for people who have no Nix."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from packaging.utils import canonicalize_name

from gen2nix.decide.inputs import Node
from gen2nix.inspection.facts import ElfFile, Facts, Shim
from gen2nix.knowledge import Rules
from gen2nix.lock.project import Project
from gen2nix.lock.select import Package
from gen2nix.lock.target import Target
from gen2nix.lock.twin import twin_of
from gen2nix.nixlib.steps import elf, names
from gen2nix.programs import uv
from gen2nix.textfiles import edit_toml

KEY = "exclude-dependencies"


@dataclass(frozen=True)
class Unpacked:
    node: Node
    modules: list[str]


@contextmanager
def without_exclusions(project: Project) -> Iterator[Project]:
    """A locked twin of the project that excludes nothing."""
    with twin_of(project.folder) as twin:
        with edit_toml(twin / "pyproject.toml") as document:
            document.get("tool", {}).get("uv", {}).pop(KEY, None)
        uv.lock(twin, None, may_download_python=True)
        yield Project(twin)


def unpack(project: Project, packages: Sequence[Package], target: Target) -> dict[str, Unpacked]:
    """Through uv's cache, so that only the first run downloads."""
    wheels = {package.name: package for package in packages if package.source == "wheel"}
    if not wheels:
        return {}
    with tempfile.TemporaryDirectory() as scratch:
        addresses = [package.address or "" for package in wheels.values()]
        addresses = [Path(it).as_uri() if it.startswith("/") else it for it in addresses]
        uv.link_into(project.folder, Path(scratch), addresses, target.uv_flags)
        found = {canonicalize_name(d.name): d for d in metadata.distributions(path=[scratch])}
        return {str(name): _describe(wheels[name], found[name], target) for name in found}


def _describe(package: Package, distribution: metadata.Distribution, target: Target) -> Unpacked:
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
    facts = Facts(file=package.file or "", elf=tuple(files), shim=shim)
    tops = [path.removesuffix(".py").split("/")[0] for path in code]
    modules = sorted(set(tops), key=lambda top: (-tops.count(top), top))
    return Unpacked(Node(package.name, package, facts, Rules()), modules)
