"""Gives a program another loader and search path, and leaves its code and data in place.

patchelf shifts a program's contents to make room. That breaks some which are not
position-independent, and those that read their own file. Here the new strings go into the padding
after a segment, or else into a new segment at the end.
"""

import os
import struct
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO, Any

from . import elf
from .job import BuildError

_DT_NULL, _DT_HASH, _DT_STRTAB, _DT_STRSZ, _DT_SYMENT = 0, 4, 5, 10, 11
_DT_GNU_HASH, _DT_RELACOUNT = 0x6FFFFEF5, 0x6FFFFFF9
_PF_W, _PF_R = 2, 4
_ALIGNMENT = 8  # Notes need this.
_LARGEST_LABEL = 256  # A note up to this size holds a build id, or the like.
_PAGES = {"EM_X86_64": 2**12, "EM_AARCH64": 2**16}


def edit(path: Path, loader: str, entries: Mapping[int, str], *, may_copy_itself: bool) -> None:
    """Sets the loader, and dynamic entries whose values are strings, such as DT_RPATH.

    A program that copies itself, as Bun does, may not cope with a further segment. So its strings
    may lie outside their section, where the loader finds them and readelf does not.
    """
    with path.open("r+b") as stream:
        _Program(path, stream).edit(loader, entries, may_copy_itself)


