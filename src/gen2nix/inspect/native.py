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
_CHUNK, _OVERLAP = 2**22, 64

_MAGIC = struct.pack("<I", 0xBA55ED50)
_HEADER = struct.Struct("<4sHHQ")  # It holds the magic, version, header size and entries' size.
# An entry starts with its kind, version, header size, payload size, architecture and flags.
_ENTRY = struct.Struct("<HHIQ12xI8xQ")
_PREFIXES = {1: "compute", 2: "sm", 8: "lto", 16: "sm"}
_ONE_CHIP, _ONE_FAMILY = 0x100000, 0x200000

# cuBLASLt, the largest real case, has about 6,000.
MAX_ENTRIES = 1_000_000


class _Entry(Stored):
    """One entry of a `.note.dlopen`. Any of its sonames will do."""

    soname: tuple[str, ...]
    priority: Literal["required", "recommended", "suggested"] = "recommended"


def opens(stream: IO[bytes], info: elf.Elf, path: str) -> Iterator[Opens]:
    found = set(_strings(stream, *info.sections.get(".rodata", (0, 0))))
    for entry in _notes(stream, *info.sections.get(".note.dlopen", (0, 0))):
        if entry.priority == "suggested":
            found.update(entry.soname)
        else:
            yield Opens(path=path, names=entry.soname, is_declared=True)
    if others := found - {*info.needed, *names.GLIBC, path.rpartition("/")[2]}:
        yield Opens(path=path, names=tuple(sorted(others)))


def _strings(stream: IO[bytes], offset: int, size: int) -> Iterator[str]:
    for start in range(0, size, _CHUNK):
        stream.seek(offset + start)
        text = stream.read(min(_CHUNK + _OVERLAP, size - start))
        for match in (it for it in _NAME.finditer(text) if it.start() < _CHUNK):
            name = match[0].decode()
            yield name
            if text[match.start() - 1 : match.start()].isalnum():
                yield name[name.rindex("lib") :]


def _notes(stream: IO[bytes], offset: int, size: int) -> Iterator[_Entry]:
    stream.seek(offset)
    for text in _NOTE.findall(stream.read(min(size, _CHUNK))):
        with suppress(ValidationError):
            yield from TypeAdapter(list[_Entry]).validate_json(text)


class DamagedFatbinError(Exception):
    """The message says where the section stops making sense."""


def read_fatbin(stream: IO[bytes], start: int, size: int) -> dict[str, int]:
    """Counts the fat binaries with each set of architectures, such as "compute_90 sm_90a"."""
    counts = Counter(" ".join(sorted(set(e))) for e in fat_binaries(stream, start, size) if e)
    return dict(sorted(counts.items()))


def fat_binaries(stream: IO[bytes], start: int, size: int) -> Iterator[list[str]]:
    position, end, seen = start, start + size, 0

    def take(at: int, layout: struct.Struct, limit: int) -> tuple[int, ...]:
        stream.seek(at)
        data = stream.read(layout.size)
        if len(data) < layout.size or at + layout.size > limit:
            raise DamagedFatbinError(f"its GPU code is cut off at byte {at}")
        return layout.unpack(data)

    while (position := _next_header(stream, position, end)) < end:
        _, _, header_size, body_size = take(position, _HEADER, end)
        at, position = position + header_size, position + header_size + body_size
        if header_size < _HEADER.size or position > end:
            raise DamagedFatbinError(f"a fat binary at byte {at} runs past its section")
        entries = []
        while at < position:
            kind, _, entry_size, payload_size, arch, flags = take(at, _ENTRY, position)
            at += entry_size + payload_size
            seen += 1
            if entry_size < _ENTRY.size or at > position:
                raise DamagedFatbinError(f"an entry before byte {at} runs past its fat binary")
            if seen > MAX_ENTRIES:
                raise DamagedFatbinError(f"it has more than the limit of {MAX_ENTRIES:,} kernels")
            suffix = "a" if flags & _ONE_CHIP else "f" if flags & _ONE_FAMILY else ""
            if kind in _PREFIXES:
                entries.append(f"{_PREFIXES[kind]}_{arch}{suffix}")
        yield entries


def _next_header(stream: IO[bytes], position: int, end: int) -> int:
    """Passes over padding, and over the private formats of some of NVIDIA's libraries."""
    block_size = 64
    while position < end:
        stream.seek(position)
        block = stream.read(min(block_size, end - position))
        if len(block) < min(block_size, end - position):
            raise DamagedFatbinError(f"its GPU code is cut off at byte {position + len(block)}")
        found = block.find(_MAGIC + b"\x01\x00")
        if found >= 0:
            return position + found
        position += max(len(block) - 5, 1)
        block_size = 2**20
    return end
