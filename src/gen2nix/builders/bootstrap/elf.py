"""Finds native files, reads those of Linux, and makes two small changes to them in place."""

import os
import re
import struct
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import IO, Any, NamedTuple

from . import names

MACHINES = {"x86_64-linux": 62, "aarch64-linux": 183}
# A kernel for Arm may have pages of 4, 16 or 64 KiB. A file that fits the largest fits all.
PAGE_SIZES = {"EM_X86_64": 2**12, "EM_AARCH64": 2**16}
HEADER_SIZE = 20
NEVER_NATIVE = (".py", ".pyi", ".h", ".hpp", ".cuh", ".cu", ".inl", ".json", ".txt", ".cubin")
MAX_DYNAMIC_ENTRIES = 10_000
DYNAMIC_ENTRY = struct.Struct("<qQ")  # An entry is a tag and a value.
SECTION_HEADER_SIZE = 64

_SMALLEST_PAGE = 2**12
_SHF_ALLOC = 2
_OS_ABIS = (0, 3)  # The numbers stand for System V and Linux.
_FILE_TYPES = (2, 3)  # The numbers stand for ET_EXEC and ET_DYN.
_VER_FLG_WEAK = 2
# A Mac's file holds code for Arm, or for several processors. Java's classes start like the second
# kind, but go on with a version of 45 or more.
_MACH_O = re.compile(rb"\xcf\xfa\xed\xfe\x0c\0\0\x01|\xca\xfe\xba\xbe\0\0\0[\x01-\x08]")
# The numbers stand for SHT_DYNAMIC, SHT_GNU_verdef and SHT_GNU_verneed.
_LINKING_SECTIONS = (6, 0x6FFFFFFD, 0x6FFFFFFE)
_INSPECTED_SECTIONS = (".nv_fatbin", ".note.dlopen", ".rodata", "__nv_relfatbin")

DT_RPATH = 15
DT_RUNPATH = 29
DT_AUDIT = 0x6FFFFEFC


class DamagedElfError(Exception):
    """The file starts as an ELF file and does not go on as one."""


class Elf(NamedTuple):
    interpreter: str | None
    needed: tuple[str, ...]
    search_path: tuple[str, ...]
    has_runpath: bool
    versions_needed: dict[str, tuple[str, ...]]
    versions_defined: frozenset[str]
    sections: dict[str, tuple[int, int]]  # `update` reads these, by their offset and size.
    page_size: int  # The file loads on a kernel whose pages are no larger.
    is_misaligned: bool = False  # A segment claims a larger alignment than it has.

    @property
    def is_foreign(self) -> bool:
        """Tells whether the file is built for this processor but another C library than glibc."""
        loader = os.path.basename(self.interpreter or "libc.so.6")
        return loader not in names.GLIBC or any(map(names.is_other_libc, self.needed))


class Section(NamedTuple):
    header: int  # Its header is at this offset.
    start: int
    size: int


def is_native(header: bytes, platform: str) -> bool:
    """Tells whether the header starts a program or library for the platform. A cubin does not."""
    if names.is_mac(platform):
        return _MACH_O.match(header) is not None
    if len(header) < HEADER_SIZE or header[:6] != b"\x7fELF\x02\x01":
        return False
    kind, machine = struct.unpack_from("<HH", header, 16)
    return header[7] in _OS_ABIS and kind in _FILE_TYPES and machine == MACHINES[platform]


def read(stream: IO[bytes]) -> Elf:
    try:
        return _read(stream)
    except DamagedElfError:
        raise
    except Exception as error:  # pyelftools raises nearly anything on damaged input.
        raise DamagedElfError(str(error) or type(error).__name__) from error


def read_path(path: Path) -> Elf:
    with path.open("rb") as stream:
        return read(stream)


def open_file(stream: IO[bytes]) -> Any:
    """Hides the sections that linking does not read, lest a fault there count as damage."""
    # Most packages hold no ELF file, so a late import saves a cold build of vLLM 6 s.
    from elftools.elf.elffile import ELFFile

    file: Any = ELFFile(stream)
    linking_sections = cache(lambda: list(_linking_sections(file)))

    def iter_sections(type: str | None = None) -> Iterator[Any]:  # pyelftools names the parameter.
        for section in linking_sections():
            if type is None or section["sh_type"] == type:
                yield section

    file.iter_sections = iter_sections
    return file


def _section_headers(file: Any) -> Iterator[tuple[int, str, int]]:
    """Yields each one's index, name and type alone, since parsing all takes half of a read."""
    if not file.num_sections():
        return
    section_names = file.get_section(file.get_shstrndx())
    for index in range(file.num_sections()):
        file.stream.seek(file["e_shoff"] + index * file["e_shentsize"])
        name, kind = struct.unpack("<II", file.stream.read(8))
        yield index, section_names.get_string(name), kind


def _linking_sections(file: Any) -> Iterator[Any]:
    for index, name, kind in _section_headers(file):
        if kind in _LINKING_SECTIONS or name in _INSPECTED_SECTIONS:
            yield file.get_section(index)


def debug_sections(stream: IO[bytes]) -> list[Section]:
    """Returns the sections that only a debugger reads. An object file or a damaged one has none."""
    size = stream.seek(0, os.SEEK_END)
    sections = []
    try:
        file = open_file(stream)
        if file["e_type"] == "ET_REL" or file["e_shentsize"] != SECTION_HEADER_SIZE:
            return []
        for index, name, _ in _section_headers(file):
            if not name.startswith(".debug_"):
                continue
            fields = file.get_section(index).header
            is_unloaded = fields.sh_type == "SHT_PROGBITS" and not fields.sh_flags & _SHF_ALLOC
            if is_unloaded and fields.sh_offset + fields.sh_size <= size:
                header = file["e_shoff"] + index * SECTION_HEADER_SIZE
                sections.append(Section(header, fields.sh_offset, fields.sh_size))
    except Exception:  # pyelftools raises nearly anything on damaged input.
        return []
    return sections


