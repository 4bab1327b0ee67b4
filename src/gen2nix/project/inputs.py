"""The files that an environment's plan rests on, as Nix and the quick check each need them."""

import glob
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from gen2nix.gather.context import Context
from gen2nix.model.artifacts import File
from gen2nix.model.constants import FLAKE_FILES, GENERATED
from gen2nix.model.packages import Packages
from gen2nix.model.plan import Watched
from gen2nix.model.record import Inputs
from gen2nix.pipeline import stamp
from gen2nix.project import credentials, digests, starting
from gen2nix.project.uv_project import Project
from gen2nix.tools import uv_settings, uv_variables

_OF_A_PACKAGE = ("pyproject.toml", "hatch.toml")
_REQUIREMENTS = "*requirements*.txt"


class ProjectFiles:
    def __init__(self, context: Context) -> None:
        self.root, self.flake = context.root, context.checkouts.flake
        self.project, self.settings = context.project, context.settings

    def for_nix(self, of_builds: Iterable[Path]) -> Inputs:
        """Returns the entry in sources.json, without files that only this checkout may have."""
        more = _normal([path for path in of_builds if path.is_relative_to(self.flake.top)])
        files = [it for it in (*self._files, *more) if it.is_file() and self.flake.is_shared(it)]
        return Inputs(
            optional=[os.path.relpath(path, self.root) for path in (*self._optional, *more)],
            files={os.path.relpath(path, self.root): digests.of_file(path) for path in files},
        )

    def _out_of_sight(self) -> list[Path]:
        """Returns the files that Nix cannot judge."""
        return [path for path in self._files if path.is_file() and not self.flake.is_shared(path)]

    def need_uv(self) -> bool:
        """Tells whether something that is not committed has a say in the lock."""
        outside = [
            it for it in uv_settings.candidates(self.project.directory) if it.name == "uv.toml"
        ]
        has_private = any(path.is_file() and not self.flake.is_shared(path) for path in outside)
        return has_private or bool(self._out_of_sight() or self._with_dynamic_dependencies)

    def watched(self, packages: Packages, for_builds: Iterable[Path]) -> Watched:
        """`for_builds` are the files and directories that build requirements are taken from."""
        files = [it for node in packages.nodes.values() if isinstance(it := node.artifact, File)]
        local = [it.url for it in files if it.url and not it.is_remote]
        local += sorted(str(it / "pyproject.toml" if it.is_dir() else it) for it in for_builds)
        shared = (path for path in self._files if self.flake.is_shared(path))
        selected = {node.artifact.label for node in (*packages.environment, *packages.shell)}
        return Watched(
            subjects=[*self._subjects(), *(("file", path) for path in local)],
            unseen=list(map(str, self._out_of_sight())),
            # Nix could not tell a stale plan without these.
            needs_tracking=[str(it) for it in shared if it.name in ("pyproject.toml", "uv.lock")],
            # Such a file can change at its address without a change of the lock.
            is_whole=not any(f.is_replaceable and f.is_remote for f in files if f.file in selected),
        )

    def with_credentials(self) -> list[str]:
        """Returns the files, from the project's directory, that an image must not hold."""
        files = [directory / "pyproject.toml" for directory in self._directories]
        files += sorted(self.project.directory.glob(_REQUIREMENTS))
        found = (it for it in files if self.flake.is_shared(it) and credentials.are_in_file(it))
        return [os.path.relpath(path, self.project.directory) for path in found]

    def warnings(self, packages: Packages) -> Iterator[str]:
        for file, withheld, applied in self.project.private_settings():
            if withheld and packages.builds:
                yield (
                    f"builds go without {' and '.join(withheld)} of {file}, since git does not "
                    "share that file and it may hold secrets. Move what is no secret to [tool.uv] "
                    "of pyproject.toml"
                )
            if applied and packages.builds:
                yield (
                    f"{file} sets {' and '.join(applied)}, which can change {GENERATED}. Move that "
                    "to [tool.uv] of pyproject.toml, so that everyone gets one result"
                )
        if shaping := ", ".join(uv_variables.shaping()):
            yield (
                f"this shell sets {shaping}, which can change uv.lock and {GENERATED}. Unset that, "
                "or say the same in pyproject.toml, so that everyone gets one result"
            )
        if starting.setuptools_settings(self.root) is not None:
            yield (
                "outside Nix, setuptools now takes nix/ for a package of this project. Run "
                "`gen2nix init`, which names the real ones in pyproject.toml"
            )

    def _subjects(self) -> list[stamp.Subject]:
        project = self.project
        files = {*self._files, self.root / "pyproject.toml", project.directory / ".python-version"}
        files |= {*uv_settings.candidates(project.directory)}
        files |= {it / name for it in self._directories for name in ("setup.py", "setup.cfg")}
        globs = [f"{pattern}/pyproject.toml" for pattern in project.member_patterns()]
        globs.append(f"{glob.escape(str(project.directory))}/{_REQUIREMENTS}")
        for directory in self._with_dynamic_dependencies:
            globs += [f"{glob.escape(str(directory))}/{it}" for it in Project.cache_keys(directory)]
        tracked = [self.root / name for name in (*FLAKE_FILES, GENERATED)]
        tracked += [path for path in self._files if path.is_relative_to(self.flake.top)]
        return [
            *(("file", str(path)) for path in sorted(files)),
            *(("glob", pattern) for pattern in globs),
            *(("tracked", str(path)) for path in tracked),
        ]

    @cached_property
    def _optional(self) -> list[Path]:
        names = ["uv.lock", "uv.toml", *([".python-version"] * (self.settings.python is None))]
        return [self.project.directory / name for name in names]

    @cached_property
    def _directories(self) -> list[Path]:
        project = self.project
        return _normal(
            [project.directory, *project.local_directories(), *project.member_directories()]
        )

    @cached_property
    def _with_dynamic_dependencies(self) -> list[Path]:
        return [
            directory
            for directory in self._directories
            if Project.has_dynamic_dependencies(directory)
        ]

    @cached_property
    def _files(self) -> list[Path]:
        files = [directory / name for directory in self._directories for name in _OF_A_PACKAGE]
        for directory in self._with_dynamic_dependencies:
            # A pattern usually stands for code, whose edits must not stop a build.
            files += [
                directory / it for it in Project.cache_keys(directory) if _lists_requirements(it)
            ]
        return _normal([*files, *self._optional, *uv_settings.nearest(self.project.directory)])


def _lists_requirements(name: str) -> bool:
    return name.endswith((".txt", ".in")) and not glob.has_magic(name) and "CMake" not in name


def _normal(paths: Sequence[Path]) -> list[Path]:
    return sorted({Path(os.path.normpath(path)) for path in paths})
