"""Takes a command line of uv apart by uv's own help, and decides who obeys each option."""

import os
import platform
import re
import subprocess
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from . import is_on, settings, stop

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

# These choose packages, which here the settings do. uv is asked whether the two agree.
_ADDING = ("--all-extras", "--all-groups", "--all-packages", "--extra", "--group", "--package")
_NARROWING = (
    *("--no-default-groups", "--no-dev", "--no-extra", "--no-group", "--no-install-"),
    "--only-",
)
# The commands themselves see to these, or they ask for what a store path always is.
_SETTLED = (
    *("--active", "--check", "--dry-run", "--exact", "--inexact", "--max-recursion-depth"),
    *("--dev", "--editable", "--no-active", "--no-all-extras", "--no-check"),
    *("--compile-bytecode", "--no-compile-bytecode", "--no-frozen", "--no-locked"),
    *("--no-reinstall", "--reinstall", "--reinstall-package"),
)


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


class Sorted(NamedTuple):
    locking: list[Option]  # `uv lock` gets these, and refuses any that it does not know.
    selecting: list[Option]

    @property
    def steers_the_lock(self) -> bool:
        """Tells whether the lock may be one that uv would not make from the project alone."""
        for option in self.locking:
            name, section = option.known.name, option.known.section
            is_upgrade = name.startswith("--upgrade")
            if name == "--pre" or (section in ("Index", "Resolver") and not is_upgrade):
                return True
        return False

    @property
    def variables(self) -> dict[str, str]:
        """Returns the flags as uv's variables, which is how they reach gen2nix and its own uv."""
        found: dict[str, list[str]] = {}
        for option in self.locking:
            if option.words and option.known.variable:
                found.setdefault(option.known.variable, []).append(option.value or "1")
        return {
            variable: ("," if variable == "UV_FIND_LINKS" else " ").join(values)
            for variable, values in found.items()
        }


def words_of(options: Iterable[Option]) -> list[str]:
    return [word for option in options for word in option.words]


def sort(line: CommandLine) -> Sorted:
    of_lock, of_sync = known_options("lock"), known_options("sync")
    # The options of `uv add` that bear a name of `uv sync` say what to add, and where.
    is_edit = line.command in ("add", "remove", "version")
    result = Sorted([], [])
    for option in line.options:
        name = option.known.name
        is_its_own = name not in of_sync and name in known_options(line.command)
        if name in _SETTLED or is_its_own:
            continue
        if name == "--python":
            _check_python(option)
        elif name.startswith(_NARROWING) or (name in _ADDING and not is_edit):
            result.selecting.append(option)
        elif option.known.section == "Build" and not option.known.variable:
            stop(
                f"{option} cannot reach a build in Nix. Say the same in [tool.uv] of "
                "pyproject.toml, and run this again without it"
            )
        elif name in of_lock or name in ("--frozen", "--locked") or name not in of_sync:
            result.locking.append(option)
        elif not is_edit:
            stop(f"this shell's uv cannot obey {option}. Run `uv {line.command}` without it")
    return result


def _check_python(option: Option) -> None:
    command = [settings["uv"], "python", "find", "--show-version", "--color=never", "--no-project"]
    command += ["--no-config", "--no-managed-python", "--system", option.value or ""]
    variables = {"UV_PYTHON_SEARCH_PATH": os.path.dirname(settings["python"])}
    found = subprocess.run([*command, "--no-cache"], env=variables, capture_output=True, text=True)
    if found.stdout.strip() != platform.python_version():
        stop(
            f"{option} asks for {option.value}, and this shell has Python "
            f"{platform.python_version()}. Set `python` in [tool.gen2nix] of pyproject.toml, and "
            "run this again without it"
        )


def installed(profile: str) -> dict[str, str]:
    found = Path(profile).glob("environment/lib/*/site-packages/*.dist-info")
    pairs = (path.stem.partition("-") for path in found)
    return {_normal(name): version for name, _, version in pairs}


def _normal(name: str) -> str:
    return name.lower().replace("_", "-").replace(".", "-")


def _wanted(options: Sorted) -> dict[str, str | None]:
    """Asks uv what it would put into an empty environment. A local package has no version."""
    import json
    import tempfile

    flags = words_of(options.selecting)
    if not any(it.known.name in ("--all-packages", "--package") for it in options.selecting):
        flags += [f"--package={name}" for name in settings["members"]]
    project = os.path.join(os.environ["GEN2NIX_PROJECT_ROOT"], settings["project"])
    command = [settings["uv"], "sync", "--dry-run", "--frozen", "--output-format=json"]
    command += ["--color=never", f"--project={project}", f"--python={settings['python']}", *flags]
    with tempfile.TemporaryDirectory() as scratch:
        variables = os.environ | {"UV_PROJECT_ENVIRONMENT": f"{scratch}/venv"}
        done = subprocess.run(command, env=variables, capture_output=True, text=True)
    if done.returncode:
        print(done.stderr[max(done.stderr.find("error:"), 0) :], end="", file=sys.stderr)
        sys.exit(done.returncode)
    changes = json.loads(done.stdout)["sync"]["changes"]
    return {change["name"]: change.get("version") for change in changes}


def _absent(wanted: dict[str, str | None], present: dict[str, str]) -> list[str]:
    return [
        name
        for name, version in wanted.items()
        if name not in present or version not in (None, present[name])
    ]


def lacking(options: Sorted, profile: str) -> list[str]:
    return _absent(_wanted(options), installed(profile))


def check_selection(line: CommandLine, options: Sorted, profile: str) -> None:
    """Stops unless the shell has what the options choose, and none of what they leave out."""
    wanted, present = _wanted(options), installed(profile)
    narrows = any(option.known.name.startswith(_NARROWING) for option in options.selecting)
    narrows |= line.command == "sync" and bool(line.given("--package"))
    if absent := _absent(wanted, present):
        difference = f"asks for {', '.join(absent[:4])}, which this shell lacks"
    elif narrows and (extra := sorted(present.keys() - wanted.keys())):
        difference = f"leaves out {', '.join(extra[:4])}, which this shell has"
    else:
        return
    stop(
        f"{' with '.join(map(str, options.selecting))} {difference}. Its packages are chosen by "
        "`extras`, `groups` and `members` in [tool.gen2nix] of pyproject.toml, and by uv's "
        "`default-groups`; `nix build` and `nix run` have no default groups"
    )
