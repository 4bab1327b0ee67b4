"""Makes the glibc of the store from the sysroot's, which expects to be the host's own."""

import re
import shutil
import struct
import subprocess
from pathlib import Path

from . import names
from .job import BuildError, Job

# glibc looks at these paths of the host. Each gets a name of the same length that exists nowhere.
_HOST_PATHS = {
    b"/etc/ld.so.cache\0": b"/.no/ld.so.cache\0",
    b"/etc/ld.so.preload\0": b"/.no/ld.so.preload\0",
    b"/lib64/\0/usr/lib64/\0": b"/.no64/\0/.no/lib64/\0",
    b"/usr/lib64/gconv": b"/.no/lib64/gconv",
}
_CHARSETS = b"/.no/lib64/gconv/gconv-modules.cache\0"
# No store path is as short as that one, so ours takes the place of an assertion's text.
_ASSERTION = b"status == __GCONV_OK || status == __GCONV_EMPTY_INPUT || status == __GCONV_ILLEGAL"


class LibcJob(Job):
    sysroot: Path
    platform: str


def build(job: LibcJob) -> None:
    """Keeps the run-time part, with a loader that sees only the host's name services."""
    lib = job.out / "lib"
    cache = job.out / "gconv.cache"
    shutil.copytree(job.sysroot / "usr/lib64/gconv", lib / "gconv")
    replaced = set()
    for source in sorted((job.sysroot / "lib64").glob("*.so.[0-9]*")):
        data = source.read_bytes()
        for old, new in _HOST_PATHS.items():
            if old in data:
                replaced.add(old)
                data = data.replace(old, new)
        if _CHARSETS in data:
            data = _redirect_charsets(data, bytes(cache), job.platform)
        (lib / source.name).write_bytes(data)
        (lib / source.name).chmod(0o755)
    if replaced != set(_HOST_PATHS):
        raise BuildError("this glibc looks for the host's libraries in an unknown way")

    def run(program: str, *arguments: str | Path) -> int:
        loader = next(lib.glob("ld-linux*"))
        return subprocess.call([loader, "--library-path", lib, job.sysroot / program, *arguments])

    run("usr/sbin/iconvconfig", "--nostdlib", "-o", cache, lib / "gconv")
    if run("usr/bin/iconv", "-f", "EUC-JP", "-t", "CP1250", "/dev/null"):
        raise BuildError("this glibc looks for its character sets in an unknown way")
    _link_name_services(job.out, job.platform)


def directories(loader: Path) -> list[str]:
    """Returns the directories with the host's name services, which end a program's search path."""
    return sorted(map(str, loader.parent.parent.glob("name-services/*")))


def _link_name_services(out: Path, platform: str) -> None:
    """A link has one target, so Debian's, Fedora's and Arch's layouts each get a directory."""
    for number, host in enumerate((f"/usr/lib/{platform}-gnu", "/usr/lib64", "/usr/lib")):
        directory = out / "name-services" / str(number)
        directory.mkdir(parents=True)
        for service in names.NAME_SERVICES:
            name = f"libnss_{service}.so.2"
            (directory / name).symlink_to(f"{host}/{name}")


def _redirect_charsets(libc: bytes, cache: bytes, platform: str) -> bytes:
    """Points the code that opens iconv's list of modules at another file.

    The only other way is GCONV_PATH, which the host's programs would inherit and obey. In libc's
    code and constants, an address is the same as an offset in the file.
    """
    data = bytearray(libc)
    old = libc.index(_CHARSETS)
    new = libc.index(_ASSERTION)
    if new + len(cache) > libc.index(0, new):
        raise BuildError(f"the store path {cache.decode()} is too long for glibc")
    data[new : new + len(cache) + 1] = cache + b"\0"
    if platform == "x86_64-linux":
        _redirect_x86(data, old, new)
    else:
        _redirect_arm(data, old, new)
    return bytes(data)


def _redirect_x86(data: bytearray, old: int, new: int) -> None:
    """The address is loaded by `lea distance(%rip), %rdi`."""
    operands = [match.end() for match in re.finditer(b"\x48\x8d\x3d", data)]
    for at in operands:
        if data[at : at + 4] == struct.pack("<i", old - at - 4):
            struct.pack_into("<i", data, at, new - at - 4)


def _redirect_arm(data: bytearray, old: int, new: int) -> None:
    """The address is loaded by `adrp x0, page` and, soon after, `add x0, x0, offset`."""

    def adrp(at: int, address: int) -> bytes:
        pages = (address >> 12) - (at >> 12)
        return struct.pack("<I", 0x90000000 | (pages & 3) << 29 | (pages >> 2 & 0x7FFFF) << 5)

    def add(address: int) -> bytes:
        return struct.pack("<I", 0x91000000 | (address & 0xFFF) << 10)

    add_offsets = [match.start() for match in re.finditer(re.escape(add(old)), data)]
    for add_at in add_offsets:
        for adrp_at in range(add_at - 32, add_at, 4):
            if data[adrp_at : adrp_at + 4] == adrp(adrp_at, old):
                data[adrp_at : adrp_at + 4] = adrp(adrp_at, new)
                data[add_at : add_at + 4] = add(new)
