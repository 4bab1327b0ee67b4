"""Finds the facts of a wheel. Large members pass through a temporary file, to bound memory."""

import email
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
from functools import partial
from pathlib import Path
from typing import IO, cast

from gen2nix import data
from gen2nix.builders.bootstrap import elf, names
from gen2nix.builders.bootstrap.files import UnsafeArchiveError
from gen2nix.builders.install import archives, fatbin
from gen2nix.inspect import imports, licences, native
from gen2nix.inspect.usage import NOT_RUN, Usage
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.facts import ElfFile, Facts, Opens, Shim
from gen2nix.model.text import numbers

_IN_MEMORY = 4 * 2**20
_WORTH_TRIMMING = 2**20
_SCHEMES = {"scripts": "../../../bin/", "data": "../../../", "headers": "../../../include/"}
_NVIDIA_PREFIXES = ("libcu", "libnv", "libnccl")
_METADATA_FIELDS = ("Metadata-Version:", "Name:", "Version:", "Requires-Dist:", "Requires-Python:")

_BAD_ZIP_ERRORS: tuple[type[Exception], ...] = (
    *(zipfile.BadZipFile, zlib.error, struct.error),
    *(EOFError, KeyError, OSError, RuntimeError, ValueError),
)
with suppress(ImportError):  # gen2nix as a package of nixpkgs has no isal on a Mac.
    from isal.igzip_lib import IsalError

    # The cast is needed because the type stub of IsalError declares an instance.
    _BAD_ZIP_ERRORS += (cast(type[Exception], IsalError),)

_MODULE = re.compile(r"(\w+)(?:(?:\.[\w-]+)?\.so)?")
_SONAME = re.compile(rb"lib[\w.+-]+?\.so(?:\.\d+)*")


def inspect(path: Path, file_name: str, package: str, platform: str) -> Facts:
    with _opened(path, file_name) as archive:
        return _inspect(archive, file_name, package, platform)


def remote_metadata(file: Path | IO[bytes], file_name: str, platform: str) -> Facts:
    """Reads what the shim for one of NVIDIA's wheels takes, which is a few kilobytes of it."""
    with _opened(file, file_name) as archive:
        libraries = []
        for member in archive.infolist():
            is_library = names.is_library(posixpath.basename(member.filename))
            if is_library and elf.is_native(archive.open(member).read(elf.HEADER_SIZE), platform):
                path = installed_path(member.filename)
                libraries.append(ElfFile(path=path, checksum=_checksum(member)))
        shim = _shim(archive, archives.dist_info(archive))
    libraries.sort(key=lambda library: library.path)
    return Facts(file=file_name, elf=tuple(libraries), shim=shim).remote_metadata()


