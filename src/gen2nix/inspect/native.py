"""Finds the libraries that a native file may open by name."""

import re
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
