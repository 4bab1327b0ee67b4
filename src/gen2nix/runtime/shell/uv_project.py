"""uv's commands that install this project. The real uv locks, and gen2nix syncs from that lock."""

import json
import os
import subprocess
import sys
from typing import NoReturn

from .. import uv_variables
from ..freshness import Snapshot
from . import KEPT, become, links, project_root, read, say, selection, settings, stop, uv_options
from .uv_options import CommandLine

Process = subprocess.Popen[bytes]

_EDITS = ("add", "remove", "version")
COMMANDS = (*_EDITS, "check", "run", "sync")
_CANNOT_RESOLVE = 1  # uv exits with this when a build fails too, and with 2 for other errors.


def main(words: list[str], line: CommandLine) -> NoReturn:
    if line.command in _EDITS:
        _edit(words, line)
    if line.command == "sync":
        _sync(line)
    _run(words, line)


def gen2nix_main(arguments: list[str]) -> NoReturn:
    program = _installed_gen2nix() or _fetched_gen2nix()
    become(
        [*(program or stop(f"gen2nix itself is not installed. {_how_to_install()}")), *arguments]
    )


def _generator() -> dict[str, str]:
    """Returns the `version` of the gen2nix that wrote the plan, and its `url` if it has one."""
    try:
        inputs = read(f"{project_root()}/nix/generated/inputs.json") if project_root() else b""
        return dict(json.loads(inputs)["generator"])
    except (ValueError, KeyError):  # A merge may have left a conflict there.
        return {"version": settings["version"]}


def _installed_gen2nix() -> list[str] | None:
    """Returns the one of the recorded URL. Without a URL, the one on the PATH comes first."""
    wanted = _generator().get("url", "")
    tools = os.environ.get("UV_TOOL_BIN_DIR") or os.path.expanduser("~/.local/bin")
    for directory in () if wanted else (*os.get_exec_path(), tools):
        is_in_a_profile = os.path.exists(f"{directory}/../libexec/gen2nix_shell")
        if not is_in_a_profile and os.access(f"{directory}/gen2nix", os.X_OK):
            return [f"{directory}/gen2nix"]
    python, _, url = os.fsdecode(read(f"{project_root()}/{KEPT}/interpreter")).partition("\0")
    is_usable = os.access(python, os.X_OK) and wanted in ("", url)
    return [python, "-P", "-m", "gen2nix"] if is_usable else None


def _fetched_gen2nix() -> list[str] | None:
    """Returns a command with which uv runs the recorded gen2nix from its cache, or fetches it."""
    if not (url := _generator().get("url")):
        return None
    # The uv that gen2nix depends on needs the host's loader, which NixOS lacks.
    os.environ.setdefault("GEN2NIX_UV", settings["uv"])
    python = settings["python"] if sys.version_info >= (3, 11) else ">=3.11"
    return [settings["uv"], "tool", "run", "--python", python, f"--from=gen2nix @ {url}", "gen2nix"]


def _how_to_install() -> str:
    return (
        f"Install gen2nix {_generator()['version']} with `uv tool install` and the URL of "
        "its git repository or wheel; this shell has uv"
    )


def _profile() -> str:
    """Returns the profile that the last sync left, which may be newer than this program's."""
    link = links.shell_link(project_root())
    return link if os.path.exists(link) else settings["profile"]


def _venv() -> str:
    """Without a checkout that it can write to, a shell has the environment in the store."""
    venv = links.shell_venv(project_root())
    is_there = os.path.exists(f"{venv}/bin/python")
    return venv if is_there else os.path.realpath(f"{_profile()}/environment")


def _with_python() -> dict[str, str]:
    return os.environ | {"UV_PYTHON": settings["python"]}


def _inserted(words: list[str], line: CommandLine, *flags: str) -> list[str]:
    """Returns uv's command line with those of the flags that it lacks."""
    given = uv_options.words_of(line.options)
    lacking = [flag for flag in flags if flag not in given]
    return [settings["uv"], *words[: line.end_of_command], *lacking, *words[line.end_of_command :]]


def _edit(words: list[str], line: CommandLine) -> NoReturn:
    only_reads = line.command == "version" and not (line.arguments or line.given("--bump"))
    if only_reads or line.given("--dry-run", "--frozen", "--no-sync"):
        become([settings["uv"], *words], {"UV_PYTHON": settings["python"], **os.environ})
    options = uv_options.sort(line)
    command = _inserted(words, line, "--no-sync")
    if links.is_off():
        become(command, _with_python())

    # gen2nix starts up meanwhile, and goes on once it is given any input.
    exactness = [] if line.command == "remove" else ["--inexact"]
    gen2nix = _start(options, "sync", "--after", *exactness)
    if status := subprocess.call(command, env=_with_python()):
        if gen2nix:
            gen2nix.kill()  # gen2nix has done nothing yet.
        if line.command == "add" and status == _CANNOT_RESOLVE:
            say(
                "if a package failed to build, run `uv add --frozen NAME` and then `uv sync`. That "
                "gives its build the libraries that gen2nix knows, and its `build-inputs`"
            )
        sys.exit(status)
    before = selection.installed(_profile())
    _follow(gen2nix, "pyproject.toml and uv.lock have the change, and this shell does not")
    if options.selecting:
        selection.check(line, options, _profile())
    if line.given("--group", "--optional") and selection.installed(_profile()) == before:
        say("only the `extras` and `groups` of [tool.gen2nix], and uv's default groups, are here")
    sys.exit(0)


