"""Applies `image.trim` to the files of a layer. decide/trim.py chooses them."""

import mmap
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from typing import IO, Any, NamedTuple

from ..bootstrap import elf

_ELF = b"\x7fELF"


class Trim(NamedTuple):
    """Each member of the first two is a path in the store, or a glob."""

    left_out: list[str]
    stripped: list[str]
    links: dict[str, str]  # Each of these files becomes a link.

    @classmethod
    def of(cls, left_out: Iterable[str], stripped: Iterable[str], links: dict[str, str]) -> "Trim":
        """Takes paths that lead out of site-packages again, as those of a wheel's programs do."""
        normal = os.path.normpath
        normal_links = {}
        for path, target in links.items():
            if os.path.isfile(target):  # An override may have removed it.
                normal_links[normal(path)] = normal(target)
        return cls(list(map(normal, left_out)), list(map(normal, stripped)), normal_links)

    def leaves_out(self, path: str) -> bool:
        return _matches(path, self.left_out)

    def debug_sections(self, stream: IO[bytes]) -> list[elf.Section]:
        """Returns the sections that the file loses."""
        if not _matches(stream.name, self.stripped) or os.pread(stream.fileno(), 4, 0) != _ELF:
            return []
        return elf.debug_sections(stream)

    @contextmanager
    def content(self, path: str) -> Iterator[Any]:
        """Yields a file, with zeros for the sections that it loses and for their headers."""
        with open(path, "rb") as stream:
            sections = self.debug_sections(stream)
            if not sections:
                stream.seek(0)
                yield stream
                return
            with mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_COPY) as copy:
                for section in sections:
                    copy.seek(section.start)
                    copy.write(bytes(section.size))
                    copy.seek(section.header)
                    copy.write(bytes(elf.SECTION_HEADER_SIZE))
                copy.seek(0)
                yield copy


def _matches(path: str, patterns: list[str]) -> bool:
    return path in patterns or any(fnmatchcase(path, pattern) for pattern in patterns)
