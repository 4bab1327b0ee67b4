"""Compresses a stream on every core, and gives the two digests by which an image names a layer."""

import gzip
import hashlib
from collections import deque
from concurrent.futures import Executor, Future
from typing import IO

from ..bootstrap.parallel import cores

# The size is fixed, so the bytes are the same on any number of cores.
_MEMBER = 4 * 2**20
_LEVEL = 4


class Blob:
    """Writes a gzip file of several members, which every reader takes for one stream.

    It uses zlib, since what ISA-L writes may depend on the processor.
    """

    def __init__(self, sink: IO[bytes], pool: Executor) -> None:
        self._sink, self._pool = sink, pool
        self._buffer = bytearray()
        self._members: deque[Future[bytes]] = deque()
        self._size = 0
        self.plain, self.packed = hashlib.sha256(), hashlib.sha256()

    def tell(self) -> int:
        return self._size

    def write(self, data: bytes) -> None:
        self._size += len(data)
        self._buffer += data
        while len(self._buffer) >= _MEMBER:
            self._compress(keep=2 * cores())

    def close(self) -> None:
        self._compress(keep=0)

    def _compress(self, keep: int) -> None:
        member = self._buffer[:_MEMBER]
        del self._buffer[:_MEMBER]
        self.plain.update(member)
        self._members.append(self._pool.submit(gzip.compress, member, _LEVEL, mtime=0))
        while len(self._members) > keep:
            data = self._members.popleft().result()
            self.packed.update(data)
            self._sink.write(data)
