"""Reads the fat binaries in which nvcc keeps a file's GPU code, and cuts architectures out."""

import hashlib
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from typing import IO, NamedTuple

from ..bootstrap import elf
from ..bootstrap.job import BuildError

SECTION = ".nv_fatbin"
# Code that was compiled in parts leaves those here. They are twice the size of NCCL's kernels.
_PARTS = "__nv_relfatbin"
SIGNATURE = struct.pack("<IH", 0xBA55ED50, 1)  # The magic is followed by the only version.
# A fat binary starts with the magic, its version, its header size and the size of its entries.
_HEADER = struct.Struct("<4sHHQ")
# An entry starts with its kind, version, header size, payload size, architecture and flags.
_ENTRY = struct.Struct("<HHIQ12xI8xQ")
_ALIGNMENT = 8
_PREFIXES = {1: "compute", 2: "sm", 8: "lto", 16: "sm"}
_ONE_CHIP = 0x100000
_ONE_FAMILY = 0x200000
_BLOCK = 2**20

# cuBLASLt, the largest real case, has about 6,000.
MAX_ENTRIES = 1_000_000


class DamagedFatbinError(Exception):
    """The message says where the section stops making sense."""


class Entry(NamedTuple):
    architecture: str  # It is empty for a kind of entry that we do not know.
    start: int
    size: int


class FatBinary(NamedTuple):
    start: int
    end: int
    entries: list[Entry]

    @property
    def architectures(self) -> list[str]:
        return [entry.architecture for entry in self.entries if entry.architecture]


def kernels(stream: IO[bytes], info: elf.Elf) -> dict[str, int]:
    """Counts the fat binaries with each set of architectures, such as "compute_90 sm_90a"."""
    counts: Counter[str] = Counter()
    for binary in read(stream, *info.sections.get(SECTION, (0, 0))):
        if binary.architectures:
            counts[" ".join(sorted(set(binary.architectures)))] += 1
    return dict(sorted(counts.items()))


def read(stream: IO[bytes], start: int, size: int) -> Iterator[FatBinary]:
    """Yields the fat binaries of the section at that place."""
    section_end = start + size
    entry_count = 0
    header = _next_header(stream, start, section_end)
    while header < section_end:
        _, _, header_size, body_size = _unpack(stream, _HEADER, header, section_end)
        position = header + header_size
        binary_end = position + body_size
        if header_size < _HEADER.size or binary_end > section_end:
            raise DamagedFatbinError(f"a fat binary at byte {position} runs past its section")
        entries = []
        while position < binary_end:
            entries.append(_read_entry(stream, position, binary_end))
            position += entries[-1].size
            entry_count += 1
            if entry_count > MAX_ENTRIES:
                raise DamagedFatbinError(f"it has more than the limit of {MAX_ENTRIES:,} kernels")
        yield FatBinary(header, binary_end, entries)
        header = _next_header(stream, binary_end, section_end)


def _read_entry(stream: IO[bytes], position: int, end: int) -> Entry:
    kind, _, header_size, payload_size, number, flags = _unpack(stream, _ENTRY, position, end)
    size = header_size + payload_size
    if header_size < _ENTRY.size or position + size > end:
        raise DamagedFatbinError(f"an entry at byte {position} runs past its fat binary")
    architecture = f"{_PREFIXES[kind]}_{number}{_suffix(flags)}" if kind in _PREFIXES else ""
    return Entry(architecture, position, size)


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
        index = block.find(SIGNATURE)
        if index >= 0:
            return position + index
        # The blocks overlap, so that a signature on a boundary is found.
        position += max(len(block) - len(SIGNATURE) + 1, 1)
        block_size = _BLOCK
    return end


def sections_to_cut(stream: IO[bytes]) -> list[tuple[int, int]]:
    sections = elf.read(stream).sections
    return [sections[name] for name in (SECTION, _PARTS) if name in sections]


def cuts(
    stream: IO[bytes], start: int, size: int, unwanted: Collection[str]
) -> list[tuple[FatBinary, list[Entry]]]:
    """Returns each fat binary that can lose entries, with those that it keeps."""
    try:
        binaries = list(read(stream, start, size))
    except DamagedFatbinError:
        return []
    # Other data in the section could be an index of the entries, or a checksum.
    gap_starts = [start, *(binary.end for binary in binaries)]
    gap_ends = [*(binary.start for binary in binaries), start + size]
    for gap_start, gap_end in zip(gap_starts, gap_ends, strict=True):
        if any(block.strip(b"\0") for block in _blocks(stream, gap_start, gap_end - gap_start)):
            return []

    possible = []
    for binary in binaries:
        if not all(entry.architecture and entry.size % _ALIGNMENT == 0 for entry in binary.entries):
            continue
        kept = [entry for entry in binary.entries if entry.architecture not in unwanted]
        # On an H100, a kernel went missing once the fat binaries with nothing for it were emptied.
        can_run = any(not entry.architecture.startswith("lto") for entry in kept)
        if can_run and kept != binary.entries:
            possible.append((binary, kept))
    return possible


def cut(stream: IO[bytes], start: int, size: int, unwanted: Collection[str]) -> None:
    """Moves what stays to the front of each fat binary, and zeroes the rest.

    The code that registers a fat binary has its address, so none may move.
    """
    planned = cuts(stream, start, size, unwanted)
    if not planned:
        return
    before = _wanted_kernels(stream, start, size, unwanted)
    for binary, kept in planned:
        _rewrite(stream, binary, kept)
    if _wanted_kernels(stream, start, size, unwanted) != before:
        raise BuildError(
            f"`prune-gpus` would change the kernels that {stream.name} has for the GPUs of `gpus`. "
            "Please report this. `may-modify = false` in its package's table keeps it whole."
        )


def _rewrite(stream: IO[bytes], binary: FatBinary, kept: list[Entry]) -> None:
    body = binary.entries[0].start
    position = body
    for entry in kept:
        for block in _blocks(stream, entry.start, entry.size):
            stream.seek(position)
            position += stream.write(block)
    for offset in range(position, binary.end, _BLOCK):
        stream.write(bytes(min(_BLOCK, binary.end - offset)))
    *fields, _ = _unpack(stream, _HEADER, binary.start, binary.end)
    stream.seek(binary.start)
    stream.write(_HEADER.pack(*fields, position - body))


def _wanted_kernels(stream: IO[bytes], start: int, size: int, unwanted: Collection[str]) -> bytes:
    """Returns a digest of where each fat binary is, and of its entries that must stay."""
    digest = hashlib.sha256()
    for binary in read(stream, start, size):
        digest.update(binary.start.to_bytes(8, "little"))
        for entry in binary.entries:
            if entry.architecture not in unwanted:
                for block in _blocks(stream, entry.start, entry.size):
                    digest.update(block)
    return digest.digest()


def _blocks(stream: IO[bytes], start: int, size: int) -> Iterator[bytes]:
    for offset in range(0, size, _BLOCK):
        stream.seek(start + offset)
        yield stream.read(min(_BLOCK, size - offset))
