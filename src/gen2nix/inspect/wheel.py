"""Finds the facts of a wheel. Large members pass through a temporary file, to bound memory."""

import errno
import posixpath
import re
import shutil
import struct
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, cast

from isal.igzip_lib import IsalError

from gen2nix import data
from gen2nix.builders.bootstrap import elf, files, names
from gen2nix.builders.install import archives
from gen2nix.inspect import native
from gen2nix.inspect.usage import NOT_RUN, Usage
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.facts import ElfFile, Facts, Opens, Shim
from gen2nix.model.text import numbers

_IN_MEMORY = 4 * 2**20
_SCHEMES = {"scripts": "../../../bin/", "data": "../../../", "headers": "../../../include/"}

_METADATA_FIELDS = ("Metadata-Version:", "Name:", "Version:", "Requires-Dist:", "Requires-Python:")

# The cast is needed because the type stub of IsalError declares an instance.
_OF_A_BAD_ZIP = (zipfile.BadZipFile, zlib.error, cast(type[Exception], IsalError), EOFError)

_SONAME = re.compile(rb"lib[\w.+-]+?\.so(?:\.\d+)*")


def inspect(path: Path, file_name: str, package: str, platform: str) -> Facts:
    with _opened(path, file_name) as archive:
        return _inspect(archive, file_name, package, platform)


def remote_metadata(file: Path | IO[bytes], file_name: str, platform: str) -> Facts:
    """Reads what the shim for one of NVIDIA's wheels takes, which is a few kilobytes of it."""
    with _opened(file, file_name) as archive:
        files = [
            ElfFile(path=installed_path(info.filename), checksum=_checksum(info))
            for info in archive.infolist()
            if names.is_library(posixpath.basename(info.filename))
            and elf.is_native(archive.open(info).read(elf.HEADER_SIZE), platform)
        ]
        shim = _shim(archive, archives.dist_info(archive))
    return Facts(
        file=file_name, elf=tuple(sorted(files, key=lambda it: it.path)), shim=shim
    ).remote_metadata()


@contextmanager
def _opened(file: Path | IO[bytes], file_name: str) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(file) as archive:
            archives.check_zip(archive)
            yield archive
    except files.UnsafeArchiveError as error:
        raise Gen2nixError(f"{file_name} is refused: {error}. Lock another version.") from error
    except (*_OF_A_BAD_ZIP, struct.error, KeyError, RuntimeError, ValueError, OSError) as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise  # The disk is at fault, not the file.
        raise Gen2nixError(
            f"{file_name} is not a wheel ({error}). If a proxy or a login page answered in its "
            "place, fix that; otherwise lock another version."
        ) from error


def installed_path(member: str) -> str:
    """Returns where a member of a wheel is installed, relative to site-packages."""
    match = re.match(r"[^/]+\.data/(\w+)/", member)
    return _SCHEMES.get(match[1], "") + member[match.end() :] if match else member


def _inspect(archive: zipfile.ZipFile, file_name: str, package: str, platform: str) -> Facts:
    dist_info = archives.dist_info(archive)
    files, glibcs, loose = [], set[str](), set[str]()
    is_component = data.component_of(package) is not None
    opens: list[Opens] | None = None if is_component else []
    usage = Usage(package, archive.read(f"{dist_info}/METADATA"))
    for info in archive.infolist():
        name = info.filename
        if name.endswith(".py") and info.file_size < _IN_MEMORY and not NOT_RUN.search(name):
            usage.add(installed_path(name), archive.read(info))
        elif architecture := archives.cubin_architecture(name):
            loose.add(architecture)
        elif not name.endswith(elf.NEVER_NATIVE) and info.file_size >= elf.HEADER_SIZE:
            with archive.open(info) as member:
                if not elf.is_native(member.read(elf.HEADER_SIZE), platform):
                    continue
                with tempfile.SpooledTemporaryFile(_IN_MEMORY) as copy:
                    member.seek(0)
                    shutil.copyfileobj(member, copy, 2**18)
                    if file := _describe(copy, info, glibcs, opens):
                        files.append(file)
    for it in opens or ():
        usage.add_native(it)
    needs_driver = is_component or any(file.kernels for file in files)  # Names add nothing then.
    return Facts(
        file=file_name,
        elf=tuple(sorted(files, key=lambda file: file.path)),
        glibc=max(glibcs, key=numbers, default=None),
        loads=tuple(sorted(usage.loads)),
        hints=None if is_component else usage.hints(),
        drivers=None if needs_driver else usage.drivers(),
        opens=None if opens is None else tuple(sorted(opens, key=lambda it: it.path)),
        cubins=tuple(sorted(loose)),
        size=None if is_component else sum(it.file_size for it in archive.infolist()),
        shim=_shim(archive, dist_info) if is_component else None,
    )


