"""Lists the inputs of an environment's plan. runtime/freshness.py observes and compares them."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from gen2nix.gather.context import Context
from gen2nix.model.artifacts import File
from gen2nix.model.constants import GENERATED
from gen2nix.model.packages import Packages
from gen2nix.model.plan import Watched
from gen2nix.project import starting
from gen2nix.project.uv_project import Project, has_credentials
from gen2nix.runtime import freshness, uv_variables
from gen2nix.tools import uv_settings

_MANIFESTS = ("pyproject.toml", "hatch.toml")
_REQUIREMENTS = "*requirements*.txt"
# Nix takes many seconds to parse a long line of a large file.
_LARGEST_PARSED = 100_000
_STRING_OR_COMMENT = re.compile(
    r"""(?s)"{3}(?:\\.|[^\\])*?"{3,5}|'{3}.*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|#[^\n]*"""
)


class ProjectInputs:
    def __init__(self, context: Context, *, with_lock: bool = True) -> None:
        """Without `with_lock`, the lock is about to be made, so it is neither read nor an input."""
        self._context = context
        self._root = context.root
        self._flake = context.checkouts.flake
        self._project = context.project
        self._with_lock = with_lock

    def observe(self) -> None:
        """Notes the state of the project's files, which must happen before they are read."""
        self._context.snapshot.observe(self._local_inputs())

    def committed(self, more: Iterable[Path]) -> dict[str, Any]:
        """Returns the entry in inputs.json, without files that only this checkout may have."""
        optional = {*self._optional, *_normal(more)}
        recorded = self._context.snapshot.observe(self._settings_input())
        for path in sorted({*self._files, *optional}):
            if path.is_file() and self._flake.is_shared(path):
                recorded |= self._context.snapshot.observe([self._digest_input(path)])
            elif path in optional and path.is_relative_to(self._flake.root):
                recorded[self._name(_kind(path), path)] = None  # It counts once it appears.
        return recorded

    def need_uv(self) -> bool:
        """Tells whether something that is not committed has a say in the lock."""
        candidates = uv_settings.candidates(self._project.directory)
        private = self._private(path for path in candidates if path.name == "uv.toml")
        return bool(private or self._private(self._files) or self._with_dynamic_dependencies)

    def watched(self, packages: Packages, for_builds: Iterable[Path]) -> Watched:
        """`for_builds` are the files and directories that build requirements are taken from."""
        inputs = self._local_inputs()
        for path in sorted(for_builds):
            inputs.append(self._name("bytes", path / "pyproject.toml" if path.is_dir() else path))
        selected = {node.artifact.label for node in packages.installed}
        is_whole = True
        for node in packages.nodes.values():
            file = node.artifact
            if isinstance(file, File) and file.url and not file.is_remote:
                inputs.append(self._name("bytes", Path(file.url)))
            # Such a file can change at its URL without a change of the lock.
            elif isinstance(file, File) and file.is_replaceable and file.file in selected:
                is_whole = False

        # Nix could not tell a stale plan without these files.
        essential = [path for path in self._files if path.name in ("pyproject.toml", "uv.lock")]
        return Watched(
            inputs=inputs,
            untracked_inputs=list(map(self._digest_input, self._private(self._files))),
            needs_tracking=[str(path) for path in essential if self._flake.is_shared(path)],
            is_whole=is_whole,
        )

    def with_credentials(self) -> list[str]:
        """Returns the files, from the project's directory, that an image must not hold."""
        files = [directory / "pyproject.toml" for directory in self._directories]
        files += sorted(self._project.directory.glob(_REQUIREMENTS))
        leaking = [path for path in files if self._flake.is_shared(path) and has_credentials(path)]
        return [os.path.relpath(path, self._project.directory) for path in leaking]

    def warnings(self, packages: Packages) -> Iterator[str]:
        for file, withheld, applied in self._project.private_settings():
            if withheld and packages.builds:
                yield (
                    f"builds lack {' and '.join(withheld)} of {file}, since git does not "
                    "share that file and it may hold secrets. Move what is no secret to [tool.uv] "
                    "of pyproject.toml"
                )
            if applied and packages.builds:
                yield (
                    f"{file} sets {' and '.join(applied)}, which can change {GENERATED}. Move that "
                    "to [tool.uv] of pyproject.toml, so that everyone gets one result"
                )
        has_scripts = self._project.pyproject.get("project", {}).get("scripts")
        is_installed = any(node.artifact.label == "." for node in packages.installed)
        if has_scripts and not is_installed and not self._context.settings.members:
            yield (
                f"{self._project.directory} has scripts, but uv installs neither it nor them. "
                "Give it a [build-system], and do not set `package = false`"
            )
        if variables := ", ".join(uv_variables.affecting_the_lock()):
            yield (
                f"this shell sets {variables}, which can change uv.lock and {GENERATED}. Unset "
                "that, or say the same in pyproject.toml, so that everyone gets one result"
            )
        if starting.setuptools_settings(self._root) is not None:
            yield (
                "outside Nix, setuptools now takes nix/ for a package of this project. Run "
                "`gen2nix init`, which names the real ones in pyproject.toml"
            )

    def _name(self, kind: str, path: Path) -> str:
        return f"{kind}:{os.path.relpath(path, self._root)}"

    def _digest_input(self, path: Path) -> str:
        return self._name(_kind(path), path)

    def _settings_input(self) -> list[str]:
        manifest = self._root / "pyproject.toml"
        if _kind(manifest) == "text":
            return [self._digest_input(manifest)]
        return [f"settings:{self._context.name}"]

    def _private(self, paths: Iterable[Path]) -> list[Path]:
        return [path for path in paths if path.is_file() and not self._flake.is_shared(path)]

    def _local_inputs(self) -> list[str]:
        project = self._project
        files = {*self._files, self._root / "pyproject.toml", project.directory / ".python-version"}
        files.update(uv_settings.candidates(project.directory))
        for directory in self._directories:
            files |= {directory / "setup.py", directory / "setup.cfg"}
        patterns = [f"{pattern}/pyproject.toml" for pattern in project.member_patterns()]
        patterns.append(f"{glob.escape(str(project.directory))}/{_REQUIREMENTS}")
        for directory in self._with_dynamic_dependencies:
            patterns += [
                f"{glob.escape(str(directory))}/{key}" for key in Project.cache_keys(directory)
            ]
        names = [self._name("bytes", path) for path in sorted(files)]
        return names + [f"glob:{pattern}" for pattern in patterns]

    @cached_property
    def _optional(self) -> list[Path]:
        names = ["uv.lock", "uv.toml"] if self._with_lock else ["uv.toml"]
        if self._context.settings.python is None:
            names.append(".python-version")
        return [self._project.directory / name for name in names]

    @cached_property
    def _directories(self) -> list[Path]:
        project = self._project
        locked = project.local_directories() if self._with_lock else []
        return _normal([project.directory, *locked, *project.member_directories()])

    @cached_property
    def _with_dynamic_dependencies(self) -> list[Path]:
        return list(filter(Project.has_dynamic_dependencies, self._directories))

    @cached_property
    def _files(self) -> list[Path]:
        files = [*self._optional, *uv_settings.nearest(self._project.directory)]
        for directory in self._directories:
            files += [directory / name for name in _MANIFESTS]
        for directory in self._with_dynamic_dependencies:
            # A pattern usually stands for code, whose edits must not stop a build.
            keys = filter(_lists_requirements, Project.cache_keys(directory))
            files += [directory / key for key in keys]
        return _normal(files)


