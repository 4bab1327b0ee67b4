"""Unpacks archives that are trusted, or that were checked."""

import shutil
import tarfile
import zipfile
from collections.abc import Callable, Container
from pathlib import Path


class UnsafeArchiveError(Exception):
    """The message says which member breaks which rule."""


def leads_out(path: str) -> bool:
    return path.startswith("/") or ".." in path.split("/")


def extract_tar(
    archive: tarfile.TarFile,
    target: Path,
    skipped: Container[str] = (),
    hard_link: Callable[[Path, Path], object] = shutil.copyfile,
) -> None:
    """Unpacks files, folders and links, in order, without owners, times or special bits."""
    for info in (it for it in archive if it.name not in skipped):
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
        path.chmod(0o755 if info.mode & 0o100 else 0o644)


def extract_zip(archive: zipfile.ZipFile, target: Path) -> None:
    for info in archive.infolist():
        path = Path(archive.extract(info, target))
        if info.external_attr >> 16 & 0o100:
            path.chmod(0o755)


def is_zip(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(2) == b"PK"
