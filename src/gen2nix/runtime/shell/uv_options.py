"""Takes a command line of uv apart by uv's own help, and decides who obeys each option."""

import os
import re
import subprocess
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from ..uv_variables import is_harmless, is_on
from . import settings, stop

_ENTRY = re.compile(r"(?m)^(\w+) options:$|^ {2,6}(?:(-\w), )?(--[\w-]+)(?:\.\.\.)?( <)?")
_VARIABLE = re.compile(r"\[env:\s+`?(UV_\w+)")
# uv accepts these options without listing them, and their values must not pass for a command.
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

# These options choose packages, which here the settings do. uv is asked whether the two agree.
_ADDING = ("--all-extras", "--all-groups", "--all-packages", "--extra", "--group", "--package")
NARROWING = (
    *("--no-default-groups", "--no-dev", "--no-extra", "--no-group", "--no-install-"),
    "--only-",
)
# The commands themselves see to these options, or they ask for what a store path always is.
_SETTLED = (
    *("--active", "--check", "--dry-run", "--exact", "--inexact", "--max-recursion-depth"),
    *("--dev", "--editable", "--no-active", "--no-all-extras", "--no-check"),
    *("--compile-bytecode", "--no-compile-bytecode", "--no-frozen", "--no-locked"),
    *("--no-reinstall", "--reinstall", "--reinstall-package"),
)


class OptionSpec(NamedTuple):
    """An option as uv's help describes it."""

    name: str  # The long form.
    takes_value: bool = False
    section: str = ""  # The help lists it under a heading such as "Index" or "Build".
    variable: str = ""


class Option(NamedTuple):
    """An option that the user has set, by a flag or by a variable."""

    spec: OptionSpec
    value: str | None
    words: list[str]  # Empty if a variable set the option.

    def __str__(self) -> str:
        return self.spec.name if self.words else self.spec.variable


class CommandLine(NamedTuple):
    command: str  # Such as "add" or "pip list".
    options: list[Option]
    arguments: list[str]
    end_of_command: int  # So many words lead up to the command's own options.

    def given(self, *names: str) -> list[Option]:
        return [option for option in self.options if option.spec.name in names]

    def value(self, name: str) -> str | None:
        options = self.given(name)
        return options[-1].value if options else None


@cache
def known_options(*command: str) -> dict[str, OptionSpec]:
    """Returns the options of a command by each of their forms."""
    words = [settings["uv"], *command, "-h"]
    text = _UNLISTED + subprocess.run(words, capture_output=True, text=True, env={}).stdout
    entries = list(_ENTRY.finditer(text))
    ends = [entry.start() for entry in entries[1:]] + [len(text)]
    specs = {}
    section = ""
    for entry, end in zip(entries, ends, strict=True):
        heading, short, long, value = entry.groups()
        if heading:
            section = heading
            continue
        variable = _VARIABLE.search(text, entry.end(), end)
        specs[long] = OptionSpec(long, bool(value), section, variable[1] if variable else "")
        if short:
            specs[short] = specs[long]
    return specs


def parse(words: list[str]) -> CommandLine:
    rest = list(words)
    command: list[str] = []
    options: list[Option] = []
    while rest and command in ([], ["pip"], ["tool"]):
        if rest[0].startswith("-"):
            # The options of `pip install` include all that may come before any command.
            options += _take(rest, known_options("pip", "install"))
        else:
            command.append(rest.pop(0))
    end_of_command = len(words) - len(rest)
    specs = known_options(*command)

    arguments: list[str] = []
    # What follows the program that `uv run` starts is that program's.
    while rest and rest[0] != "--" and not (arguments and command == ["run"]):
        if rest[0].startswith("-") and rest[0] != "-":
            options += _take(rest, specs)
        else:
            arguments.append(rest.pop(0))
    arguments += rest[1:] if rest[:1] == ["--"] else rest
    options = _set_by_variables(specs, options) + options
    return CommandLine(" ".join(command), options, arguments, end_of_command)


def _take(words: list[str], specs: dict[str, OptionSpec]) -> list[Option]:
    """Removes the first word, and its value if that is the next. A word may hold several flags."""
    word = words.pop(0)
    is_long = word.startswith("--")
    flag = word.partition("=")[0] if is_long else word[:2]
    attached = word.removeprefix(flag)
    value = attached.removeprefix("=")
    spec = specs.get(flag, OptionSpec(flag))
    if spec.takes_value and not attached and words:
        value = words.pop(0)
        return [Option(spec, value, [word, value])]
    if spec.takes_value or is_long or not value:
        return [Option(spec, value if attached else None, [word])]
    words.insert(0, f"-{value}")  # More short flags follow, as in -qU.
    return [Option(spec, None, [flag]), *_take(words, specs)]