def _aligned(number: int, page: int) -> int:
    return -(-number // page) * page


class _Program:
    def __init__(self, path: Path, stream: IO[bytes]) -> None:
        self.path, self.stream, self.file = path, stream, elf.open_file(stream)
        file, self.size = self.file, stream.seek(0, os.SEEK_END)
        self.page = _PAGES[file["e_machine"]]
        self.segments = self._table(file.structs.Elf_Phdr, file["e_phoff"], file["e_phnum"])
        self.sections = self._table(file.structs.Elf_Shdr, file["e_shoff"], file["e_shnum"])
        self.dynamic, self.loader = self._segments("PT_DYNAMIC")[0], self._segments("PT_INTERP")[0]
        listed = self._read(self.dynamic.p_offset, self.dynamic.p_filesz // 16 * 16)
        self.entries = list(struct.iter_unpack("<qQ", listed))

    def edit(self, loader: str, entries: Mapping[int, str], may_copy_itself: bool) -> None:
        values = dict(reversed(self.entries))
        table, size = values[_DT_STRTAB], values[_DT_STRSZ]
        loads = self._segments("PT_LOAD")
        home = next(it for it in loads if 0 <= table - it.p_vaddr < it.p_filesz)
        old = self._read(table - home.p_vaddr + home.p_offset, size)
        name, *texts = (os.fsencode(text) + b"\0" for text in (loader, *entries.values()))
        new = b"".join(texts)
        start, moved = self._making_room(name)
        more = len(new) + _ALIGNMENT + len(moved)

        place = self._extend(loads, size + more)
        if not place and may_copy_itself and (beyond := self._extend([home], more)):
            size = beyond[1] - table
            offset, address = beyond[0] - size, table
            self._write(offset + size, [new])
        else:
            offset, address = place or self._append(size + more)
            self._write(offset, [old, new])
            for header in (it for it in self.sections if it.sh_addr == table and it.sh_size):
                header.update(sh_offset=offset, sh_addr=address, sh_size=size + len(new))
        self._set(_DT_STRTAB, address)
        self._set(_DT_STRSZ, size + len(new))
        for number, tag in enumerate(entries):
            self._set(tag, size + sum(map(len, texts[:number])))

        target = _aligned(offset + size + len(new), _ALIGNMENT)
        self._move(start, moved, target, target - offset + address)
        self._set_loader(name)
        file = self.file
        self._write(self.dynamic.p_offset, (struct.pack("<qQ", *it) for it in self.entries))
        self._write(file["e_phoff"], map(file.structs.Elf_Phdr.build, self.segments))
        self._write(file["e_shoff"], map(file.structs.Elf_Shdr.build, self.sections))

    def _making_room(self, name: bytes) -> tuple[int, bytes]:
        """Returns what must move for the loader's name, and where it is.

        Some programs look for that name in their first page, so the notes after it give way first.
        """
        start = self.loader.p_offset
        if len(name) <= self.loader.p_filesz:
            return start, b""
        for note in self._segments("PT_NOTE"):
            is_next = 0 <= note.p_offset - start - self.loader.p_filesz < _ALIGNMENT
            if is_next and start + len(name) <= note.p_offset + note.p_filesz:
                return note.p_offset, self._read(note.p_offset, note.p_filesz)
        return start, self._read(start, self.loader.p_filesz).ljust(len(name), b"\0")

    def _move(self, start: int, data: bytes, offset: int, address: int) -> None:
        """Moves a segment that no code refers to, with its sections."""
        self._write(offset, [data])
        size = self.loader.p_filesz if start == self.loader.p_offset and data else len(data)
        for it in self.segments:
            if 0 <= (within := it.p_offset - start) < size and it.p_type != "PT_LOAD":
                it.p_offset, it.p_vaddr = offset + within, address + within
                it.p_paddr = it.p_vaddr
        for it in self.sections:
            if 0 <= (within := it.sh_offset - start) < size:
                it.update(sh_offset=offset + within, sh_addr=address + within)

    def _set_loader(self, name: bytes) -> None:
        self._write(self.loader.p_offset, [name])
        self.loader.update(p_filesz=len(name), p_memsz=len(name))
        for it in self.sections:
            if it.sh_offset == self.loader.p_offset and it.sh_size:
                it.sh_size = len(name)

    def _extend(self, loads: Iterable[Any], size: int) -> tuple[int, int] | None:
        """Extends a read-only segment into its padding, and returns that offset and address."""
        extents = self._extents()
        for load in (it for it in loads if not it.p_flags & _PF_W and it.p_filesz == it.p_memsz):
            offset, address = load.p_offset + load.p_filesz, load.p_vaddr + load.p_filesz
            reach = _aligned(address + size, self.page)
            later = (it for it in self._segments("PT_LOAD") if it.p_vaddr > load.p_vaddr)
            is_used = any(start < offset + size and offset < end for start, end in extents)
            # Unclaimed bytes are padding only before some other part, and are a payload after all.
            is_payload = self.size > offset >= max(end for _, end in extents)
            if not (is_used or is_payload or any(it.p_vaddr < reach for it in later)):
                self._write(offset, [bytes(size)])
                load.p_filesz = load.p_memsz = load.p_filesz + size
                return offset, address
        return None

    def _append(self, size: int) -> tuple[int, int]:
        """Adds a segment, and returns its offset and its address."""
        end = max(end for _, end in self._extents())
        # A program finds an attached payload from the start of its file or from the end.
        self._write(self.size, [bytes(size), self._read(end, self.size - end)])
        last, new = self._segments("PT_LOAD")[-1], self._spare_header()
        address = _aligned(last.p_vaddr + last.p_memsz, self.page) + self.size % self.page
        new.update(p_type="PT_LOAD", p_flags=_PF_R, p_align=self.page, p_offset=self.size)
        new.update(p_vaddr=address, p_paddr=address, p_filesz=size, p_memsz=size)
        self.segments = [it for it in self.segments if it is not new]
        self.segments.insert(self.segments.index(last) + 1, new)
        return self.size, address

    def _spare_header(self) -> Any:
        """Returns a program header that no program needs. A large note may be a payload."""
        notes = (it for it in self._segments("PT_NOTE") if it.p_filesz <= _LARGEST_LABEL)
        for header in (*self._segments("PT_NULL"), *notes, *self._segments("PT_GNU_RELRO")):
            return header
        raise self._no_room()

    def _set(self, tag: int, value: int) -> None:
        """A new entry takes a free place, or else that of one which glibc does without."""
        tags = [it for it, _ in self.entries]
        end = tags.index(_DT_NULL)
        spare = [_DT_RELACOUNT, *[_DT_HASH] * (_DT_GNU_HASH in tags), _DT_SYMENT]
        same = (tag, elf.DT_RUNPATH) if tag == elf.DT_RPATH else (tag,)
        places = [index for index in range(end) if tags[index] in same]
        if not places and end + 1 < len(tags):
            places, self.entries[end + 1] = [end], (_DT_NULL, 0)
        places = places or [tags.index(it) for it in spare if it in tags[:end]][:1]
        if not places:
            raise self._no_room()
        for index in places:
            self.entries[index] = tag, value

    def _no_room(self) -> BuildError:
        return BuildError(
            f"{self.path} has no room for another loader. To leave it as it is, list it in its "
            "package's `untouched` setting."
        )

    def _extents(self) -> list[tuple[int, int]]:
        """Returns where each part that the headers tell of starts and ends in the file."""
        file = self.file
        parts = [(it.p_offset, it.p_filesz) for it in self.segments]
        parts += [(it.sh_offset, it.sh_size) for it in self.sections if it.sh_type != "SHT_NOBITS"]
        parts.append((file["e_phoff"], file["e_phnum"] * file["e_phentsize"]))
        parts.append((file["e_shoff"], file["e_shnum"] * file["e_shentsize"]))
        return [(start, start + size) for start, size in parts if size]

    def _segments(self, kind: str) -> list[Any]:
        return [it for it in self.segments if it.p_type == kind]

    def _table(self, layout: Any, offset: int, count: int) -> list[Any]:
        self.stream.seek(offset)
        return [layout.parse_stream(self.stream) for _ in range(count)]

    def _read(self, offset: int, size: int) -> bytes:
        self.stream.seek(offset)
        return self.stream.read(size)

    def _write(self, offset: int, parts: Iterable[bytes]) -> None:
        self.stream.seek(offset)
        self.stream.writelines(parts)
