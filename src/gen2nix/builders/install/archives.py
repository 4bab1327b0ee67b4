"""Opens wheels and sdists, and refuses those that reach outside their own directory."""

import posixpath
import re
import stat
import tarfile
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..bootstrap.files import UnsafeArchiveError, extract_tar, extract_zip, is_zip, leads_out

# The largest real wheels have about 50,000 files and unpack to about 6 GB.
MAX_FILES = 1_000_000
MAX_BYTES = 64 * 2**30
_MAX_LINKS_FOLLOWED = 40  # Linux gives up after as many.


class Member(NamedTuple):
    name: str
    size: int
    link: str | None = None  # The link's target starts from the archive's root.


# zipfile is to read through ISA-L, with which vLLM's wheels install in 38 s, and not 46 s.
with suppress(ImportError):  # ISA-L has no wheel for one of the Pythons.
    from isal import isal_zlib

    _zipfile: Any = zipfile
    _standard_decompressor = _zipfile._get_decompressor

    def _decompressor(method: int) -> Any:
        if method == zipfile.ZIP_DEFLATED:
            return isal_zlib.decompressobj(-15)  # A zip file's streams have no zlib header.
        return _standard_decompressor(method)

    _zipfile.crc32 = isal_zlib.crc32
    _zipfile._get_decompressor = _decompressor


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
        if leads_out(member.name):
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
    pending = path.split("/")
    here: list[str] = []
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
                if target.startswith("/") or followed > _MAX_LINKS_FOLLOWED:
                    return False
                pending = target.split("/") + pending
                here = []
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


def check_tar(archive: tarfile.TarFile) -> None:
    def describe(info: tarfile.TarInfo) -> Member:
        if info.isdev():
            raise UnsafeArchiveError(f"{info.name!r} is a device or a pipe")
        link = None
        if info.islnk():
            link = info.linkname
        elif info.issym():
            link = posixpath.join(posixpath.dirname(info.name), info.linkname)
        return Member(info.name, info.size, link)

    check(map(describe, archive))


def unpack(path: Path, target: Path) -> Path:
    """Checks and unpacks an sdist, and returns its root: its top directory, if it has only one."""
    target.mkdir(parents=True)
    if is_zip(path):
        with zipfile.ZipFile(path) as zipped:
            check_zip(zipped)
            extract_zip(zipped, target)
    else:
        with tarfile.open(path) as tarred:
            check_tar(tarred)
            extract_tar(tarred, target)
    return only_directory(target)


def only_directory(directory: Path) -> Path:
    entries = list(directory.iterdir())
    return entries[0] if len(entries) == 1 and entries[0].is_dir() else directory


def dist_info(wheel: zipfile.ZipFile) -> str:
    """Returns the name of a wheel's own .dist-info directory."""
    directories = set()
    for name in wheel.namelist():
        if name.endswith(".dist-info/WHEEL") and name.count("/") == 1:
            directories.add(posixpath.dirname(name))
    if not directories:
        raise ValueError("it has no .dist-info/WHEEL")
    if len(directories) > 1:
        raise ValueError("it has more than one .dist-info/WHEEL")
    return directories.pop()


def cubin_architecture(path: str) -> str | None:
    if not path.endswith(".cubin"):
        return None
    numbers = re.findall(r"[sS]m_?(\d{2,3}[af]?)", path)
    return f"sm_{numbers[-1]}" if numbers else None
