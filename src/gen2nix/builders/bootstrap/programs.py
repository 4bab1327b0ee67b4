"""Gives a program another loader and search path, and leaves its code and data in place.

patchelf shifts a program's contents to make room. That breaks some which are not
position-independent, and those that read their own file. Here the new strings go into the padding
after a segment, or else into a new segment at the end.
"""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO, Any

from . import elf
from .job import BuildError

_DT_NULL = 0
_DT_HASH = 4
_DT_STRTAB = 5
_DT_STRSZ = 10
_DT_SYMENT = 11
_DT_GNU_HASH = 0x6FFFFEF5
_DT_RELACOUNT = 0x6FFFFFF9
_PF_W = 2
_PF_R = 4
_ALIGNMENT = 8  # A note must start at a multiple of this.
_LARGEST_LABEL = 256  # A note up to this size holds a build id, or the like.
_LARGEST_PAGE = max(elf.PAGE_SIZES.values())


def edit(path: Path, loader: str, entries: Mapping[int, str], *, may_copy_itself: bool) -> None:
    """Sets the loader, and dynamic entries whose values are strings, such as DT_RPATH.

    A program that copies itself, as Bun does, may not cope with a further segment. So its strings
    may lie outside their section, where the loader finds them and readelf does not.
    """
    with path.open("r+b") as stream:
        _Program(path, stream).edit(loader, entries, may_copy_itself)


def copy_without_debug_info(source: Path, target: Path) -> None:
    """Leaves out the debug information, which is four fifths of the pinned Python.

    What follows it moves by whole pages, so that the loader can still map that.
    """
    with source.open("rb") as stream, target.open("wb") as copy:
        file = elf.open_file(stream)
        segments = [segment.header for segment in file.iter_segments()]
        kept_offsets = [file["e_phoff"], file["e_shoff"]]
        kept_offsets += [segment.p_offset for segment in segments]
        sections = []
        debug_sections = []
        for index in range(file.num_sections()):
            section = file.get_section(index)
            sections.append(section.header)
            if section.name.startswith(".debug_"):
                debug_sections.append(section.header)
            elif section["sh_size"]:
                kept_offsets.append(section["sh_offset"])
        start = min((header.sh_offset for header in debug_sections), default=0)
        end = max((header.sh_offset + header.sh_size for header in debug_sections), default=0)
        stream.seek(0)
        if not debug_sections or any(start < offset < end for offset in kept_offsets):
            copy.write(stream.read())
            return

        removed = (end - start) // _LARGEST_PAGE * _LARGEST_PAGE
        copy.write(stream.read(start).ljust(end - removed, b"\0"))
        stream.seek(end)
        copy.write(stream.read())

        def moved(offset: int) -> int:
            return offset - removed if offset >= end else offset

        for header in debug_sections:
            header.update(sh_type="SHT_NULL", sh_name=0, sh_flags=0, sh_offset=0, sh_size=0)
        for header in sections:
            header.sh_offset = moved(header.sh_offset)
        for header in segments:
            header.p_offset = moved(header.p_offset)
        file.header.update(e_phoff=moved(file["e_phoff"]), e_shoff=moved(file["e_shoff"]))
        copy.seek(0)
        copy.write(file.structs.Elf_Ehdr.build(file.header))
        copy.seek(file["e_phoff"])
        copy.writelines(map(file.structs.Elf_Phdr.build, segments))
        copy.seek(file["e_shoff"])
        copy.writelines(map(file.structs.Elf_Shdr.build, sections))


def _round_up(number: int, unit: int) -> int:
    return (number + unit - 1) // unit * unit


def _c_string(text: str) -> bytes:
    return os.fsencode(text) + b"\0"