def _set_by_variables(specs: dict[str, OptionSpec], flags: list[Option]) -> list[Option]:
    """Returns the options that variables set. As in uv, a flag or its opposite outranks one."""
    outranked = {_without_negation(flag.spec.name) for flag in flags}
    if outranked & {"--frozen", "--locked"}:
        outranked |= {"--frozen", "--locked"}
    options = []
    for spec in dict.fromkeys(specs.values()):
        if _without_negation(spec.name) in outranked:
            continue
        if spec.takes_value:
            if value := os.environ.get(spec.variable):
                options.append(Option(spec, value, []))
        elif is_on(spec.variable):
            options.append(Option(spec, None, []))
    return options


def _without_negation(flag: str) -> str:
    return flag.replace("--no-", "--", 1)


class Sorted(NamedTuple):
    """The options of a command line, by who obeys them."""

    locking: list[Option]  # `uv lock` gets these, and refuses any that it does not know.
    selecting: list[Option]

    @property
    def steers_the_lock(self) -> bool:
        """Tells whether the lock may be one that uv would not make from the project alone."""
        for option in self.locking:
            spec = option.spec
            is_upgrade = spec.name.startswith("--upgrade")
            if spec.name == "--pre" or (spec.section in ("Index", "Resolver") and not is_upgrade):
                return True
        return False

    @property
    def variables(self) -> dict[str, str]:
        """Returns the flags as uv's variables, which is how they reach gen2nix and its own uv."""
        variables: dict[str, str] = {}
        for option in self.locking:
            name = option.spec.variable
            if not option.words or not name:
                continue
            value = option.value or "1"
            if name in variables:
                separator = "," if name == "UV_FIND_LINKS" else " "
                variables[name] += separator + value
            else:
                variables[name] = value
        return variables


def words_of(options: Iterable[Option]) -> list[str]:
    words = []
    for option in options:
        words += option.words
    return words


def _is_only_inherited(option: Option) -> bool:
    """Tells whether a variable sets the option that every uv gets, and that changes no result."""
    is_variable = not option.words and option.spec.name != "--python"
    return is_variable and is_harmless(option.spec.variable)


def sort(line: CommandLine) -> Sorted:
    result = Sorted([], [])
    options = [option for option in line.options if not _is_only_inherited(option)]
    if not options:  # A plain `uv run` need not wait for two more calls of uv.
        return result
    lock_options = known_options("lock")
    sync_options = known_options("sync")
    # The options of `uv add` that bear a name of `uv sync` say what to add, and where.
    is_edit = line.command in ("add", "remove", "version")
    for option in options:
        name = option.spec.name
        is_specific_to_command = name not in sync_options and name in known_options(line.command)
        if name in _SETTLED or is_specific_to_command:
            continue
        if name == "--python":
            _check_python(option)
        elif name.startswith(NARROWING) or (name in _ADDING and not is_edit):
            result.selecting.append(option)
        elif option.spec.section == "Build" and not option.spec.variable:
            stop(
                f"{option} cannot reach a build in Nix. Say the same in [tool.uv] of "
                "pyproject.toml, and run this again without it"
            )
        elif name in lock_options or name in ("--frozen", "--locked") or name not in sync_options:
            result.locking.append(option)
        elif not is_edit:
            stop(f"this shell's uv cannot obey {option}. Run `uv {line.command}` without it")
    return result


def _check_python(option: Option) -> None:
    import platform

    command = [settings["uv"], "python", "find", "--show-version", "--color=never", "--no-project"]
    command += ["--no-config", "--no-managed-python", "--system", option.value or ""]
    variables = {"UV_PYTHON_SEARCH_PATH": os.path.dirname(settings["python"])}
    result = subprocess.run([*command, "--no-cache"], env=variables, capture_output=True, text=True)
    if result.stdout.strip() != platform.python_version():
        stop(
            f"{option} asks for {option.value}, and this shell has Python "
            f"{platform.python_version()}. Set `python` in [tool.gen2nix] of pyproject.toml, and "
            "run this again without it"
        )
