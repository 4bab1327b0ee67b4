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
    """Returns each library's directory, from our manifest in the package, or else its lib/."""
    manifest = package / _MANIFEST
    if manifest.exists():
        directories = json.loads(manifest.read_bytes())
        return {name: Path(directory) for name, directory in directories.items()}
    directory = package / "lib"
    if not directory.is_dir():
        return {}
    return dict.fromkeys(sorted(os.listdir(directory)), directory)


def offer_libraries(package: Path, libraries: dict[str, Path]) -> None:
    manifest = package / _MANIFEST
    manifest.parent.mkdir(parents=True, exist_ok=True)
    manifest.write_text(json.dumps({name: str(libraries[name]) for name in sorted(libraries)}))


@dataclass(frozen=True)
class Edit:
    path: Path
    search_path: list[str]
    suppliers: list[Path]  # autoPatchelfHook is to find the file's needs in these directories.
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
    build_only: Sequence[str] = ()  # No search path may keep one of these store paths.
    is_wheel: bool = False

    @cached_property
    def files(self) -> dict[Path, elf.Elf]:
        files: dict[Path, elf.Elf] = {}
        if names.is_mac(self.platform):  # A Mac's wheels link only the system and each other.
            return files
        for path in sorted(elf.find_all(self.root, self.platform)):
            try:
                info = elf.read_path(path)
            except elf.DamagedElfError as error:
                if path in self.untouched or not names.is_library(path.name):
                    continue
                raise BuildError(f"{path} is a damaged ELF file: {error}") from error
            if not info.is_foreign:
                files[path] = info
        return files

    @cached_property
    def directories_by_name(self) -> dict[str, list[Path]]:
        """Returns where the package itself has an ELF file of each name."""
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
            return target if self._may_stay(need) and target.exists() else None
        directories = [_expand(entry, path) for entry in info.search_path if self._may_stay(entry)]
        if not _is_program(path, info) and not info.has_runpath:
            directories += [self.loader.parent, *self.ambient]
        elif not self.ambient:
            directories.append(self.loader.parent)  # nixpkgs' loader knows its own directory.
        directory = _first_holding(directories, need)
        return directory / need if directory else None

    def edits(self) -> list[Edit]:
        """Makes the changes that fit in place, such as DT_RPATH, and returns those that remain."""
        for path, info in list(self.linked_files()):
            if info.is_misaligned:
                elf.realign(path)
            if info.has_runpath:
                elf.retag(path, elf.DT_RUNPATH, elf.DT_RPATH)
                self.files[path] = info._replace(has_runpath=False)
        edits = []
        for path, info in self.linked_files():
            if edit := self._plan_edit(path, info):
                edits.append(edit)
        return edits

    def apply(self, edits: Sequence[Edit], patchelf: Sequence[str]) -> None:
        largest_first = sorted(edits, key=lambda edit: -edit.path.stat().st_size)
        for_each(lambda edit: self._patch(edit, patchelf), largest_first)
        failures = {}
        for edit in edits:
            try:
                self.files[edit.path] = self._verify(edit)
            except BuildError as error:
                failures[edit.path] = error
        if broken := self.unreplaced(failures):
            raise failures[broken[0]]
        self.untouched |= failures.keys()

    def unreplaced(self, failing: Iterable[Path]) -> list[Path]:
        """Returns those of the files for which no other distribution's copy is left."""
        linked = [os.path.relpath(path, self.root) for path, _ in self.linked_files()]
        relative = [os.path.relpath(path, self.root) for path in failing]
        return [self.root / path for path in names.unreplaced(relative, linked)]

    def _patch(self, edit: Edit, patchelf: Sequence[str]) -> None:
        try:
            self._rewrite(edit, patchelf)
        except BuildError:
            # `_verify` judges a file that has such copies, once it knows how those have fared.
            if self.unreplaced([edit.path]):
                raise

    def _rewrite(self, edit: Edit, patchelf: Sequence[str]) -> None:
        def run_patchelf(*options: str) -> None:
            if subprocess.call([*patchelf, *options, edit.path]):
                raise BuildError(
                    f"patchelf could not change {edit.path}. To leave it as it is, list it in its "
                    "package's `untouched` setting."
                )

        for old, new in edit.renames.items():
            run_patchelf("--replace-needed", old, new)
        search_path = ":".join(edit.search_path)
        if edit.is_program:
            loader = self.loader if edit.set_interpreter else self.files[edit.path].interpreter
            entries = {elf.DT_RPATH: search_path}
            programs.edit(edit.path, str(loader), entries, may_copy_itself=self.is_wheel)
        else:
            run_patchelf("--force-rpath", "--set-rpath", search_path)

    def _verify(self, edit: Edit) -> elf.Elf:
        """Reads a rewritten file, and fails unless it is as planned and the loader can map it."""
        before = self.files[edit.path]
        planned_needs = {edit.renames.get(need, need) for need in before.needed}
        with suppress(elf.DamagedElfError):
            after = elf.read_path(edit.path)
            # The loader's status is 2 for a library, and 0 for a program.
            if (
                set(after.needed) == planned_needs
                and after.versions_defined == before.versions_defined
                and list(after.search_path) == edit.search_path
                and after.page_size >= before.page_size
                and subprocess.call([self.loader, "--verify", edit.path]) in (0, 2)
            ):
                return after
        raise BuildError(
            f"{edit.path} did not survive a change of its search path. To leave it as it is, list "
            "it in its package's `untouched` setting."
        )

    def _plan_edit(self, path: Path, info: elf.Elf) -> Edit | None:
        """Returns how the file must change, or None if it finds each library as it is."""
        origins = [entry for entry in info.search_path if _is_origin(entry)]
        renames = {}
        supplier_by_need = {}
        for need in info.needed:
            name = need
            if "/" in need:
                if self.resolve(path, info, need):
                    continue
                name = os.path.basename(need)
                renames[need] = name
            if directory := self._supplier(path, origins, name):
                supplier_by_need[name] = directory

        is_program = _is_program(path, info)
        set_interpreter = is_program and not self._may_stay(info.interpreter or "")
        last_entries = self._last_entries(is_program)

        def loads_from_supplier(need: str) -> bool:
            loaded = self.resolve(path, info, need)
            return loaded is not None and loaded.samefile(supplier_by_need[need] / need)

        if (
            not set_interpreter
            and not renames
            and all(map(self._may_stay, info.search_path))
            and all(map(loads_from_supplier, supplier_by_need))
            and set(last_entries) <= set(info.search_path)
        ):
            return None

        # A library that the plan takes from outside, though the wheel has one too, comes first.
        overriding = []
        for need, directory in supplier_by_need.items():
            if need in self.directories_by_name and not directory.is_relative_to(self.root):
                overriding.append(directory)
        suppliers = sorted(supplier_by_need.values(), key=self._rank)
        reached = {_expand(entry, path) for entry in origins}
        search_path = [*map(str, overriding), *origins]
        for directory in suppliers:
            if directory not in reached:
                search_path.append(self._search_path_entry(directory, path))
        search_path += last_entries
        return Edit(
            path=path,
            search_path=list(dict.fromkeys(search_path)),
            suppliers=list(dict.fromkeys(overriding + suppliers)),
            is_program=is_program,
            set_interpreter=set_interpreter,
            renames=renames,
        )

    def _last_entries(self, is_program: bool) -> list[str]:
        """Returns the end of a search path. A program inherits nothing from the interpreter."""
        if not is_program:
            return list(self.appended)
        inherited = [self.loader.parent, *self.ambient, *libc.directories(self.loader)]
        return [*self.program_directories, *self.appended, *map(str, inherited)]

    def _supplier(self, path: Path, origins: list[str], need: str) -> Path | None:
        """Returns the directory from which the file is to load a library."""
        if names.is_of_the_host(need) or need in names.GLIBC:
            return None
        if need in self.chosen:
            offers = self._offers.get(self.chosen[need], {})
            if need in offers:
                return offers[need]
        origin_directories = [_expand(entry, path) for entry in origins]
        if directory := _first_holding(origin_directories, need):
            return directory
        if need in self.directories_by_name:
            return _nearest(self.directories_by_name[need], path)
        for offers in self._offers.values():
            if need in offers:
                return offers[need]
        return _first_holding(self.ambient, need)

    def _rank(self, directory: Path) -> int:
        """Ranks the package's directories first, then other wheels', then crowded prefixes."""
        if directory.is_relative_to(self.root):
            return 0
        return 1 if "site-packages" in directory.parts else 2

    def _search_path_entry(self, directory: Path, path: Path) -> str:
        if not directory.is_relative_to(self.root):
            return str(directory)
        return f"$ORIGIN/{os.path.relpath(directory, path.parent)}".removesuffix("/.")

    def _may_stay(self, entry: str) -> bool:
        """Tells whether a file may go on naming this directory, library or loader."""
        if "stubs" in entry.split("/") or entry.startswith(tuple(self.build_only)):
            return False
        return _is_origin(entry) or entry in self.appended or entry.startswith(f"{_STORE}/")


def _first_holding(directories: Iterable[Path], name: str) -> Path | None:
    for directory in directories:
        if (directory / name).exists():
            return directory
    return None


def _nearest(directories: Iterable[Path], path: Path) -> Path:
    return max(directories, key=lambda directory: len(os.path.commonpath([directory, path])))


def _is_program(path: Path, info: elf.Elf) -> bool:
    return info.interpreter is not None and not names.is_library(path.name)


def _is_origin(entry: str) -> bool:
    return entry.startswith(("$ORIGIN", "${ORIGIN}")) and "stubs" not in entry.split("/")


def _expand(entry: str, path: Path) -> Path:
    origin = str(path.parent)
    return Path(os.path.normpath(entry.replace("${ORIGIN}", origin).replace("$ORIGIN", origin)))