def _kind(path: Path) -> str:
    if path.name == "uv.lock":
        return "lock"
    if path.name not in (*_MANIFESTS, "uv.toml"):
        return "lines"
    return "project" if not path.is_file() or nix_can_parse(freshness.normal_text(path)) else "text"


def nix_can_parse(toml: str) -> bool:
    """Tells whether `builtins.fromTOML` takes the text in every Nix. It knows only TOML 1.0."""
    if len(toml) > _LARGEST_PARSED or freshness.toml_sections(toml) is None:
        return False
    for token in _STRING_OR_COMMENT.findall(toml):
        escapes = re.findall(r"\\(u0000|U0{8}|.)", token) if token.startswith('"') else []
        if {"e", "x", "u0000", "U00000000"}.intersection(escapes):
            return False
    code = _STRING_OR_COMMENT.sub(lambda token: "" if token[0].startswith("#") else "s", toml)
    if re.search(r",\s*}|[0-9_]{19}", code):  # Nix's integers have 64 bits.
        return False
    open_brackets = []
    for character in re.findall(r"[][{}\n]", code):
        if character in "[{":
            open_brackets.append(character)
        elif character in "]}":
            open_brackets.pop()
        elif open_brackets[-1:] == ["{"]:
            return False
    return True


def _lists_requirements(name: str) -> bool:
    return name.endswith((".txt", ".in")) and not glob.has_magic(name) and "CMake" not in name


def _normal(paths: Iterable[Path]) -> list[Path]:
    return sorted({Path(os.path.normpath(path)) for path in paths})
