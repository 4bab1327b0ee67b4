"""Reads from a native file which libraries it may open, and which GPUs it has code for."""

import re
import struct
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Literal

from pydantic import TypeAdapter, ValidationError

from gen2nix.builders.bootstrap import elf, names
from gen2nix.model.base import Stored
from gen2nix.model.facts import Opens

# Rust and Go put no zero between their strings, so a name may start or end inside a word.
_NAME = re.compile(rb"lib[\w+.-]{1,40}?\.so(?:\.\d{1,3})*")
_NOTE = re.compile(rb"FDO\0(\[[^\0]*)")
_CHUNK = 2**22
_OVERLAP = 64  # Chunks overlap, so that a name on a boundary is read whole.

_SIGNATURE = struct.pack("<IH", 0xBA55ED50, 1)  # The magic is followed by the only version.
# A fat binary starts with the magic, its version, its header size and the size of its entries.
_HEADER = struct.Struct("<4sHHQ")
# An entry starts with its kind, version, header size, payload size, architecture and flags.
_ENTRY = struct.Struct("<HHIQ12xI8xQ")
_PREFIXES = {1: "compute", 2: "sm", 8: "lto", 16: "sm"}
_ONE_CHIP = 0x100000
_ONE_FAMILY = 0x200000

# cuBLASLt, the largest real case, has about 6,000.
MAX_ENTRIES = 1_000_000


class DamagedFatbinError(Exception):
    """The message says where the section stops making sense."""


class _DlopenNote(Stored):
    """One entry of a `.note.dlopen`. Any of its sonames will do."""

    soname: tuple[str, ...]
    priority: Literal["required", "recommended", "suggested"] = "recommended"


def opens(stream: IO[bytes], info: elf.Elf, path: str) -> Iterator[Opens]:
    mentioned = set(_library_names(stream, *info.sections.get(".rodata", (0, 0))))
    for note in _dlopen_notes(stream, *info.sections.get(".note.dlopen", (0, 0))):
        if note.priority == "suggested":
            mentioned.update(note.soname)
        else:
            yield Opens(path=path, names=note.soname, is_declared=True)
    file_name = path.rpartition("/")[2]
    mentioned -= {*info.needed, *names.GLIBC, file_name}
    if mentioned:
        yield Opens(path=path, names=tuple(sorted(mentioned)))


def _library_names(stream: IO[bytes], offset: int, size: int) -> Iterator[str]:
    for start in range(0, size, _CHUNK):
        stream.seek(offset + start)
        text = stream.read(min(_CHUNK + _OVERLAP, size - start))
        for match in _NAME.finditer(text):
            if match.start() >= _CHUNK:  # The next chunk has this name.
                break
            name = match[0].decode()
            yield name
            starts_inside_a_word = text[match.start() - 1 : match.start()].isalnum()
            if starts_inside_a_word:
                yield name[name.rindex("lib") :]


def _dlopen_notes(stream: IO[bytes], offset: int, size: int) -> Iterator[_DlopenNote]:
    stream.seek(offset)
    for text in _NOTE.findall(stream.read(min(size, _CHUNK))):
        with suppress(ValidationError):
            yield from TypeAdapter(list[_DlopenNote]).validate_json(text)


def kernels(stream: IO[bytes], info: elf.Elf) -> dict[str, int]:
    section = info.sections.get(".nv_fatbin")
    return read_fatbin(stream, *section) if section else {}


def read_fatbin(stream: IO[bytes], start: int, size: int) -> dict[str, int]:
    """Counts the fat binaries with each set of architectures, such as "compute_90 sm_90a"."""
    counts: Counter[str] = Counter()
    for architectures in fat_binaries(stream, start, size):
        if architectures:
            counts[" ".join(sorted(set(architectures)))] += 1
    return dict(sorted(counts.items()))


def fat_binaries(stream: IO[bytes], start: int, size: int) -> Iterator[list[str]]:
    """Yields the architectures of each fat binary in a `.nv_fatbin` section."""
    section_end = start + size
    entry_count = 0
    position = _next_header(stream, start, section_end)
    while position < section_end:
        _, _, header_size, body_size = _unpack(stream, _HEADER, position, section_end)
        position += header_size
        binary_end = position + body_size
        if header_size < _HEADER.size or binary_end > section_end:
            raise DamagedFatbinError(f"a fat binary at byte {position} runs past its section")
        architectures = []
        while position < binary_end:
            entry = _unpack(stream, _ENTRY, position, binary_end)
            kind, _, entry_size, payload_size, number, flags = entry
            position += entry_size + payload_size
            entry_count += 1
            if entry_size < _ENTRY.size or position > binary_end:
                raise DamagedFatbinError(
                    f"an entry before byte {position} runs past its fat binary"
                )
            if entry_count > MAX_ENTRIES:
                raise DamagedFatbinError(f"it has more than the limit of {MAX_ENTRIES:,} kernels")
            if kind in _PREFIXES:
                architectures.append(f"{_PREFIXES[kind]}_{number}{_suffix(flags)}")
        yield architectures
        position = _next_header(stream, binary_end, section_end)


def _unpack(stream: IO[bytes], layout: struct.Struct, position: int, end: int) -> tuple[int, ...]:
    stream.seek(position)
    data = stream.read(layout.size)
    if len(data) < layout.size or position + layout.size > end:
        raise DamagedFatbinError(f"its GPU code is cut off at byte {position}")
    return layout.unpack(data)


def _suffix(flags: int) -> str:
    if flags & _ONE_CHIP:
        return "a"
    if flags & _ONE_FAMILY:
        return "f"
    return ""


def _next_header(stream: IO[bytes], position: int, end: int) -> int:
    """Passes over padding, and over the private formats of some of NVIDIA's libraries."""
    block_size = 64
    while position < end:
        stream.seek(position)
        block = stream.read(min(block_size, end - position))
        if len(block) < min(block_size, end - position):
            raise DamagedFatbinError(f"its GPU code is cut off at byte {position + len(block)}")
        index = block.find(_SIGNATURE)
        if index >= 0:
            return position + index
        # The blocks overlap, so that a signature on a boundary is found.
        position += max(len(block) - len(_SIGNATURE) + 1, 1)
        block_size = 2**20
    return end
