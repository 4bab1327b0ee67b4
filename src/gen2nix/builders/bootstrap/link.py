"""Gives each ELF file a search path that leads to its libraries, changing as few as it can.

Every file ends with DT_RPATH, not DT_RUNPATH. That ranks above the host's LD_LIBRARY_PATH, and
lets a library inherit the interpreter's own path, so most need no rewriting at all.
"""

import json
import os
import subprocess
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from . import elf, libc, names, programs
from .job import BuildError, for_each

_MANIFEST = "nix-support/gen2nix-libraries.json"
_STORE = os.environ.get("NIX_STORE", "/nix/store")


def offered_libraries(package: Path) -> dict[str, Path]:
    """Returns each library's directory, from the manifest of a package of ours, or else its lib/."""
    manifest = package / _MANIFEST
    if manifest.exists():
        return {
            name: Path(directory) for name, directory in json.loads(manifest.read_bytes()).items()
        }
    directory = package / "lib"
    return dict.fromkeys(sorted(os.listdir(directory)), directory) if directory.is_dir() else {}


def offer_libraries(package: Path, libraries: dict[str, Path]) -> None:
    manifest = package / _MANIFEST
    manifest.parent.mkdir(parents=True, exist_ok=True)
    manifest.write_text(json.dumps({name: str(libraries[name]) for name in sorted(libraries)}))


@dataclass(frozen=True)
class Edit:
    path: Path
    search_path: list[str]
    suppliers: list[Path]  # These directories hold the file's needs, for autoPatchelfHook.
    is_program: bool
    set_interpreter: bool
    renames: dict[str, str]