def _read(stream: IO[bytes]) -> Elf:
    size = stream.seek(0, os.SEEK_END)
    file = open_file(stream)
    if file["e_shoff"] + file["e_shnum"] * file["e_shentsize"] > size:
        raise DamagedElfError("it ends before its section table")
    interpreter, tags, is_misaligned = _read_segments(file, size)

    versions_needed = {}
    versions_defined = set()
    sections = {}
    for section in file.iter_sections():
        if section["sh_type"] == "SHT_GNU_verneed":
            for library, versions in _version_entries(section):
                versions_needed[library.name] = _strong_versions(versions)
        elif section["sh_type"] == "SHT_GNU_verdef":
            for _, versions in _version_entries(section):
                versions_defined.add(next(versions).name)
        elif section.name in _INSPECTED_SECTIONS and section["sh_type"] != "SHT_NOBITS":
            sections[section.name] = (section["sh_offset"], section["sh_size"])

    runpath = [tag.runpath for tag in tags if tag["d_tag"] == "DT_RUNPATH"]
    rpath = [tag.rpath for tag in tags if tag["d_tag"] == "DT_RPATH"]
    search_path = ":".join(runpath or rpath)
    return Elf(
        interpreter=interpreter,
        needed=tuple(tag.needed for tag in tags if tag["d_tag"] == "DT_NEEDED"),
        search_path=tuple(search_path.split(":")) if search_path else (),
        has_runpath=bool(runpath),
        versions_needed=versions_needed,
        versions_defined=frozenset(versions_defined),
        sections=sections,
        page_size=_largest_page(file),
        is_misaligned=is_misaligned,
    )


def _largest_page(file: Any) -> int:
    """A segment must lie at the same place in its page as in the file, and share no page."""
    size = PAGE_SIZES.get(file["e_machine"], _SMALLEST_PAGE)
    if size == _SMALLEST_PAGE:
        return size
    end = 0
    for load in file.iter_segments("PT_LOAD"):
        start = load["p_vaddr"]
        while size > _SMALLEST_PAGE and (
            (start - load["p_offset"]) % size or start // size * size < end
        ):
            size //= 2
        end = start + load["p_memsz"]
    return size


def _read_segments(file: Any, size: int) -> tuple[str | None, list[Any], bool]:
    """Returns the interpreter, the dynamic entries, and whether a segment is misaligned."""
    interpreter = None
    is_misaligned = False
    tags: list[Any] = []
    for segment in file.iter_segments():
        if segment["p_filesz"] == 0:
            continue
        if segment["p_offset"] + segment["p_filesz"] > size:
            raise DamagedElfError("it ends inside a segment")
        if _is_misaligned(segment):
            is_misaligned = True
        elif segment["p_type"] == "PT_INTERP":
            interpreter = segment.get_interp_name()
        elif segment["p_type"] == "PT_DYNAMIC":
            if segment["p_filesz"] > MAX_DYNAMIC_ENTRIES * DYNAMIC_ENTRY.size:
                raise DamagedElfError(f"it has over {MAX_DYNAMIC_ENTRIES} dynamic entries")
            tags = list(segment.iter_tags())
    return interpreter, tags, is_misaligned


def _is_misaligned(segment: Any) -> bool:
    distance = segment["p_vaddr"] - segment["p_offset"]
    return bool(segment["p_type"] == "PT_LOAD" and distance % max(segment["p_align"], 1))


def realign(path: Path) -> None:
    """Has misaligned segments claim only what they have. glibc before 2.35 refuses them."""
    with path.open("r+b") as stream:
        file = open_file(stream)
        for index, segment in enumerate(list(file.iter_segments())):
            if _is_misaligned(segment):
                distance = segment["p_vaddr"] - segment["p_offset"]
                segment.header.p_align = distance & -distance  # This is its lowest bit.
                stream.seek(file["e_phoff"] + index * file["e_phentsize"])
                stream.write(file.structs.Elf_Phdr.build(segment.header))


def _version_entries(section: Any) -> Any:
    if section["sh_info"] > min(section["sh_size"], MAX_DYNAMIC_ENTRIES):
        raise DamagedElfError("its table of symbol versions is too long")
    return section.iter_versions()


def _strong_versions(versions: Iterator[Any]) -> tuple[str, ...]:
    return tuple(version.name for version in versions if not version["vna_flags"] & _VER_FLG_WEAK)


def retag(path: Path, old: int, new: int) -> None:
    """Changes the tag of the first dynamic entry that has `old`, in place."""
    with path.open("r+b") as stream:
        dynamic = next(open_file(stream).iter_segments("PT_DYNAMIC"))
        stream.seek(dynamic["p_offset"])
        tags = [tag for tag, _ in DYNAMIC_ENTRY.iter_unpack(stream.read(dynamic["p_filesz"]))]
        stream.seek(dynamic["p_offset"] + DYNAMIC_ENTRY.size * tags.index(old))
        stream.write(struct.pack("<q", new))


def find_all(root: Path, platform: str) -> Iterator[Path]:
    """Yields the native programs and libraries under a directory, whatever their names."""
    for directory, subdirectories, files in os.walk(root):
        if "__pycache__" in subdirectories:
            subdirectories.remove("__pycache__")
        for name in files:
            path = os.path.join(directory, name)
            if name.endswith(NEVER_NATIVE) or os.path.islink(path):
                continue
            with open(path, "rb", buffering=0) as stream:
                if is_native(stream.read(HEADER_SIZE), platform):
                    yield Path(path)