@contextmanager
def _opened(file: Path | IO[bytes], file_name: str) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(file) as archive:
            archives.check_zip(archive)
            yield archive
    except UnsafeArchiveError as error:
        raise Gen2nixError(f"{file_name} is refused: {error}. Lock another version.") from error
    except _BAD_ZIP_ERRORS as error:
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
    is_component = data.component_of(package) is not None
    metadata = archive.read(f"{dist_info}/METADATA")
    usage = Usage(package, metadata)
    # NVIDIA's libraries are large, and what they open is known.
    native_files = _NativeFiles(platform, reads_opens=not is_component)
    cubins = set()
    static_libraries = []
    sources: dict[str, imports.Reader] = {}
    for member in archive.infolist():
        name = member.filename
        if name.endswith(".py") and member.file_size < _IN_MEMORY and not NOT_RUN.search(name):
            usage.add(installed_path(name), archive.read(member))
            sources[installed_path(name)] = partial(archive.read, member)
        elif architecture := archives.cubin_architecture(name):
            cubins.add(architecture)
        elif name.endswith(".a"):
            if _is_large_host_archive(archive, member):
                static_libraries.append(installed_path(name))
        elif not name.endswith(elf.NEVER_NATIVE) and member.file_size >= elf.HEADER_SIZE:
            native_files.add(archive, member)
    for opens in native_files.opens:
        usage.add_native(opens)

    deferred = imports.deferred(native_files.files, sources)
    files = []
    for file in sorted(native_files.files, key=lambda file: file.path):
        files.append(file.model_copy(update={"deferred_by": deferred.get(file.path, "")}))
    is_worth_changing = any(file.kernels or file.has_debug_info for file in files)
    facts = Facts(
        file=file_name,
        licences=licences.named(email.message_from_bytes(metadata)) if is_worth_changing else (),
        static_libraries=tuple(sorted(static_libraries)),
        elf=tuple(files),
        modules=_modules(archive, package),
        glibc=native_files.glibc(),
        loads=tuple(sorted(usage.loads)),
        cubins=tuple(sorted(cubins)),
    )
    if is_component:
        return facts.model_copy(update={"shim": _shim(archive, dist_info)})
    # A wheel with kernels gets the driver anyway, so the names in its code add nothing.
    has_kernels = any(file.kernels for file in facts.elf)
    update = {
        "hints": usage.hints(),
        "drivers": () if has_kernels else usage.drivers(),
        "bash": usage.bash(),
        "compiles": usage.compiles(),
        "opens": tuple(sorted(native_files.opens, key=lambda opens: opens.path)),
        "size": sum(member.file_size for member in archive.infolist()),
    }
    return facts.model_copy(update=update)


