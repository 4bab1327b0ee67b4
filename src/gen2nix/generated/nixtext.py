"""Writes Python data as Nix, laid out as nixfmt does. Text stays text."""

import re
import textwrap
from dataclasses import dataclass

_KEYWORDS = {"assert", "else", "if", "in", "inherit", "let", "or", "rec", "then", "with"}
_ESCAPES = {"\\": "\\\\", '"': '\\"', "${": "\\${", "\n": "\\n", "\r": "\\r", "\t": "\\t"}


@dataclass(frozen=True)
class Commented:
    comment: str
    value: object


@dataclass(frozen=True)
class Code:
    """Nix of our own, never text from outside."""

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


def _binding(key: str, value: object, indent: str) -> str:
    comment = ""
    if isinstance(value, Commented):
        lines = textwrap.wrap(value.comment, 98 - len(indent))
        comment, value = "".join(f"{indent}# {line}\n" for line in lines), value.value
    is_plain = re.fullmatch(r"[A-Za-z_][\w-]*", key, re.ASCII) and key not in _KEYWORDS
    return f"{comment}{indent}{key if is_plain else string(key)} = {render(value, indent)};\n"
