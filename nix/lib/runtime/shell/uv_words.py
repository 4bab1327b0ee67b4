"""Takes a command line of uv apart. Only uv knows which options take a value, so its help says."""

import re
import subprocess
from functools import cache
from typing import NamedTuple

from . import settings

_OPTION = re.compile(r"(?m)^ {2,6}(?:(-\w), )?(--[\w-]+)(?:\.\.\.)?( <)?")


class Option(NamedTuple):
    name: str  # This is the long form, where there is one.
    value: str | None
    words: list[str]


@cache
def _known(*command: str) -> dict[str, tuple[str, bool]]:
    """Returns the long form of each option, and whether it takes a value."""
    words = [settings["uv"], *command, "-h"]
    text = subprocess.run(words, capture_output=True, text=True, env={}).stdout
    found = _OPTION.findall(text)
    return {it: (long, bool(value)) for short, long, value in found for it in (short, long) if it}


def _take(words: list[str], known: dict[str, tuple[str, bool]]) -> Option:
    """Removes the first option from the words."""
    word = words.pop(0)
    flag, sign, value = word.partition("=") if word[:2] == "--" else (word[:2], word[2:], word[2:])
    name, has_value = known.get(flag, (flag, False))
    if has_value and not sign and words:
        return Option(name, words[0], [word, words.pop(0)])
    return Option(name, value.removeprefix("=") if has_value else None, [word])


def command(words: list[str]) -> str:
    """Returns the command, such as "add" or "pip list"."""
    rest, found = list(words), list[str]()
    while rest and found in ([], ["pip"]):
        if rest[0].startswith("-"):
            _take(rest, _known("pip", "install"))  # These include all that may come first.
        else:
            found.append(rest.pop(0))
    return " ".join(found)


def options(words: list[str], command: str) -> dict[str, list[Option]]:
    rest, known, found = list(words), _known(*command.split()), dict[str, list[Option]]()
    while rest and rest[0] != "--":
        if rest[0].startswith("-"):
            option = _take(rest, known)
            found.setdefault(option.name, []).append(option)
        else:
            rest.pop(0)
    return found
