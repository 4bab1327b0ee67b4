"""`uv` in a dev shell. It locks and reads as ever, and what it would install, Nix builds."""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

from . import become, links, project_root, read, settings, stop, uv_options, uv_project
from .uv_options import CommandLine

_READS = ("pip check", "pip freeze", "pip list", "pip show", "pip tree")
_WRITES = ("pip install", "pip sync", "pip uninstall")
# With these, uv makes or takes an environment that is not the project's.
_APART = ("--gui-script", "--isolated", "--no-project", "--script")
_INLINE_METADATA = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?# /// script\r?\n(?:#.*\n)*?# ///\r?$")


def main(words: list[str]) -> None:
    uv = [settings["uv"], *words]
    line = uv_options.parse(words)
    if line.given("--help"):
        become(uv)
    if line.command in (*_READS, *_WRITES):
        _pip(uv, line)
    script = _script(line)
    known = uv_options.known_options(*line.command.split())
    is_apart = bool(line.given(*known.keys() & _APART))
    is_apart |= bool(script and _INLINE_METADATA.search(read(script)))
    if line.command in ("tool run", "tool uvx") or is_apart:
        _with_a_python_to_fall_back_on(uv)
    if line.command.startswith("tool") or not _is_for_this_project(line, script):
        become(uv, _without_our_venv())
    if line.command in uv_project.COMMANDS and not _has_own_environment(line):
        uv_project.main(words, line)
    become(uv, {"UV_PYTHON": settings["python"], **_without_our_venv()})


def _without_our_venv() -> dict[str, str]:
    """Plain uv is neither to warn of the shell's venv, nor to install another project into it."""
    variables = dict(os.environ)
    if "VIRTUAL_ENV" in variables and _is_ours(Path(variables["VIRTUAL_ENV"]).resolve()):
        del variables["VIRTUAL_ENV"]
    return variables


def _script(line: CommandLine) -> str | None:
    """Returns the Python file that `uv run` is to start, if it is given one."""
    if line.command != "run" or line.given("--module") or not line.arguments:
        return None
    path = os.path.join(line.value("--directory") or "", line.arguments[0])
    return path if path.endswith((".py", ".pyw")) and os.path.isfile(path) else None


def _with_a_python_to_fall_back_on(uv: list[str]) -> NoReturn:
    """A host with only Nix has no Python, and uv makes such a passing environment anew at need."""
    theirs = os.environ.get("UV_PYTHON_SEARCH_PATH") or os.environ.get("PATH", "")
    ours = os.path.dirname(settings["python"])
    become(uv, _without_our_venv() | {"UV_PYTHON_SEARCH_PATH": f"{theirs}:{ours}"})


def _is_for_this_project(line: CommandLine, script: str | None) -> bool:
    def workspace(*flags: str) -> str:
        flags += tuple(uv_options.words_of(line.given("--directory")))
        command = [settings["uv"], "workspace", "dir", "--color=never", "--no-config", *flags]
        return os.fsdecode(subprocess.run(command, capture_output=True).stdout).removesuffix("\n")

    ours = os.path.realpath(os.path.join(project_root(), settings["project"]))
    if not script and not line.given("--directory", "--project") and os.getcwd() == ours:
        found = ours  # Most commands are typed here, and asking uv would add a quarter to them.
    elif project := line.value("--project"):
        found = workspace("--project", project)
    else:
        # uv looks for a script's project around the script first.
        around = script and workspace("--project", os.path.dirname(os.path.abspath(script)))
        found = around or workspace()
    return bool(project_root() and found) and os.path.realpath(found) == ours


def _has_own_environment(line: CommandLine) -> bool:
    """Tells whether the user names a venv of their own for the project."""
    if line.given("--active") and (active := os.environ.get("VIRTUAL_ENV")):
        return _is_foreign(active)
    named = os.environ.get("UV_PROJECT_ENVIRONMENT") or ".venv"
    place = Path(project_root(), settings["project"], named)
    return named != ".venv" and not _is_ours(place.resolve())


def _pip(uv: list[str], line: CommandLine) -> NoReturn:
    venv = None if line.given("--system") else os.environ.get("VIRTUAL_ENV")
    place = line.value("--python") or venv
    if line.given("--prefix", "--target") or (place and _is_foreign(place)):
        become(uv)
    if line.command in _WRITES:
        instead = {"pip install": "uv add", "pip uninstall": "uv remove"}
        stop(
            f"this environment is in the Nix store, where `uv {line.command}` cannot write. Run "
            f"`{instead.get(line.command, 'uv sync')}` instead, or name a venv of your own with "
            "--python"
        )
    variables = os.environ | {"UV_PYTHON": f"{settings['environment']}/bin/python"}
    done = subprocess.run(uv, env=variables, stdout=subprocess.PIPE)
    # No build knows where the checkout is, so editables have this in its place.
    root = Path(project_root()).absolute()
    text = done.stdout.replace(b"file:///$GEN2NIX_PROJECT_ROOT", root.as_uri().encode())
    sys.stdout.buffer.write(text.replace(b"/$GEN2NIX_PROJECT_ROOT", bytes(root)))
    sys.exit(done.returncode)


def _is_foreign(place: str) -> bool:
    """Tells whether a Python, or its directory, is a venv that gen2nix did not make."""
    path = Path(place).absolute()
    venv = (path if path.is_dir() else path.parent.parent).resolve()
    return (venv / "pyvenv.cfg").exists() and not _is_ours(venv)


def _is_ours(venv: Path) -> bool:
    return venv.is_relative_to(settings["store"]) or (venv / links.MARK).exists()


def uvx_main(words: list[str]) -> None:
    main(["tool", "uvx", *words])
