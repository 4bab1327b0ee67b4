"""Reads and writes the text files that people edit."""

import codecs
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomli
import tomlkit

from gen2nix.model.errors import Gen2nixError


def read_text(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Gen2nixError(f"{path} is not UTF-8. Save it in that encoding.") from error


def text_of(path: Path) -> str:
    """Returns the file's text with uniform line ends, or nothing if the file is not there."""
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""


def is_utf8(path: str | Path) -> bool:
    return os.fsencode(path).decode(errors="replace") == str(path)


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(read_text(path), path)


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        raise Gen2nixError(f"{path} is not valid TOML: {error}. Fix that line.") from error


@contextmanager
def edit_toml(path: Path) -> Iterator[tomlkit.TOMLDocument]:
    """Keeps comments, layout, line ends and byte order mark, and never leaves half a file."""
    path = path.resolve()
    text = read_text(path)
    document = tomlkit.parse(text.replace("\r\n", "\n"))
    yield document
    edited = tomlkit.dumps(document)
    if "\r\n" in text:
        edited = edited.replace("\n", "\r\n")
    mark = codecs.BOM_UTF8 if path.read_bytes().startswith(codecs.BOM_UTF8) else b""
    write_whole(path, mark + edited.encode())


def write_whole(path: Path, data: bytes) -> None:
    """Leaves the new file or the old one, also on a full disk."""
    scratch = path.with_name(f".{path.name}.new")
    try:
        scratch.write_bytes(data)
        if path.exists():
            shutil.copymode(path, scratch)
        os.replace(scratch, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        scratch.unlink(missing_ok=True)
