"""Unpacks, joins and byte-compiles trees of files."""

import filecmp
import os
import py_compile
import re
import shutil
import stat
import sys
import tarfile
import warnings
import zipfile
from collections.abc import Callable, Collection, Container, Sequence
from pathlib import Path
from typing import NamedTuple

from .job import batches, for_each

_COST_OF_A_FILE = 2**10  # Each file adds as much time as compiling so many bytes.
_SMALLEST_BATCH = 48 * 2**10
_LARGEST_BATCH = 2 * 2**20
_UNCHECKED = py_compile.PycInvalidationMode.UNCHECKED_HASH

LARGEST_LFS_POINTER = 1024
KERNELS = "share/kernels"  # A prefix has the kernels of the `precompile` setting here.
LFS_REMEDY = (
    "Run `git lfs pull`, and have Nix fetch such files: from Nix 2.27 on, with "
    "`inputs.self.lfs = true` in flake.nix."
)


class UnsafeArchiveError(Exception):
    """The message says which member breaks which rule."""


class Collision(NamedTuple):
    winner: Path
    losers: list[Path]


def leads_out(path: str) -> bool:
    return path.startswith("/") or ".." in path.split("/")


def extract_tar(
    archive: tarfile.TarFile,
    target: Path,
    skipped: Container[str] = (),
    hard_link: Callable[[Path, Path], object] = shutil.copyfile,
) -> None:
    """Unpacks files, directories and links, in order, without owners, times or special bits."""
    for info in archive:
        if info.name in skipped:
            continue
        path = target / info.name
        if leads_out(info.name):
            raise UnsafeArchiveError(f"the path {info.name!r} leads outside it")
        if info.isdir():
            path.mkdir(parents=True, exist_ok=True)
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        if info.issym():
            path.symlink_to(info.linkname)
            continue
        if info.islnk():
            hard_link(target / info.linkname, path)
        else:
            archive.makefile(info, str(path))
        path.chmod(0o755 if info.mode & stat.S_IXUSR else 0o644)


def extract_zip(archive: zipfile.ZipFile, target: Path) -> None:
    for info in archive.infolist():
        path = Path(archive.extract(info, target))
        mode = info.external_attr >> 16
        if mode & stat.S_IXUSR:
            path.chmod(0o755)


def is_zip(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(2) == b"PK"


def merge(sources: Sequence[Path], target: Path, real: Collection[Path] = ()) -> list[Collision]:
    """Links the sources in. Where files differ, the target's wins, then the earliest source's.

    Directories in `real` are made even if one source alone has them, for the caller to add to.
    """
    paths_by_name: dict[str, list[Path]] = {}
    for source in sources:
        for name in os.listdir(source):
            paths_by_name.setdefault(name, []).append(source / name)
    target.mkdir(parents=True, exist_ok=True)

    collisions = []
    for name, paths in sorted(paths_by_name.items()):
        if name == "nix-support":
            continue
        here = target / name
        directories = [path for path in paths if path.is_dir()]
        if os.path.lexists(here):
            if here.is_dir() and not here.is_symlink():
                collisions += merge(directories, here, real)
            continue
        if paths[0] in directories and (len(directories) > 1 or here in real):
            collisions += merge(directories, here, real)
            losers = [path for path in paths if path not in directories]
        else:
            here.symlink_to(paths[0])
            losers = [path for path in paths[1:] if not _have_same_content(paths[0], path)]
        if losers and target.name != "__pycache__":
            collisions.append(Collision(paths[0], losers))
    return collisions


def _have_same_content(first: Path, second: Path) -> bool:
    return first.is_file() and second.is_file() and filecmp.cmp(first, second, shallow=False)


def with_parent_made(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def write_program(path: Path, content: bytes) -> None:
    with_parent_made(path).write_bytes(content)
    path.chmod(0o755)


def write_script(path: Path, interpreter: str, code: str) -> None:
    write_program(path, f"#!{interpreter}\n{code}".encode())


def compile_module(path: Path) -> None:
    py_compile.compile(str(path), invalidation_mode=_UNCHECKED)


def write_pth(path: Path, statements: Sequence[str]) -> None:
    """Has Python run the statements as it starts. Each must begin with `import`."""
    path.write_text("".join(f"{statement}\n" for statement in statements), encoding="utf-8")
    # PEP 829 ends such lines with 3.18. Until then they run earlier, and import less, than a
    # .start file does.
    if sys.version_info >= (3, 18):
        module = "_start_" + re.sub(r"\W", "_", path.stem)
        body = "".join(f"    {statement}\n" for statement in statements)
        path.with_name(f"{module}.py").write_text(f"def start():\n{body}", encoding="utf-8")
        path.with_suffix(".start").write_text(f"{module}:start\n", encoding="utf-8")


def compile_tree(root: Path) -> None:
    sources = []
    for directory, _, files in os.walk(root):
        for name in files:
            if name.endswith(".py") and not _is_test(directory.removeprefix(str(root)), name):
                sources.append(os.path.join(directory, name))
    weighed = [(os.lstat(path).st_size + _COST_OF_A_FILE, path) for path in sorted(sources)]
    for_each(_compile, batches(weighed, _SMALLEST_BATCH, _LARGEST_BATCH))


def _is_test(directory: str, name: str) -> bool:
    """pytest rewrites a test module, and never reads its bytecode. Tests are 3/4 of pandas."""
    return name.startswith("test_") and "tests" in directory.split("/")


def _compile(paths: Sequence[str]) -> None:
    warnings.simplefilter("ignore")
    for path in filter(os.path.exists, paths):
        # Like pip and uv, this passes over templates and files for other Pythons.
        py_compile.compile(path, invalidation_mode=_UNCHECKED, quiet=2)


def is_lfs_pointer(data: bytes) -> bool:
    return data.startswith(b"version https://git-lfs.github.com/spec/") and b"\noid " in data


def is_lfs_pointer_file(path: Path) -> bool:
    is_small = path.is_file() and path.stat().st_size <= LARGEST_LFS_POINTER
    return is_small and is_lfs_pointer(path.read_bytes())
