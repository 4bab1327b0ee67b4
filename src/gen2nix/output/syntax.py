"""Writes Python data as Nix and as JSON, laid out so that it diffs well. Text stays text."""

import json
import re
import textwrap
from dataclasses import MISSING, dataclass, fields, is_dataclass
from typing import Any

from pydantic.alias_generators import to_camel

_KEYWORDS = {"assert", "else", "if", "in", "inherit", "let", "or", "rec", "then", "with"}
_ESCAPES = {"\\": "\\\\", '"': '\\"', "${": "\\${", "\n": "\\n", "\r": "\\r", "\t": "\\t"}

_LINE_WIDTH = 160


@dataclass(frozen=True)
class NixCode:
    """Nix code of our own, which is not quoted. It must never hold text from outside."""

    text: str


def nix_string(text: str) -> str:
    return '"' + re.sub(r'\\|"|\$\{|[\n\r\t]', lambda match: _ESCAPES[match[0]], text) + '"'


def to_nix(value: object, indent: str = "") -> str:
    inner = indent + "  "
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case int():
            return str(value) if value >= 0 else f"({value})"
        case str():
            return nix_string(value)
        case NixCode():
            return value.text
        case _ if is_dataclass(value):
            return to_nix(_attributes(value), indent)
        case dict() if value:
            lines = (_binding(key, item, inner) for key, item in value.items())
            return "{\n" + "".join(lines) + indent + "}"
        case dict():
            return "{ }"
        case [] | [str()]:
            return "[ " + "".join(f"{to_nix(item)} " for item in value) + "]"
        case list() | tuple():
            return "[\n" + "".join(f"{inner}{to_nix(v, inner)}\n" for v in value) + indent + "]"
    raise TypeError(f"no Nix for {value!r}")


def _attributes(record: Any) -> dict[str, object]:
    """Leaves out an optional field that is None, and any other with a default that is empty."""
    found = {}
    for field in fields(record):
        value = getattr(record, field.name)
        is_required = field.default is MISSING and field.default_factory is MISSING
        if is_required or (value is not None if field.default is None else value):
            found[to_camel(field.name)] = value
    found.pop("comment", None)
    return found


def _binding(key: str, value: object, indent: str) -> str:
    lines = textwrap.wrap(getattr(value, "comment", ""), 98 - len(indent))
    comment = "".join(f"{indent}# {line}\n" for line in lines)
    is_plain = re.fullmatch(r"[A-Za-z_][\w-]*", key, re.ASCII) and key not in _KEYWORDS
    return f"{comment}{indent}{key if is_plain else nix_string(key)} = {to_nix(value, indent)};\n"


def to_json(value: object, open_levels: int = 1) -> str:
    """Returns JSON. Below `open_levels`, what fits on a line stays on one, for small diffs."""
    return _layout(value, "", open_levels) + "\n"


def _layout(value: object, indent: str, open_levels: int) -> str:
    if not isinstance(value, dict | list) or not value:
        return json.dumps(value)
    if open_levels <= 0 and len(flat := json.dumps(value)) <= _LINE_WIDTH:
        return flat
    inner, levels = indent + "  ", open_levels - 1
    if isinstance(value, dict):
        items = [f"{json.dumps(key)}: {_layout(it, inner, levels)}" for key, it in value.items()]
    else:
        items = [_layout(it, inner, levels) for it in value]
    start, end = "{}" if isinstance(value, dict) else "[]"
    return f"{start}\n" + ",\n".join(inner + item for item in items) + f"\n{indent}{end}"
