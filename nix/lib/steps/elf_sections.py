"""pyelftools' reader, kept to the sections that matter here."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from elftools.elf.elffile import ELFFile

_TYPES = ("SHT_DYNAMIC", "SHT_GNU_verneed", "SHT_GNU_verdef")


class LinkingSections(ELFFile):
    """The base class parses the symbols' hash tables on every walk, which takes seconds."""

    @cached_property
    def _wanted(self) -> list[Any]:
        count = self.num_sections()
        if not count:
            return []
        names: Any = self.get_section(self.get_shstrndx())
        wanted = []
        for index in range(count):
            self.stream.seek(self["e_shoff"] + index * self["e_shentsize"])
            header = self.structs.Elf_Shdr.parse_stream(self.stream)
            if header["sh_type"] in _TYPES or names.get_string(header["sh_name"]) == ".nv_fatbin":
                wanted.append(self.get_section(index))
        return wanted

    def iter_sections(self, type: str | None = None) -> Iterator[Any]:
        return (section for section in self._wanted if type in (None, section["sh_type"]))
