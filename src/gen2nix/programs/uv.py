"""uv locks, and says what a lock selects."""

import os
import re
import sys
import tempfile
import tomllib
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from gen2nix.errors import Gen2nixError
from gen2nix.programs import process, uv_variables

# A version manager's wrapper causes the second message, for a Python that it has not selected.
_NO_PYTHON = re.compile("No interpreter found|Failed to inspect Python interpreter")
_OUTDATED = re.compile("needs to be updated|No solution found|Hash mismatch")
_NO_DOWNLOADS = "--no-python-downloads"  # uv's own Pythons do not run on NixOS.
_OWN_PYTHON = f"--python={sys.executable}"
_OR_FREEZE = "Fix that, or use --frozen to take uv.lock as it is."
OLDEST = "0.11.24"  # This is the bound in pyproject.toml.
INDEX_VARIABLES = ("UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL", "UV_INDEX", "UV_INDEX_URL")


class NoPythonError(Gen2nixError):
    """The host has no Python that uv could lock this project with."""


@cache
def executable() -> str:
    try:
        from uv import find_uv_bin

        own = find_uv_bin()
    except (ImportError, FileNotFoundError):
        own = None
    return process.find("uv", OLDEST, "Install gen2nix again; uv comes with it.", own)


def _failure(problem: str, result: process.Result, *remedy: str) -> str:
    return "\n".join([f"uv {problem}:", process.tail(result.stderr), *remedy])


def _run(
    arguments: Sequence[str], cwd: Path, stdin: str = "", without: Collection[str] = ()
) -> process.Result:
    env = {key: value for key, value in uv_variables.passed().items() if key not in without}
    env["UV_NO_WRAP"] = "1"  # A line break would hide a secret from `redact`, or a cause from us.
    command = [executable(), "--color=never", *arguments]
    slow = "uv" if arguments[0] == "lock" else None  # It may be running a backend.
    result = process.run(command, cwd=cwd, env=env, stdin=stdin, slow=slow)
    if result.returncode and "No space left" in result.stderr:
        raise Gen2nixError(_failure("fails", result, process.free_space()))
    return result


def _lock(project: Path, python: str | None, *flags: str) -> process.Result:
    result = _run(["lock", *flags, *([f"--python={python}"] if python else [])], project)
    if result.returncode and _NO_PYTHON.search(result.stderr):
        remedy = "Install one, or name it in UV_PYTHON."
        raise NoPythonError(_failure(f"finds no Python for {project}", result, remedy))
    return result


def lock(
    project: Path,
    python: str | None,
    refresh: Sequence[str] = (),
    *,
    may_download_python: bool = False,
) -> None:
    flags = [f"--refresh-package={name}" for name in refresh if "UV_OFFLINE" not in os.environ]
    result = _lock(project, python, *flags, *([] if may_download_python else [_NO_DOWNLOADS]))
    if result.returncode:
        raise Gen2nixError(_failure(f"cannot lock {project}", result, _OR_FREEZE))


def lock_is_current(project: Path, python: str | None) -> bool:
    """Checks offline first, then online, since uv's cache may lack a source's metadata."""
    for flags in (["--offline"], [_NO_DOWNLOADS]):
        if (result := _lock(project, python, "--check", *flags)).returncode == 0:
            return True
    if not _OUTDATED.search(result.stderr):
        raise Gen2nixError(_failure(f"cannot check the lock of {project}", result, _OR_FREEZE))
    return False


def export(project: Path, flags: Sequence[str]) -> dict[str, Any]:
    """Returns the lock as a pylock.toml: one selection of extras and groups, for all platforms."""
    common = ["--frozen", "--offline", "--no-cache", "--format=pylock.toml"]
    result = _run(["export", *common, *flags], project, without=uv_variables.shaping())
    if result.returncode:
        remedy = "Check the extras, groups and members, and that `uv lock` has run."
        raise Gen2nixError(_failure(f"cannot select from {project / 'uv.lock'}", result, remedy))
    return tomllib.loads(result.stdout)


def resolve(
    project: Path,
    requirements: Sequence[str],
    constraints: Sequence[str],
    flags: Sequence[str],
    *,
    public: bool = False,
) -> dict[str, Any]:
    """Locks a list of requirements on the project's indexes, or on uv's default one."""
    with tempfile.NamedTemporaryFile("w", suffix=".txt", encoding="utf-8") as file:
        file.write("\n".join(constraints))
        file.flush()
        common = ["--format=pylock.toml", _OWN_PYTHON, f"--constraints={file.name}"]
        result = _run(
            ["pip", "compile", "-", *common, *flags, *(["--no-config"] if public else [])],
            Path(file.name).parent if public else project,
            "\n".join(requirements),
            (*INDEX_VARIABLES, "UV_NO_INDEX", "UV_FIND_LINKS") if public else (),
        )
    if result.returncode:
        raise Gen2nixError(_failure(f"cannot lock {', '.join(requirements)}", result))
    return tomllib.loads(result.stdout)


def link_into(project: Path, folder: Path, addresses: Sequence[str], flags: Sequence[str]) -> None:
    """Installs wheels, without their dependencies, into a plain folder."""
    common = ["--no-deps", "--link-mode=symlink", _OWN_PYTHON, f"--target={folder}"]
    result = _run(["pip", "install", "-r", "-", *common, *flags], project, "\n".join(addresses))
    if result.returncode:
        raise Gen2nixError(_failure("cannot fetch the wheels", result))