class _Program:
    """Holds a program's headers and dynamic entries while they change, and then writes them."""

    def __init__(self, path: Path, stream: IO[bytes]) -> None:
        file = elf.open_file(stream)
        self.path = path
        self.stream = stream
        self.file = file
        self.size = stream.seek(0, os.SEEK_END)
        self.page_size = elf.PAGE_SIZES[file["e_machine"]]
        self.segments = self._read_headers(file.structs.Elf_Phdr, file["e_phoff"], file["e_phnum"])
        self.sections = self._read_headers(file.structs.Elf_Shdr, file["e_shoff"], file["e_shnum"])
        self.dynamic = self._segments("PT_DYNAMIC")[0]
        self.loader = self._segments("PT_INTERP")[0]
        entry_count = self.dynamic.p_filesz // elf.DYNAMIC_ENTRY.size
        data = self._read(self.dynamic.p_offset, entry_count * elf.DYNAMIC_ENTRY.size)
        self.entries = list(elf.DYNAMIC_ENTRY.iter_unpack(data))

    def edit(self, loader: str, entries: Mapping[int, str], may_copy_itself: bool) -> None:
        loader_name = _c_string(loader)
        moved_offset, moved = self._part_to_move(loader_name)
        end, end_address = self._add_strings(entries, _ALIGNMENT + len(moved), may_copy_itself)
        padding = _round_up(end, _ALIGNMENT) - end
        self._move(moved_offset, moved, end + padding, end_address + padding)
        self._set_loader(loader_name)
        self._write_headers()

    def _add_strings(
        self, entries: Mapping[int, str], spare_room: int, may_copy_itself: bool
    ) -> tuple[int, int]:
        """Sets the entries, and returns the offset and address of the room after their strings."""
        first_values = dict(reversed(self.entries))
        old_address = first_values[_DT_STRTAB]
        old_size = first_values[_DT_STRSZ]
        segment = self._segment_at(old_address)
        old_strings = self._read(old_address - segment.p_vaddr + segment.p_offset, old_size)
        new_strings = b"".join(map(_c_string, entries.values()))
        growth = len(new_strings) + spare_room

        room_for_table = self._extend(self._segments("PT_LOAD"), old_size + growth)
        room_for_new_strings = None
        if room_for_table is None and may_copy_itself:
            room_for_new_strings = self._extend([segment], growth)
        if room_for_new_strings:
            # The table stays, and reaches over the rest of its segment to the new strings.
            new_offset, new_address = room_for_new_strings
            address = old_address
            size = new_address - address
            offset = new_offset - size
            self._write(new_offset, [new_strings])
        else:
            offset, address = room_for_table or self._append_segment(old_size + growth)
            size = old_size
            self._write(offset, [old_strings, new_strings])
            for section in self.sections:
                if section.sh_addr == old_address and section.sh_size:
                    section.update(sh_offset=offset, sh_addr=address)
                    section.sh_size = size + len(new_strings)

        self._set_entry(_DT_STRTAB, address)
        self._set_entry(_DT_STRSZ, size + len(new_strings))
        for tag, text in entries.items():
            self._set_entry(tag, size)
            size += len(_c_string(text))
        return offset + size, address + size

    def _part_to_move(self, loader_name: bytes) -> tuple[int, bytes]:
        """Returns the offset and the bytes of what must move, so that the loader's name fits.

        Some programs look for that name in their first page, so the notes after it give way first.
        """
        start = self.loader.p_offset
        if len(loader_name) <= self.loader.p_filesz:
            return start, b""
        for note in self._segments("PT_NOTE"):
            is_next = 0 <= note.p_offset - start - self.loader.p_filesz < _ALIGNMENT
            if is_next and start + len(loader_name) <= note.p_offset + note.p_filesz:
                return note.p_offset, self._read(note.p_offset, note.p_filesz)
        return start, self._read(start, self.loader.p_filesz).ljust(len(loader_name), b"\0")

    def _move(self, old_offset: int, data: bytes, offset: int, address: int) -> None:
        """Moves a segment that no code refers to, with its sections."""
        self._write(offset, [data])
        old_size = len(data)
        if data and old_offset == self.loader.p_offset:
            old_size = self.loader.p_filesz  # The data is padded for the longer name.
        for segment in self.segments:
            within = segment.p_offset - old_offset
            if 0 <= within < old_size and segment.p_type != "PT_LOAD":
                segment.p_offset = offset + within
                segment.update(p_vaddr=address + within, p_paddr=address + within)
        for section in self.sections:
            within = section.sh_offset - old_offset
            if 0 <= within < old_size:
                section.update(sh_offset=offset + within, sh_addr=address + within)

    def _set_loader(self, name: bytes) -> None:
        self._write(self.loader.p_offset, [name])
        self.loader.update(p_filesz=len(name), p_memsz=len(name))
        for section in self.sections:
            if section.sh_offset == self.loader.p_offset and section.sh_size:
                section.sh_size = len(name)

    def _write_headers(self) -> None:
        file = self.file
        entries = [elf.DYNAMIC_ENTRY.pack(tag, value) for tag, value in self.entries]
        self._write(self.dynamic.p_offset, entries)
        self._write(file["e_phoff"], map(file.structs.Elf_Phdr.build, self.segments))
        self._write(file["e_shoff"], map(file.structs.Elf_Shdr.build, self.sections))

    def _extend(self, loads: Iterable[Any], size: int) -> tuple[int, int] | None:
        """Extends a read-only segment into its padding, and returns that offset and address."""
        for load in loads:
            if load.p_flags & _PF_W or load.p_filesz != load.p_memsz:
                continue
            offset = load.p_offset + load.p_filesz
            address = load.p_vaddr + load.p_filesz
            if self._is_padding(offset, size) and self._is_unmapped(load, address + size):
                self._write(offset, [bytes(size)])
                load.p_filesz += size
                load.p_memsz += size
                return offset, address
        return None

    def _is_padding(self, offset: int, size: int) -> bool:
        """Unclaimed bytes are padding only before some other part, and are a payload after all."""
        is_claimed = any(start < offset + size and offset < end for start, end in self._extents())
        is_payload = self._end_of_parts() <= offset < self.size
        return not is_claimed and not is_payload

    def _is_unmapped(self, load: Any, end_address: int) -> bool:
        """Tells whether no later segment has a page that this one needs to reach the address."""
        end_of_page = _round_up(end_address, self.page_size)
        others = self._segments("PT_LOAD")
        return not any(load.p_vaddr < other.p_vaddr < end_of_page for other in others)

    def _append_segment(self, size: int) -> tuple[int, int]:
        """Adds a segment, and returns its offset and its address."""
        end = self._end_of_parts()
        # A program finds an attached payload from the start of its file or from the end.
        payload = self._read(end, self.size - end)
        self._write(self.size, [bytes(size), payload])
        last = self._segments("PT_LOAD")[-1]
        new = self._spare_header()
        free_page = _round_up(last.p_vaddr + last.p_memsz, self.page_size)
        address = free_page + self.size % self.page_size
        new.update(p_type="PT_LOAD", p_flags=_PF_R, p_align=self.page_size, p_offset=self.size)
        new.update(p_vaddr=address, p_paddr=address, p_filesz=size, p_memsz=size)
        self.segments = [segment for segment in self.segments if segment is not new]
        self.segments.insert(self.segments.index(last) + 1, new)
        return self.size, address

    def _spare_header(self) -> Any:
        """Returns a program header that no program needs. A large note may be a payload."""
        labels = [note for note in self._segments("PT_NOTE") if note.p_filesz <= _LARGEST_LABEL]
        spare = [*self._segments("PT_NULL"), *labels, *self._segments("PT_GNU_RELRO")]
        if not spare:
            raise self._no_room()
        return spare[0]

    def _set_entry(self, tag: int, value: int) -> None:
        """A new entry takes a free slot, or else that of one which glibc does not need."""
        tags = [entry[0] for entry in self.entries]
        end = tags.index(_DT_NULL)
        replaced_tags = [tag]
        if tag == elf.DT_RPATH:
            replaced_tags.append(elf.DT_RUNPATH)
        slots = [index for index in range(end) if tags[index] in replaced_tags]
        if slots:
            for index in slots:
                self.entries[index] = (tag, value)
        elif end + 1 < len(tags):
            self.entries[end] = (tag, value)
            self.entries[end + 1] = (_DT_NULL, 0)
        else:
            self.entries[self._spare_slot(tags[:end])] = (tag, value)

    def _spare_slot(self, tags: list[int]) -> int:
        if _DT_RELACOUNT in tags:
            return tags.index(_DT_RELACOUNT)
        if _DT_HASH in tags and _DT_GNU_HASH in tags:
            return tags.index(_DT_HASH)
        if _DT_SYMENT in tags:
            return tags.index(_DT_SYMENT)
        raise self._no_room()

    def _no_room(self) -> BuildError:
        return BuildError(
            f"{self.path} has no room for another loader. To leave it as it is, list it in its "
            "package's `untouched` setting."
        )

    def _extents(self) -> list[tuple[int, int]]:
        """Returns where each part that the headers tell of starts and ends in the file."""
        file = self.file
        parts = [(segment.p_offset, segment.p_filesz) for segment in self.segments]
        for section in self.sections:
            if section.sh_type != "SHT_NOBITS":
                parts.append((section.sh_offset, section.sh_size))
        parts.append((file["e_phoff"], file["e_phnum"] * file["e_phentsize"]))
        parts.append((file["e_shoff"], file["e_shnum"] * file["e_shentsize"]))
        return [(start, start + size) for start, size in parts if size]

    def _end_of_parts(self) -> int:
        return max(end for _, end in self._extents())

    def _segments(self, kind: str) -> list[Any]:
        return [segment for segment in self.segments if segment.p_type == kind]

    def _segment_at(self, address: int) -> Any:
        loads = self._segments("PT_LOAD")
        return next(load for load in loads if 0 <= address - load.p_vaddr < load.p_filesz)

    def _read_headers(self, layout: Any, offset: int, count: int) -> list[Any]:
        self.stream.seek(offset)
        return [layout.parse_stream(self.stream) for _ in range(count)]

    def _read(self, offset: int, size: int) -> bytes:
        self.stream.seek(offset)
        return self.stream.read(size)

    def _write(self, offset: int, parts: Iterable[bytes]) -> None:
        self.stream.seek(offset)
        self.stream.writelines(parts)
