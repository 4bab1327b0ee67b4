"""Decides who obeys each option of a command that installs the project, and refuses the rest."""

import os
import platform
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from . import settings, stop
from .uv_words import CommandLine, Option, known_options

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
