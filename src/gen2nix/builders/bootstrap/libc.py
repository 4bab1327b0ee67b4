"""Makes the glibc of the store from the sysroot's, which expects to be the host's own."""

import re
import shutil
import struct
import subprocess
from pathlib import Path
from subprocess import PIPE
from typing import NamedTuple

from . import names
from .job import BuildError, Job

# glibc looks at these paths of the host. Each gets a name of the same length that exists nowhere.
_HOST_LIBRARIES = {
    b"/etc/ld.so.cache\0": b"/.no/ld.so.cache\0",
    b"/lib64/\0/usr/lib64/\0": b"/.no64/\0/.no/lib64/\0",
}
_HOST_PATHS = _HOST_LIBRARIES | {
    b"/etc/ld.so.preload\0": b"/.no/ld.so.preload\0",
    b"/usr/lib64/gconv": b"/.no/lib64/gconv",
}
_CHARSETS = b"/.no/lib64/gconv/gconv-modules.cache\0"
_LOCALES = b"/usr/lib/locale\0"
# No store path is as short as those two, so each takes the place of an assertion's text.
_ROOM_FOR_CHARSETS = b"status == __GCONV_OK || status == __GCONV_EMPTY_INPUT || status == __GCONV_I"
_ROOM_FOR_LOCALES = b"(old_top == initial_top (av) && old_size == 0)"
_NEARBY = 32  # The instructions that load a string lie within so many bytes.

# A tunable's record is of 8-byte words. It starts with the name, and has the default soon after.
_STATIC_TLS = re.compile(rb"(?s)glibc\.rtld\.optional_static_tls\0.{73}")
_USUAL_STATIC_TLS = 512
_MORE_STATIC_TLS = 4096


class _Text(NamedTuple):
    address: int
    size: int


class LibcJob(Job):
    sysroot: Path
    platform: str


def build(job: LibcJob) -> None:
    """Keeps the run-time part, with a loader that sees only what `_link_to_the_host` names."""
    lib = job.out / "lib"
    cache = job.out / "gconv.cache"
    shutil.copytree(job.sysroot / "usr/lib64/gconv", lib / "gconv")
    # Later versions have C.UTF-8 built in.
    own_locale = job.sysroot / "usr/lib64/locale/C.utf8"
    needs_locale = own_locale.exists() and b"\0C.UTF-8\0" not in _read_libc(job)
    if needs_locale:
        shutil.copytree(own_locale, job.out / "locale/C.utf8")
    replaced = set()
    for source in sorted((job.sysroot / "lib64").glob("*.so.[0-9]*")):
        data = source.read_bytes()
        for old, new in _HOST_PATHS.items():
            if old in data:
                replaced.add(old)
                data = data.replace(old, new)
        if _CHARSETS in data:
            data = _redirect(data, _CHARSETS, bytes(cache), _ROOM_FOR_CHARSETS, job.platform)
            if needs_locale:
                directories = _LOCALES + bytes(job.out / "locale")
                data = _redirect(data, _LOCALES, directories, _ROOM_FOR_LOCALES, job.platform)
        (lib / source.name).write_bytes(data)
        (lib / source.name).chmod(0o755)
    if replaced != set(_HOST_PATHS):
        raise _unknown_glibc("the host's libraries")

    def run(program: str, *arguments: str | Path) -> "subprocess.CompletedProcess[bytes]":
        loader = next(lib.glob("ld-linux*"))
        command = (loader, "--library-path", lib, job.sysroot / program, *arguments)
        return subprocess.run(command, env={"LANG": "C.UTF-8"}, stdout=PIPE)

    run("usr/sbin/iconvconfig", "--nostdlib", "-o", cache, lib / "gconv")
    if run("usr/bin/iconv", "-f", "EUC-JP", "-t", "CP1250", "/dev/null").returncode:
        raise _unknown_glibc("its character sets")
    if needs_locale and run("usr/bin/locale", "charmap").stdout != b"UTF-8\n":
        raise _unknown_glibc("its locales")
    _link_to_the_host(job.out, job.platform)


def _read_libc(job: LibcJob) -> bytes:
    return (job.sysroot / "lib64/libc.so.6").read_bytes()


def directories(loader: Path) -> list[str]:
    """Returns the directories with links to the host, which end a program's search path."""
    return sorted(map(str, loader.parent.parent.glob("host/*")))


