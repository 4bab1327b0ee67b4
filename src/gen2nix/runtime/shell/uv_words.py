"""Takes a command line of uv apart. uv's own help says which options and variables there are."""

import os
import re
import subprocess
from functools import cache
from typing import NamedTuple

from . import is_on, settings

_ENTRY = re.compile(r"(?m)^(\w+) options:$|^ {2,6}(?:(-\w), )?(--[\w-]+)(?:\.\.\.)?( <)?")
_VARIABLE = re.compile(r"\[env:\s+`?(UV_\w+)")
# uv accepts these without listing them, and their values must not pass for a command.
_UNLISTED = """
  --max-recursion-depth <N>
  --only-install-local [env: UV_ONLY_INSTALL_LOCAL]
  --only-install-package <NAME>
  --only-install-project [env: UV_ONLY_INSTALL_PROJECT]
  --only-install-workspace [env: UV_ONLY_INSTALL_WORKSPACE]
  --preview-features <NAMES>
  --python-fetch <MODE>
  --python-preference <KIND>
  --trusted-host <HOST>
"""


class Known(NamedTuple):
    name: str  # This is the long form.
    takes_value: bool = False
    section: str = ""  # The help lists it under a heading such as "Index" or "Build".
    variable: str = ""


class Option(NamedTuple):
    known: Known
    value: str | None
    words: list[str]  # There are none if its variable stands for it.

    def __str__(self) -> str:
        return self.known.name if self.words else self.known.variable


class CommandLine(NamedTuple):
    command: str  # It is such as "add" or "pip list".
    options: list[Option]
    arguments: list[str]
    end_of_command: int  # So many words lead up to the command's own options.

    def given(self, *names: str) -> list[Option]:
        return [option for option in self.options if option.known.name in names]

    def value(self, name: str) -> str | None:
        options = self.given(name)
        return options[-1].value if options else None


@cache
def known_options(*command: str) -> dict[str, Known]:
    """Returns the options of a command by each of their forms."""
    words = [settings["uv"], *command, "-h"]
    text = _UNLISTED + subprocess.run(words, capture_output=True, text=True, env={}).stdout
    entries, found, section = list(_ENTRY.finditer(text)), {}, ""
    ends = [*(entry.start() for entry in entries[1:]), len(text)]
    for entry, end in zip(entries, ends, strict=True):
        heading, short, long, value = entry.groups()
        if heading:
            section = heading
            continue
        variable = _VARIABLE.search(text, entry.end(), end)
        found[long] = Known(long, bool(value), section, variable[1] if variable else "")
        if short:
            found[short] = found[long]
    return found


def parse(words: list[str]) -> CommandLine:
    rest, command, options = list(words), list[str](), list[Option]()
    while rest and command in ([], ["pip"], ["tool"]):
        if rest[0].startswith("-"):
            # The options of this command include all that may come before any command.
            options += _take(rest, known_options("pip", "install"))
        else:
            command.append(rest.pop(0))
    end_of_command, known = len(words) - len(rest), known_options(*command)

    arguments: list[str] = []
    # What follows the program that `uv run` starts is that program's.
    while rest and rest[0] != "--" and not (arguments and command == ["run"]):
        if rest[0].startswith("-") and rest[0] != "-":
            options += _take(rest, known)
        else:
            arguments.append(rest.pop(0))
    arguments += rest[1:] if rest[:1] == ["--"] else rest
    options = _of_variables(known, options) + options
    return CommandLine(" ".join(command), options, arguments, end_of_command)


def _take(words: list[str], known: dict[str, Known]) -> list[Option]:
    """Removes the first word, and its value if that is the next. A word may hold several flags."""
    word = words.pop(0)
    if word.startswith("--"):
        flag, sign, value = word.partition("=")
    else:
        flag, sign, value = word[:2], word[2:], word[2:].removeprefix("=")
    option = known.get(flag, Known(flag))
    if option.takes_value and not sign and words:
        return [Option(option, words[0], [word, words.pop(0)])]
    if option.takes_value or word.startswith("--") or not value:
        return [Option(option, value if sign else None, [word])]
    words.insert(0, f"-{value}")
    return [Option(option, None, [flag]), *_take(words, known)]


def _of_variables(known: dict[str, Known], flags: list[Option]) -> list[Option]:
    """Returns the options that variables set. As in uv, a flag or its opposite outranks one."""
    outranked = {_without_negation(flag.known.name) for flag in flags}
    if outranked & {"--frozen", "--locked"}:
        outranked |= {"--frozen", "--locked"}
    found = []
    for option in dict.fromkeys(known.values()):
        value = os.environ.get(option.variable)
        is_set = value if option.takes_value else is_on(option.variable)
        if is_set and _without_negation(option.name) not in outranked:
            found.append(Option(option, value if option.takes_value else None, []))
    return found


def _without_negation(flag: str) -> str:
    return flag.replace("--no-", "--", 1)
