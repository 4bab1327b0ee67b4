"""Opens wheels and sdists, and refuses those that reach outside their own folder."""

from __future__ import annotations

import posixpath
import stat
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import tarfile

# The largest real wheels have about 50,000 files and unpack to about 6 GB.
MAX_FILES = 1_000_000
MAX_BYTES = 64 * 2**30


class UnsafeArchiveError(Exception):
    """Says which member breaks which rule."""


class Member(NamedTuple):
    name: str
    size: int
    link: str | None = None  # its target, seen from the archive's root


def use_fast_inflater() -> None:
    """Makes zipfile read through ISA-L, which is over twice as fast as zlib, where it is there."""
    try:
        from isal import isal_zlib
    except ImportError:
        return

    module: Any = zipfile
    standard = module._get_decompressor
    module.crc32 = isal_zlib.crc32
    module._get_decompressor = lambda method: (
        isal_zlib.decompressobj(-15) if method == zipfile.ZIP_DEFLATED else standard(method)
    )


def _leads_out(path: str) -> bool:
    return path.startswith("/") or ".." in path.split("/")


def check(members: Iterable[Member]) -> None:
    total = 0
    links = {}
    paths = []
    for member in members:
        total += member.size
        paths.append(member.name)
        if len(paths) > MAX_FILES:
            raise UnsafeArchiveError(f"it has more than the limit of {MAX_FILES:,} files")
        if total > MAX_BYTES:
            raise UnsafeArchiveError(f"it unpacks to more than the limit of {MAX_BYTES >> 30} GiB")
        if _leads_out(member.name):
            raise UnsafeArchiveError(f"the path {member.name!r} leads outside it")
        if member.link is not None:
            links[posixpath.normpath(member.name)] = member.link
    if not links:
        return
    for path in map(posixpath.normpath, paths):
        if any(str(parent) in links for parent in Path(path).parents):
            raise UnsafeArchiveError(f"the path {path!r} passes through a link")
    for path in links:
        if not _stays_inside(path, links):
            raise UnsafeArchiveError(f"the link {path!r} leads outside it")


def _stays_inside(path: str, links: dict[str, str]) -> bool:
    """Follows a link part by part, as the kernel would, through the archive's other links."""
    pending, here = path.split("/"), list[str]()
    followed = 0
    while pending:
        part = pending.pop(0)
        if part == "..":
            if not here:
                return False
            here.pop()
        elif part not in ("", "."):
            here.append(part)
            target = links.get("/".join(here))
            if target is not None:
                followed += 1
                if target.startswith("/") or followed > 40:
                    return False
                pending, here = target.split("/") + pending, []
    return True


def check_zip(archive: zipfile.ZipFile) -> None:
    def describe(info: zipfile.ZipInfo) -> Member:
        link = None
        if stat.S_ISLNK(info.external_attr >> 16):
            with archive.open(info) as stream:
                target = stream.read(4096).decode(errors="replace")
            link = posixpath.join(posixpath.dirname(info.filename), target)
        return Member(info.filename, info.file_size, link)

    check(map(describe, archive.infolist()))


def dist_info(wheel: zipfile.ZipFile) -> str:
    """The name of a wheel's own .dist-info folder."""
    files = (name for name in wheel.namelist() if name.endswith(".dist-info/WHEEL"))
    found = {posixpath.dirname(name) for name in files if name.count("/") == 1}
    if len(found) != 1:
        raise ValueError(f"it has {'more than one' if found else 'no'} .dist-info/WHEEL")
    return found.pop()


def check_tar(archive: tarfile.TarFile) -> None:
    def describe(info: tarfile.TarInfo) -> Member:
        if info.isdev():
            raise UnsafeArchiveError(f"{info.name!r} is a device or a pipe")
        link = info.linkname if info.islnk() else None
        if info.issym():
            link = posixpath.join(posixpath.dirname(info.name), info.linkname)
        return Member(info.name, info.size, link)

    check(map(describe, archive))


def extract_tar(archive: tarfile.TarFile, target: Path) -> None:
    """Unpacks files, folders and links, in order, without owners, times or special bits."""
    for info in archive:
        path = target / info.name
        if _leads_out(info.name):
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
            path.write_bytes((target / info.linkname).read_bytes())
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


def unpack(path: Path, target: Path) -> Path:
    """Checks and unpacks an sdist. Returns its root: the one top folder, if it has only that."""
    import tarfile  # late: a wheel's build has no use for it

    target.mkdir(parents=True)
    if is_zip(path):
        with zipfile.ZipFile(path) as zipped:
            check_zip(zipped)
            extract_zip(zipped, target)
    else:
        with tarfile.open(path) as tarred:
            check_tar(tarred)
            extract_tar(tarred, target)
    return only_folder(target)


def only_folder(folder: Path) -> Path:
    entries = list(folder.iterdir())
    return entries[0] if len(entries) == 1 and entries[0].is_dir() else folder
