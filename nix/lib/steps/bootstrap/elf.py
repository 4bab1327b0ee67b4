"""Reads ELF files, and makes the edits that patchelf cannot."""

import os
import struct
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import IO, Any, NamedTuple

from . import names

MACHINES = {"x86_64-linux": 62, "aarch64-linux": 183}
HEADER_SIZE = 20
NEVER_NATIVE = (".py", ".pyi", ".h", ".hpp", ".cuh", ".cu", ".inl", ".json", ".txt", ".cubin")
MAX_DYNAMIC_ENTRIES = 10_000

_LINKING_SECTIONS = ("SHT_DYNAMIC", "SHT_GNU_verneed", "SHT_GNU_verdef")

DT_NEEDED = 1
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
    fatbin: tuple[int, int] | None  # These are the offset and the size of the GPU code.

    @property
    def is_foreign(self) -> bool:
        """Tells whether the file is built for this processor but another C library than glibc."""
        loader = os.path.basename(self.interpreter or "libc.so.6")
        return loader not in names.GLIBC or any(map(names.is_other_libc, self.needed))


def is_native(header: bytes, platform: str) -> bool:
    """Tells whether the header starts a program or library for the platform. A cubin does not."""
    if len(header) < HEADER_SIZE or header[:6] != b"\x7fELF\x02\x01":
        return False
    kind, machine = struct.unpack_from("<HH", header, 16)
    return header[7] in (0, 3) and kind in (2, 3) and machine == MACHINES[platform]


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


def _open(stream: IO[bytes]) -> Any:
    """Hides the sections that linking does not read, lest a fault there count as damage."""
    # Most packages hold no ELF file, so a late import saves a cold build of vLLM 6 s.
    from elftools.elf.elffile import ELFFile

    file: Any = ELFFile(stream)
    wanted = cache(lambda: list(_linking_sections(file)))
    file.iter_sections = lambda type=None: (it for it in wanted() if type in (None, it["sh_type"]))
    return file


def _linking_sections(file: Any) -> Iterator[Any]:
    for index in range(file.num_sections()):
        file.stream.seek(file["e_shoff"] + index * file["e_shentsize"])
        header = file.structs.Elf_Shdr.parse_stream(file.stream)
        name = file.get_section(file.get_shstrndx()).get_string(header["sh_name"])
        if header["sh_type"] in _LINKING_SECTIONS or name == ".nv_fatbin":
            yield file.get_section(index)


def _read(stream: IO[bytes]) -> Elf:
    size = stream.seek(0, os.SEEK_END)
    file = _open(stream)
    if file["e_shoff"] + file["e_shnum"] * file["e_shentsize"] > size:
        raise DamagedElfError("it ends before its section table")
    interpreter = None
    tags: list[Any] = []
    for segment in file.iter_segments():
        if segment["p_filesz"] == 0:
            continue
        if segment["p_offset"] + segment["p_filesz"] > size:
            raise DamagedElfError("it ends inside a segment")
        if segment["p_type"] == "PT_INTERP":
            interpreter = segment.get_interp_name()
        elif segment["p_type"] == "PT_DYNAMIC":
            if segment["p_filesz"] > MAX_DYNAMIC_ENTRIES * 16:
                raise DamagedElfError(f"it has over {MAX_DYNAMIC_ENTRIES} dynamic entries")
            tags = list(segment.iter_tags())

    needed_versions = {}
    defined_versions = set()
    fatbin = None
    for section in file.iter_sections():
        if section["sh_type"] in ("SHT_GNU_verneed", "SHT_GNU_verdef"):
            if section["sh_info"] > min(section["sh_size"], MAX_DYNAMIC_ENTRIES):
                raise DamagedElfError("its table of symbol versions is too long")
            for entry, versions in section.iter_versions():
                if section["sh_type"] == "SHT_GNU_verneed":
                    strong = (it.name for it in versions if not it["vna_flags"] & 2)
                    needed_versions[entry.name] = tuple(strong)
                else:
                    defined_versions.add(next(versions).name)
        elif section.name == ".nv_fatbin" and section["sh_type"] != "SHT_NOBITS":
            fatbin = (section["sh_offset"], section["sh_size"])

    runpath = [tag.runpath for tag in tags if tag["d_tag"] == "DT_RUNPATH"]
    rpath = [tag.rpath for tag in tags if tag["d_tag"] == "DT_RPATH"]
    joined = ":".join(runpath or rpath)
    return Elf(
        interpreter=interpreter,
        needed=tuple(tag.needed for tag in tags if tag["d_tag"] == "DT_NEEDED"),
        search_path=tuple(joined.split(":")) if joined else (),
        has_runpath=bool(runpath),
        versions_needed=needed_versions,
        versions_defined=frozenset(defined_versions),
        fatbin=fatbin,
    )


def retag(path: Path, old: int, new: int) -> None:
    """Changes the tag of the first dynamic entry that has `old`, in place."""
    with path.open("r+b") as stream:
        dynamic = next(_open(stream).iter_segments("PT_DYNAMIC"))
        stream.seek(dynamic["p_offset"])
        tags = [tag for tag, _ in struct.iter_unpack("<qQ", stream.read(dynamic["p_filesz"]))]
        stream.seek(dynamic["p_offset"] + 16 * tags.index(old))
        stream.write(struct.pack("<q", new))


def fix_shared_page(path: Path) -> None:
    """Undoes a fault of patchelf in programs that are not position-independent.

    It can move the dynamic section, which the loader writes to, into a page that the code's
    segment then maps read-only. That one page goes to the first segment, with both rights.
    """
    with path.open("r+b") as stream:
        file = _open(stream)
        if file["e_type"] != "ET_EXEC":
            return
        segments = list(enumerate(segment.header for segment in file.iter_segments()))
        loads = [(index, header) for index, header in segments if header.p_type == "PT_LOAD"]
        if len(loads) < 2:
            return
        first, second = loads[0][1], loads[1][1]
        boundary = -(-(first.p_vaddr + first.p_memsz) // first.p_align) * first.p_align
        overlap = boundary - second.p_vaddr
        same_mapping = first.p_vaddr - first.p_offset == second.p_vaddr - second.p_offset
        if not (same_mapping and first.p_flags & ~second.p_flags and 0 < overlap < second.p_filesz):
            return
        first.p_flags |= second.p_flags
        first.p_filesz = first.p_memsz = boundary - first.p_vaddr
        for name in ("p_offset", "p_vaddr", "p_paddr"):
            second[name] += overlap
        for name in ("p_filesz", "p_memsz"):
            second[name] -= overlap
        for index, header in loads[:2]:
            stream.seek(file["e_phoff"] + index * file["e_phentsize"])
            stream.write(file.structs.Elf_Phdr.build(header))


def find_all(root: Path, platform: str) -> Iterator[Path]:
    """Yields the native programs and libraries under a folder, whatever their names."""
    for folder, subfolders, files in os.walk(root):
        if "__pycache__" in subfolders:
            subfolders.remove("__pycache__")
        for name in files:
            path = os.path.join(folder, name)
            if name.endswith(NEVER_NATIVE) or os.path.islink(path):
                continue
            with open(path, "rb", buffering=0) as stream:
                if is_native(stream.read(HEADER_SIZE), platform):
                    yield Path(path)
