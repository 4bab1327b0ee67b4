"""Reads from a native file which libraries it may open."""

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
_CHUNK = 2**22
_OVERLAP = 64  # Chunks overlap, so that a name on a boundary is read whole.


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