def _link_to_the_host(out: Path, platform: str) -> None:
    """A link has one target, so Debian's, Fedora's and Arch's layouts each get a directory."""
    libraries = [f"libnss_{service}.so.2" for service in names.NAME_SERVICES]
    for number, host in enumerate((f"/usr/lib/{platform}-gnu", "/usr/lib64", "/usr/lib")):
        directory = out / "host" / str(number)
        directory.mkdir(parents=True)
        for name in (*libraries, *names.PRELOADED):
            (directory / name).symlink_to(f"{host}/{name}")


def seeing_the_host(loader: bytes) -> bytes:
    """Returns a loader that falls back on the host's cache, for files that nobody has patched."""
    for old, new in _HOST_LIBRARIES.items():
        loader = loader.replace(new, old)

    def usual_cache(match: re.Match[bytes]) -> bytes:
        return b"/etc/ld.so.cache".ljust(len(match[0]), b"\0")

    # nixpkgs' loader has its cache in the store.
    return re.sub(rb"/[\w/.+-]*/etc/ld\.so\.cache\0", usual_cache, loader)


def with_room_for_preloads(loader: bytes) -> bytes:
    """Returns a loader that sets more thread-local storage aside.

    With an audit library, the loader lays that storage out before it has read LD_PRELOAD, and
    jemalloc's 2.6 KiB do not fit into what is usually left.
    """

    def raised(match: re.Match[bytes]) -> bytes:
        record = b""
        for (word,) in struct.iter_unpack("<Q", match[0]):
            record += struct.pack("<Q", _MORE_STATIC_TLS if word == _USUAL_STATIC_TLS else word)
        return record

    return _STATIC_TLS.sub(raised, loader)


def _unknown_glibc(sought: str) -> BuildError:
    return BuildError(
        f"this build of glibc looks for {sought} in a way that gen2nix cannot change. Restore the "
        "earlier pins.json with git, or upgrade gen2nix."
    )


def _redirect(libc: bytes, old: bytes, new: bytes, room: bytes, platform: str) -> bytes:
    """Points the code that takes the `old` string at a longer one, and corrects its length.

    The only other ways are GCONV_PATH and LOCPATH, which the host's programs would inherit and
    obey. In libc's code and constants, an address is the same as an offset in the file.
    """
    data = bytearray(libc)
    address = libc.index(room)
    if address + len(new) > libc.index(0, address):
        raise BuildError(
            f"the path {new!r} is too long for glibc. Use a store with a shorter path."
        )
    data[address : address + len(new) + 1] = new + b"\0"
    redirect = _redirect_x86 if platform == "x86_64-linux" else _redirect_arm
    redirect(data, _Text(libc.index(b"\0" + old) + 1, len(old)), _Text(address, len(new) + 1))
    return bytes(data)


def _redirect_x86(data: bytearray, old: _Text, new: _Text) -> None:
    """The address is loaded by `lea distance(%rip), REGISTER`, after any `movq $size, N(%rbp)`."""
    size_moves = re.compile(rb"(?s)\x48\xc7\x45.(%b)" % re.escape(struct.pack("<I", old.size)))
    operands = [match.end() for match in re.finditer(rb"(?s)[\x48\x4c]\x8d.", data)]
    for at in operands:
        if data[at : at + 4] == struct.pack("<i", old.address - at - 4):
            struct.pack_into("<i", data, at, new.address - at - 4)
            if move := size_moves.search(bytes(data[at - _NEARBY : at])):
                struct.pack_into("<I", data, at - _NEARBY + move.start(1), new.size)


def _redirect_arm(data: bytearray, old: _Text, new: _Text) -> None:
    """The address is loaded by `adrp xN, page` and `add xN, xN, offset`, by any `mov xM, size`."""

    def adrp(at: int, address: int, register: int) -> int:
        pages = (address >> 12) - (at >> 12)
        return 0x90000000 | (pages & 3) << 29 | (pages >> 2 & 0x7FFFF) << 5 | register

    def add(address: int, register: int) -> int:
        return 0x91000000 | (address & 0xFFF) << 10 | register << 5 | register

    def mov(size: int) -> int:
        return 0xD2800000 | size << 5

    words = memoryview(data)[: len(data) // 4 * 4].cast("I")
    adds = {add(old.address, register): register for register in range(31)}
    for index in [index for index, word in enumerate(words) if word in adds]:
        register = adds[words[index]]
        for before in range(index - _NEARBY // 4, index):
            if words[before] != adrp(4 * before, old.address, register):
                continue
            words[before] = adrp(4 * before, new.address, register)
            words[index] = add(new.address, register)
            for beside in (index - 1, index + 1):
                if words[beside] & ~31 == mov(old.size):
                    words[beside] = mov(new.size) | words[beside] & 31