def _describe(
    stream: IO[bytes], member: zipfile.ZipInfo, glibcs: set[str], opens: list[Opens] | None
) -> ElfFile | None:
    path = installed_path(member.filename)
    is_library = names.is_library(posixpath.basename(path))
    try:
        info = elf.read(stream)
        kernels = (
            native.read_fatbin(stream, *code) if (code := info.sections.get(".nv_fatbin")) else {}
        )
    except (elf.DamagedElfError, native.DamagedFatbinError) as error:
        is_data = not is_library and not path.startswith(_SCHEMES["scripts"])
        return None if is_data else ElfFile(path=path, damage=str(error))
    if info.is_foreign:
        return None
    if opens is not None:
        opens += native.opens(stream, info, path)
    for need in info.versions_needed.keys() & names.GLIBC:
        glibcs.update(v[6:] for v in info.versions_needed[need] if re.match(r"GLIBC_\d", v))
    return ElfFile(
        path=path,
        needs=tuple(sorted(set(map(posixpath.basename, info.needed)) - names.GLIBC)),
        program=not is_library,
        checksum=_checksum(member),
        kernels=kernels,
    )


def _checksum(member: zipfile.ZipInfo) -> str | None:
    is_nvidias = posixpath.basename(member.filename).startswith(("libcu", "libnv", "libnccl"))
    return f"{member.CRC:08x}-{member.file_size}" if is_nvidias else None


def _shim(archive: zipfile.ZipFile, dist_info: str) -> Shim:
    members = [info for info in archive.infolist() if not info.is_dir()]
    includes, modules, static, other = set(), [], [], []
    for info in members:
        name = info.filename
        if name.endswith("/__init__.py") and not _has_code(archive.read(info)):
            modules.append(name)
        elif "/include/" in name:
            includes.add(name[: name.index("/include/")] + "/include")
        elif name.endswith(".a"):
            static.append(name)
        elif not (name.startswith(dist_info) or "/LICENSE" in name or names.is_library(name)):
            other.append(name)
    header = archive.read(f"{dist_info}/METADATA").decode().replace("\r", "").split("\n\n")[0]
    return Shim(
        dist_info=dist_info,
        metadata=tuple(line for line in header.splitlines() if line.startswith(_METADATA_FIELDS)),
        includes=tuple(sorted(includes)),
        modules=tuple(sorted(modules)),
        archives=tuple(sorted(static)),
        other=tuple(sorted(other)[:3]),
    )


def _has_code(source: bytes) -> bool:
    return any(line.strip() and not line.startswith(b"#") for line in source.splitlines())


def built_libraries(result: Path, platform: str) -> tuple[set[str], set[str]]:
    """Returns the sonames that a package, or a directory's wheel, links and those that it names."""
    linked, named, own = set[str](), set[str](), set[str]()
    with tempfile.TemporaryDirectory() as scratch:
        for wheel in result.glob("*.whl"):
            archives.unpack(wheel, Path(scratch, wheel.name))
        for path in (it for top in (result, Path(scratch)) for it in elf.find_all(top, platform)):
            with suppress(elf.DamagedElfError):
                linked.update(it.rpartition("/")[2] for it in elf.read_path(path).needed)
            named.update(it.decode() for it in _SONAME.findall(path.read_bytes()))
            own.add(path.name)
    return linked - own - names.GLIBC, named - own