@dataclass
class Linker:
    root: Path
    platform: str
    loader: Path
    inputs: Sequence[Path]
    ambient: Sequence[Path] = ()  # The interpreter's DT_RPATH hands these directories down.
    chosen: dict[str, Path] = field(default_factory=dict)  # The plan names each library's input.
    untouched: frozenset[Path] = frozenset()
    program_directories: Sequence[str] = ()
    appended: Sequence[str] = ()
    build_only: Sequence[str] = ()  # These store paths must not stay on a search path.
    is_of_a_wheel: bool = False

    @cached_property
    def files(self) -> dict[Path, elf.Elf]:
        found = {}
        for path in sorted(elf.find_all(self.root, self.platform)):
            try:
                info = elf.read_path(path)
            except elf.DamagedElfError as error:
                if path in self.untouched or not names.is_library(path.name):
                    continue
                raise BuildError(f"{path} is a damaged ELF file: {error}") from error
            if not info.is_foreign:
                found[path] = info
        return found

    @cached_property
    def own(self) -> dict[str, list[Path]]:
        directories: dict[str, list[Path]] = {}
        for path in self.files:
            directories.setdefault(path.name, []).append(path.parent)
        return directories

    @cached_property
    def _offers(self) -> dict[Path, dict[str, Path]]:
        return {package: offered_libraries(package) for package in self.inputs}

    def linked_files(self) -> Iterable[tuple[Path, elf.Elf]]:
        """Yields the files to link, which leaves out static programs and optional plug-ins."""
        for path, info in self.files.items():
            if path not in self.untouched and info.needed:
                yield path, info

    def resolve(self, path: Path, info: elf.Elf, need: str) -> Path | None:
        """Returns the file that the loader takes for a need, as things stand."""
        if "/" in need:
            target = _expand(need, path)
            return target if self._is_kept(need) and target.exists() else None
        directories = [_expand(entry, path) for entry in info.search_path if self._is_kept(entry)]
        if not _is_program(path, info) and not info.has_runpath:
            directories += [self.loader.parent, *self.ambient]
        elif not self.ambient:
            directories.append(self.loader.parent)  # nixpkgs' loader knows its own directory.
        return next(
            (directory / need for directory in directories if (directory / need).exists()), None
        )

    def edits(self) -> list[Edit]:
        for path, info in list(self.linked_files()):
            if info.has_runpath:
                elf.retag(path, elf.DT_RUNPATH, elf.DT_RPATH)
                self.files[path] = info._replace(has_runpath=False)
        return [edit for item in self.linked_files() if (edit := self._edit(*item))]

    def apply(self, edits: Sequence[Edit], patchelf: Sequence[str]) -> None:
        def patch(edit: Edit) -> None:
            before, search_path = self.files[edit.path], ":".join(edit.search_path)
            calls = [["--replace-needed", old, new] for old, new in edit.renames.items()]
            calls += [["--force-rpath", "--set-rpath", search_path]] * (not edit.is_program)
            for options in calls:
                if subprocess.run([*patchelf, *options, edit.path], check=False).returncode:
                    raise BuildError(f"patchelf could not change {edit.path}")
            if edit.is_program:
                loader = self.loader if edit.set_interpreter else before.interpreter
                entries = {elf.DT_RPATH: search_path}
                programs.edit(edit.path, str(loader), entries, may_copy_itself=self.is_of_a_wheel)

        for_each(patch, sorted(edits, key=lambda edit: -edit.path.stat().st_size))
        self.files.update({edit.path: self._checked(edit) for edit in edits})

    def _checked(self, edit: Edit) -> elf.Elf:
        """Reads a rewritten file, and fails unless it is as planned and the loader can map it."""
        before = self.files[edit.path]
        planned = {edit.renames.get(need, need) for need in before.needed}, before.versions_defined
        with suppress(elf.DamagedElfError):
            after = elf.read_path(edit.path)
            # The loader's status is 2 for a library, and 0 for a program.
            if (
                (set(after.needed), after.versions_defined) == planned
                and list(after.search_path) == edit.search_path
                and subprocess.call([self.loader, "--verify", edit.path]) in (0, 2)
            ):
                return after
        raise BuildError(
            f"{edit.path} did not survive a change of its search path. To leave it as it is, list "
            "it in its package's `untouched` setting."
        )

    def _edit(self, path: Path, info: elf.Elf) -> Edit | None:
        origins = [entry for entry in info.search_path if _is_origin(entry)]
        by_path = (need for need in info.needed if "/" in need)
        renames = {it: os.path.basename(it) for it in by_path if not self.resolve(path, info, it)}
        wanted = {
            need: directory
            for need in (renames.get(need, need) for need in info.needed)
            if "/" not in need and (directory := self._supplier(path, origins, need))
        }
        program = _is_program(path, info)
        set_interpreter = program and not self._is_kept(info.interpreter or "")
        extra = [*self.program_directories, *self.appended] if program else list(self.appended)
        if program:
            extra += map(str, [self.loader.parent, *self.ambient, *libc.directories(self.loader)])

        def is_met(need: str) -> bool:
            found = self.resolve(path, info, need)
            return found is not None and found.samefile(wanted[need] / need)

        if (
            not (set_interpreter or renames)
            and all(map(self._is_kept, info.search_path))
            and all(map(is_met, wanted))
            and set(extra) <= set(info.search_path)
        ):
            return None

        # A library that the plan takes from outside, though the wheel has one too, comes first.
        first = [directory for need, directory in wanted.items() if need in self.own]
        first = [directory for directory in first if not directory.is_relative_to(self.root)]
        suppliers = sorted(wanted.values(), key=self._rank)
        reached = {_expand(entry, path) for entry in origins}
        added = [
            self._entry(directory, path) for directory in suppliers if directory not in reached
        ]
        search_path = list(dict.fromkeys([*map(str, first), *origins, *added, *extra]))
        suppliers = list(dict.fromkeys(first + suppliers))
        return Edit(path, search_path, suppliers, program, set_interpreter, renames)

    def _supplier(self, path: Path, origins: list[str], need: str) -> Path | None:
        if names.is_driver(need) or need in names.GLIBC:
            return None
        if need in self.chosen and need in self._offers.get(self.chosen[need], {}):
            return self._offers[self.chosen[need]][need]
        for entry in origins:
            if (_expand(entry, path) / need).exists():
                return _expand(entry, path)
        if need in self.own:
            return max(self.own[need], key=lambda own: len(os.path.commonpath([own, path])))
        for offers in self._offers.values():
            if need in offers:
                return offers[need]
        return next((directory for directory in self.ambient if (directory / need).exists()), None)

    def _rank(self, directory: Path) -> int:
        """Ranks the package's directories first, then other wheels', then the system's crowded ones."""
        if directory.is_relative_to(self.root):
            return 0
        return 1 if "site-packages" in directory.parts else 2

    def _entry(self, directory: Path, path: Path) -> str:
        if not directory.is_relative_to(self.root):
            return str(directory)
        return f"$ORIGIN/{os.path.relpath(directory, path.parent)}".removesuffix("/.")

    def _is_kept(self, entry: str) -> bool:
        if "stubs" in entry.split("/") or entry.startswith(tuple(self.build_only)):
            return False
        return _is_origin(entry) or entry in self.appended or entry.startswith(f"{_STORE}/")


def _is_program(path: Path, info: elf.Elf) -> bool:
    return info.interpreter is not None and not names.is_library(path.name)


def _is_origin(entry: str) -> bool:
    return entry.startswith(("$ORIGIN", "${ORIGIN}")) and "stubs" not in entry.split("/")


def _expand(entry: str, path: Path) -> Path:
    origin = str(path.parent)
    return Path(os.path.normpath(entry.replace("${ORIGIN}", origin).replace("$ORIGIN", origin)))
