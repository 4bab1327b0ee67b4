"""Reads the text files that people edit, and writes JSON that diffs well."""

import codecs
import json
import os
import shutil
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gen2nix.errors import Gen2nixError

if TYPE_CHECKING:
    from tomlkit import TOMLDocument

_LINE_WIDTH = 160


def read_text(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Gen2nixError(f"{path} is not UTF-8. Save it in that encoding.") from error


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(read_text(path), path)


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise Gen2nixError(f"{path} is not valid TOML: {error}. Mend that line.") from error


@contextmanager
def edit_toml(path: Path) -> Iterator["TOMLDocument"]:
    """Keeps comments, layout, line ends and byte order mark, and never leaves half a file."""
    import tomlkit

    path = path.resolve()
    text = read_text(path)
    document = tomlkit.parse(text.replace("\r\n", "\n"))
    yield document
    edited = tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in text else "\n")
    mark = codecs.BOM_UTF8 if path.read_bytes().startswith(codecs.BOM_UTF8) else b""
    scratch = path.with_name(f".{path.name}.new")
    try:
        scratch.write_bytes(mark + edited.encode())
        shutil.copymode(path, scratch)
        os.replace(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)


def to_json(value: object) -> str:
    """Whatever fits on a line stays on one, so that a bump changes few."""
    return _layout(value, "") + "\n"


def _layout(value: object, indent: str) -> str:
    flat = json.dumps(value)
    if not isinstance(value, dict | list) or (indent and len(flat) <= _LINE_WIDTH) or not value:
        return flat
    inner = indent + "  "
    if isinstance(value, dict):
        items = [f"{inner}{json.dumps(key)}: {_layout(item, inner)}" for key, item in value.items()]
        return "{\n" + ",\n".join(items) + f"\n{indent}}}"
    return "[\n" + ",\n".join(inner + _layout(item, inner) for item in value) + f"\n{indent}]"