def _sync(line: CommandLine) -> NoReturn:
    options = uv_options.sort(line)
    if line.given("--check", "--dry-run"):
        _compare(line, options)
    _lock(line, options)
    if links.is_off():
        say("GEN2NIX_NO_SYNC is set, so only the lock is current. `gen2nix sync` does the rest")
        sys.exit(0)
    exactness = ["--inexact"] if line.given("--inexact") else []
    _follow(_start(options, "sync", *exactness), "this shell has its earlier packages")
    if options.selecting:
        selection.check(line, options, _profile())
    sys.exit(0)


def _compare(line: CommandLine, options: uv_options.Sorted) -> NoReturn:
    """Says what `uv sync` would change. As in uv, only `--check` fails for a change."""
    is_check = bool(line.given("--check"))
    if not line.given("--frozen"):
        _call_uv_lock(options, "--check" if is_check else "--dry-run")
    if options.selecting:
        selection.check(line, options, _profile())
    status = _finish(_start(options, "update", "--check"))
    if not status and not links.has_this_plan(project_root()):
        say("this shell has the packages of an earlier plan. Run `uv sync`")
        status = 1
    sys.exit(0 if status == 1 and not is_check else status)


def _run(words: list[str], line: CommandLine) -> NoReturn:
    if not line.given("--no-sync"):
        options = uv_options.sort(line)
        _lock(line, options)
        if not links.is_off() and not _is_synced(line, options):
            _catch_up(line, options)
        if options.selecting:
            selection.check(line, options, _profile())
    # Flags, unlike UV_NO_SYNC and UV_PROJECT_ENVIRONMENT, do not reach the program that uv starts.
    variables = os.environ | {"VIRTUAL_ENV": _venv()}
    flags = ["--no-sync", "--active"] if line.command == "run" else ["--no-sync"]
    become(_inserted(words, line, *flags), variables)


def _is_synced(line: CommandLine, options: uv_options.Sorted) -> bool:
    """Tells whether all is as the last sync noted it. Starting gen2nix would double the wait."""
    try:
        noted = json.loads(read(f"{links.shell_link(project_root())}.synced"))
    except ValueError:
        return False
    is_frozen = line.given("--frozen") or options.steers_the_lock
    if line.given("--exact") or (noted["is_frozen"] and not is_frozen):
        return False
    if noted["circumstances"] != uv_variables.circumstances(project_root(), options.variables):
        return False
    return not Snapshot(project_root()).changed(noted["inputs"])


def _catch_up(line: CommandLine, options: uv_options.Sorted) -> None:
    if not _installed_gen2nix():
        if links.has_this_plan(project_root()) and not selection.lacking(options, _profile()):
            return
        if not _fetched_gen2nix():
            stop(
                "the project has changed since this shell was built. Enter the shell again, or "
                f"let gen2nix do the work. {_how_to_install()}"
            )
    flags = [] if line.given("--exact") else ["--if-changed", "--inexact"]
    gen2nix = _start(options, "sync", "--env", settings["name"], *flags)
    _follow(gen2nix, "nothing was run; `uv run --no-sync` takes the earlier packages")


def _lock(line: CommandLine, options: uv_options.Sorted) -> None:
    """Without options, gen2nix has uv lock, since it can supply a Python or a library for that."""
    is_left_to_gen2nix = not options.locking and not links.is_off() and _installed_gen2nix()
    if not is_left_to_gen2nix and not line.given("--frozen"):
        _call_uv_lock(options, is_quiet=line.command != "sync")


def _call_uv_lock(options: uv_options.Sorted, *flags: str, is_quiet: bool = False) -> None:
    """`is_quiet` keeps uv's output back where it had nothing to do, as `uv run` does."""
    command = [settings["uv"], "lock", *flags, *uv_options.words_of(options.locking)]
    lock = os.path.join(project_root(), settings["project"], "uv.lock")
    before = read(lock)
    done = subprocess.run(command, env=_with_python(), stderr=subprocess.PIPE if is_quiet else None)
    if is_quiet and (done.returncode or read(lock) != before):
        sys.stderr.buffer.write(done.stderr)
        sys.stderr.flush()
    if done.returncode:
        sys.exit(done.returncode)


def _follow(gen2nix: Process | None, otherwise: str) -> None:
    if status := _finish(gen2nix):
        say(f"{otherwise}. Once that is settled, run `uv sync`")
        sys.exit(status)


def _start(options: uv_options.Sorted, *arguments: str) -> Process | None:
    """Starts gen2nix. uv reports on standard error, and scripts may read what else it prints."""
    if (program := _installed_gen2nix() or _fetched_gen2nix()) is None:
        return None
    command = [*program, *arguments, "--project", project_root()]
    if options.steers_the_lock:  # Without the options, uv would discard that lock.
        command.append("--frozen")
    variables = os.environ | options.variables
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=sys.stderr, env=variables)


def _finish(gen2nix: Process | None) -> int:
    if gen2nix is None:
        say(f"that takes gen2nix itself, which is not installed. {_how_to_install()}")
        return 2
    gen2nix.communicate(b"go")
    return gen2nix.returncode
