"""Compresses a layer's archive on every core."""

import gzip
import hashlib
import subprocess
import zlib
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import IO

from ..bootstrap.job import cores

# Each compressed member has a fixed size, so the bytes are the same on any number of cores.
MEMBER = 4 * 2**20
GZIP_LEVEL = 4
ZSTD_LEVEL = 9
_SAMPLE = 2**15
# Weights keep 78% of their size or more, and gzip would take a minute for each 2 GB of them.
WORTHWHILE_RATIO = 0.75


def compressor(zstd: list[str], *, may_store: bool = False) -> Callable[[bytes], bytes]:
    """`zstd` is the command that starts that program, or else empty for gzip.

    zlib writes the latter, since what ISA-L writes may depend on the processor.
    With `may_store`, a member that hardly shrinks gets the quickest level.
    """

    def compress(member: bytes) -> bytes:
        is_quick = may_store and not _shrinks(member)
        if not zstd:
            return gzip.compress(member, 0 if is_quick else GZIP_LEVEL, mtime=0)
        command = [*zstd, f"-{1 if is_quick else ZSTD_LEVEL}", "--single-thread"]
        return subprocess.check_output(command, input=member)

    return compress


def _shrinks(member: bytes) -> bool:
    middle = len(member) // 2
    sample = member[middle : middle + _SAMPLE]
    return len(zlib.compress(sample, 1)) < WORTHWHILE_RATIO * len(sample)


class Blob:
    """Writes a compressed file of several members, which every reader takes for one stream."""

    def __init__(self, sink: IO[bytes], pool: Executor, compress: Callable[[bytes], bytes]) -> None:
        self._sink = sink
        self._pool = pool
        self._compress_member = compress
        self._buffer = bytearray()
        self._members: deque[Future[bytes]] = deque()
        self._size = 0
        self.plain = hashlib.sha256()
        self.packed = hashlib.sha256()

    def tell(self) -> int:
        return self._size

    def write(self, data: bytes) -> None:
        self._size += len(data)
        self._buffer += data
        while len(self._buffer) >= MEMBER:
            self._compress(max_pending=2 * cores())

    def close(self) -> None:
        self._compress(max_pending=0)

    def _compress(self, max_pending: int) -> None:
        member = bytes(self._buffer[:MEMBER])
        del self._buffer[:MEMBER]
        self.plain.update(member)
        self._members.append(self._pool.submit(self._compress_member, member))
        while len(self._members) > max_pending:
            data = self._members.popleft().result()
            self.packed.update(data)
            self._sink.write(data)