def _is_large_host_archive(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bool:
    """Tells whether a static library lacks GPU code, which a program may link as it runs."""
    if member.file_size < _WORTH_TRIMMING:
        return False
    with archive.open(member) as stream:
        block = stream.read(_IN_MEMORY)
        if not block.startswith(b"!<arch>\n"):
            return False
        while fatbin.SIGNATURE not in block:
            more = stream.read(_IN_MEMORY)
            if not more:
                return True
            block = block[-len(fatbin.SIGNATURE) :] + more
    return False


def _modules(archive: zipfile.ZipFile, package: str) -> tuple[str, ...]:
    modules = set()
    for name in archive.namelist():
        top = installed_path(name).partition("/")[0].removesuffix(".py")
        if name.endswith((".py", ".so")) and (match := _MODULE.fullmatch(top)):
            modules.add(match[1])
    return () if modules == {package.replace("-", "_")} else tuple(sorted(modules))


class _NativeFiles:
    """Takes a wheel's members one by one, and keeps the facts of the platform's native files."""

    def __init__(self, platform: str, *, reads_opens: bool) -> None:
        self._platform = platform
        self._reads_opens = reads_opens
        self.files: list[ElfFile] = []
        self._glibc_by_path: dict[str, str] = {}
        self.opens: list[Opens] = []

    def add(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> None:
        with archive.open(member) as stream:
            if not elf.is_native(stream.read(elf.HEADER_SIZE), self._platform):
                return
            if names.is_mac(self._platform):  # It links nothing that we supply.
                path = installed_path(member.filename)
                self.files.append(ElfFile(path=path, program=not path.endswith((".dylib", ".so"))))
                return
            with tempfile.SpooledTemporaryFile(_IN_MEMORY) as copy:
                stream.seek(0)
                shutil.copyfileobj(stream, copy, 2**18)
                self._add_elf_file(copy, member)

    def glibc(self) -> str | None:
        """Returns the version that the files need. Of copies for distributions, the oldest does."""
        versions: dict[str, list[str]] = {}
        for path, version in self._glibc_by_path.items():
            versions.setdefault(names.without_distribution(path), []).append(version)
        needed = [min(of_copies, key=numbers) for of_copies in versions.values()]
        return max(needed, key=numbers, default=None)

    def _add_elf_file(self, stream: IO[bytes], member: zipfile.ZipInfo) -> None:
        path = installed_path(member.filename)
        is_library = names.is_library(posixpath.basename(path))
        try:
            info = elf.read(stream)
            kernels = fatbin.kernels(stream, info)
        except (elf.DamagedElfError, fatbin.DamagedFatbinError) as error:
            # Any other damaged file is taken for data.
            if is_library or path.startswith(_SCHEMES["scripts"]):
                self.files.append(ElfFile(path=path, damage=str(error)))
            return
        if info.is_foreign:
            return
        if self._reads_opens:
            self.opens += native.opens(stream, info, path)
        glibcs = []
        for library in info.versions_needed.keys() & names.GLIBC:
            for version in info.versions_needed[library]:
                if re.match(r"GLIBC_\d", version):
                    glibcs.append(version.removeprefix("GLIBC_"))
        if glibcs:
            self._glibc_by_path[path] = max(glibcs, key=numbers)
        needed = {posixpath.basename(library) for library in info.needed}
        debug_size = sum(section.size for section in elf.debug_sections(stream))
        file = ElfFile(
            path=path,
            has_debug_info=debug_size >= _WORTH_TRIMMING,
            needs=tuple(sorted(needed - names.GLIBC)),
            program=not is_library,
            checksum=_checksum(member),
            kernels=kernels,
        )
        self.files.append(file)


def _checksum(member: zipfile.ZipInfo) -> str | None:
    is_from_nvidia = posixpath.basename(member.filename).startswith(_NVIDIA_PREFIXES)
    return f"{member.CRC:08x}-{member.file_size}" if is_from_nvidia else None


def _shim(archive: zipfile.ZipFile, dist_info: str) -> Shim:
    includes = set()
    modules = []
    static_libraries = []
    other = []
    for member in archive.infolist():
        if member.is_dir():
            continue
        name = member.filename
        if name.endswith("/__init__.py") and not _has_code(archive.read(member)):
            modules.append(name)
        elif "/include/" in name:
            includes.add(name[: name.index("/include/")] + "/include")
        elif name.endswith(".a"):
            static_libraries.append(name)
        elif not (name.startswith(dist_info) or "/LICENSE" in name or names.is_library(name)):
            other.append(name)
    header = archive.read(f"{dist_info}/METADATA").decode().replace("\r", "").split("\n\n")[0]
    return Shim(
        dist_info=dist_info,
        metadata=tuple(line for line in header.splitlines() if line.startswith(_METADATA_FIELDS)),
        includes=tuple(sorted(includes)),
        modules=tuple(sorted(modules)),
        archives=tuple(sorted(static_libraries)),
        other=tuple(sorted(other)[:3]),
    )


def _has_code(source: bytes) -> bool:
    return any(line.strip() and not line.startswith(b"#") for line in source.splitlines())


def built_kernels(result: Path, platform: str) -> tuple[ElfFile, ...]:
    """Returns those files of an installed package that have GPU code."""
    files = []
    for path in sorted(elf.find_all(result, platform)):
        with path.open("rb") as stream, suppress(elf.DamagedElfError, fatbin.DamagedFatbinError):
            if kernels := fatbin.kernels(stream, elf.read(stream)):
                name = str(path.relative_to(result)).rpartition("/site-packages/")[2]
                files.append(ElfFile(path=name, kernels=kernels))
    return tuple(files)


def built_libraries(result: Path, platform: str) -> tuple[set[str], set[str]]:
    """Returns the sonames that a package, or a directory's wheel, links and those that it names."""
    linked: set[str] = set()
    named: set[str] = set()
    contained: set[str] = set()
    if names.is_mac(platform):  # Its files name their libraries by store path.
        return linked, named
    with tempfile.TemporaryDirectory() as scratch:
        for wheel in result.glob("*.whl"):
            archives.unpack(wheel, Path(scratch, wheel.name))
        for path in (*elf.find_all(result, platform), *elf.find_all(Path(scratch), platform)):
            with suppress(elf.DamagedElfError):
                linked.update(map(posixpath.basename, elf.read_path(path).needed))
            named.update(soname.decode() for soname in _SONAME.findall(path.read_bytes()))
            contained.add(path.name)
    return linked - contained - names.GLIBC, named - contained
