"""Seekable copies of an archive's members, in memory that does not grow with them."""

import io
import os
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

IN_MEMORY = 4 * 2**20

# Overwriting a file costs a fraction of filling a new one, so a few serve all large members.
_turns = threading.Semaphore(min(len(os.sched_getaffinity(0)), 4))
_idle: list[IO[bytes]] = []


class _Start(io.RawIOBase):
    """The first bytes of a file. What follows them is left over from an earlier member."""

    def __init__(self, file: IO[bytes], size: int) -> None:
        self._descriptor, self._size, self._position = file.fileno(), size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = (0, self._position, self._size)[whence] + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        wanted = memoryview(buffer)[: max(self._size - self._position, 0)]
        count = os.preadv(self._descriptor, [wanted], self._position) if wanted else 0
        self._position += count
        return count


@contextmanager
def copy_of(member: IO[bytes], size: int) -> Iterator[IO[bytes]]:
    member.seek(0)
    if size <= IN_MEMORY:
        yield io.BytesIO(member.read())
        return
    with _turns:
        try:
            file = _idle.pop()
        except IndexError:
            file = tempfile.TemporaryFile()  # noqa: SIM115 - it lasts as long as the process
        file.seek(0)
        shutil.copyfileobj(member, file, 2**18)
        file.flush()
        yield io.BufferedReader(_Start(file, file.tell()))
        _idle.append(file)
