"""Writes Python data as Nix, laid out as nixfmt does. Text stays text."""

import re
import textwrap
from dataclasses import MISSING, dataclass, fields, is_dataclass
from typing import Any

from pydantic.alias_generators import to_camel

_KEYWORDS = {"assert", "else", "if", "in", "inherit", "let", "or", "rec", "then", "with"}
_ESCAPES = {"\\": "\\\\", '"': '\\"', "${": "\\${", "\n": "\\n", "\r": "\\r", "\t": "\\t"}


@dataclass(frozen=True)
class Code:
    """Nix code of our own, which is not quoted. It must never hold text from outside."""

    text: str


def string(text: str) -> str:
    return '"' + re.sub(r'\\|"|\$\{|[\n\r\t]', lambda match: _ESCAPES[match[0]], text) + '"'


def render(value: object, indent: str = "") -> str:
    inner = indent + "  "
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case int():
            return str(value) if value >= 0 else f"({value})"
        case str():
            return string(value)
        case Code():
            return value.text
        case _ if is_dataclass(value):
            return render(_attributes(value), indent)
        case dict() if value:
            lines = (_binding(key, item, inner) for key, item in value.items())
            return "{\n" + "".join(lines) + indent + "}"
        case dict():
            return "{ }"
        case [] | [str()]:
            return "[ " + "".join(f"{render(item)} " for item in value) + "]"
        case list() | tuple():
            return "[\n" + "".join(f"{inner}{render(v, inner)}\n" for v in value) + indent + "]"
    raise TypeError(f"no Nix for {value!r}")


def _attributes(record: Any) -> dict[str, object]:
    """Leaves out an optional field that is None, and any other with a default that is empty."""
    found = {}
    for field in fields(record):
        value = getattr(record, field.name)
        is_required = field.default is MISSING and field.default_factory is MISSING
        if is_required or (value is not None if field.default is None else value):
            found[field.metadata.get("key", to_camel(field.name))] = value
    found.pop("comment", None)
    return found


def _binding(key: str, value: object, indent: str) -> str:
    lines = textwrap.wrap(getattr(value, "comment", ""), 98 - len(indent))
    comment = "".join(f"{indent}# {line}\n" for line in lines)
    is_plain = re.fullmatch(r"[A-Za-z_][\w-]*", key, re.ASCII) and key not in _KEYWORDS
    return f"{comment}{indent}{key if is_plain else string(key)} = {render(value, indent)};\n"
