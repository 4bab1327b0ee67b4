"""uv locks, and says what a lock selects."""

import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import tomli

from gen2nix.model.errors import BuildFailedError, Gen2nixError
from gen2nix.model.packages import Target
from gen2nix.runtime import uv_variables
from gen2nix.tools import console, git, process

# A version manager's wrapper causes the second message, for a Python that it has not selected.
_NO_PYTHON = re.compile("No interpreter found|Failed to inspect Python interpreter")
_OUTDATED = re.compile("needs to be updated|No solution found|Hash mismatch")
_BACKEND_FAILED = "The build backend returned an error"
_NO_DOWNLOADS = "--no-python-downloads"  # uv's own Pythons do not run on NixOS.
_OWN_PYTHON = f"--python={sys.executable}"
_OR_FREEZE = "Fix that, or use --frozen to take uv.lock as it is."
OLDEST = "0.11.24"  # pyproject.toml has the same bound.
# These variables would hide a backend's output from us, or bury uv's messages in its log.
_OUTPUT_VARIABLES = ("RUST_LOG", "UV_HIDE_BUILD_OUTPUT", "UV_LOG_CONTEXT")
# `uv pip compile` would obey these variables, and uv's locking of build requirements does not.
_NOT_FOR_BUILDS = (
    "UV_BUILD_CONSTRAINT",
    "UV_CONFIG_FILE",
    "UV_CONSTRAINT",
    "UV_EXCLUDE",
    "UV_FORK_STRATEGY",
    "UV_NO_CONFIG",
    "UV_OVERRIDE",
    "UV_PRERELEASE",
    "UV_REQUIRE_HASHES",
    "UV_RESOLUTION",
    "UV_TORCH_BACKEND",
)

_UNREADABLE = re.compile(
    r"^warning: Failed to parse `(?P<file>.+)` during settings discovery:\n(?P<detail>(?: .*\n)*)",
    re.MULTILINE,
)
_QUOTED_LINE = re.compile(r"^ *\d+ \| (.*)", re.MULTILINE)
_IGNORED = re.compile(
    r"^warning: ((?:Ignoring unknown setting|Found both) .*(?:\n- .*)*)", re.MULTILINE
)


class NoPythonError(Gen2nixError):
    """The host has no Python that uv could lock this project with."""


@dataclass(frozen=True)
class Host:
    """What gen2nix adds to this host for uv to lock with."""

    python: str | None = None
    variables: Mapping[str, str] = field(default_factory=dict)


@cache
def executable() -> str:
    try:
        from uv import find_uv_bin

        bundled = find_uv_bin()
    except (ImportError, FileNotFoundError):
        bundled = None
    return process.find("uv", OLDEST, "Install gen2nix again; uv comes with it.", bundled)


@cache
def default_index() -> str:
    """Returns the URL of the public index, which uv names in its help."""
    text = process.run([executable(), "lock", "--help"]).stdout
    match = re.search(r"(?s)--default-index .*?(https://[\w./-]*\w)", text)
    return match[1] if match else ""


def _failure(problem: str, result: process.Result, *remedy: str) -> str:
    return "\n".join([f"uv {problem}:", process.tail(result.stderr), *remedy])


def _run(
    arguments: Sequence[str],
    cwd: Path,
    stdin: str = "",
    without: Collection[str] = (),
    extra_variables: Mapping[str, str] = {},
) -> process.Result:
    dropped = {*without, *_OUTPUT_VARIABLES}
    env = {key: value for key, value in uv_variables.passed().items() if key not in dropped}
    env |= extra_variables
    env["UV_NO_WRAP"] = "1"  # A line break would hide a secret from `redact`, or a cause from us.
    command = [executable(), "--color=never", *arguments]
    slow = "uv" if arguments[0] == "lock" else None  # It may be running a backend.
    result = process.run(command, cwd=cwd, env=env, stdin=stdin, slow=slow)
    if result.returncode and "No space left" in result.stderr:
        raise Gen2nixError(_failure("fails", result, process.free_space()))
    return result


def _lock(project: Path, host: Host, *flags: str) -> process.Result:
    # Any command reads the settings. `cache dir` does so before a wrong index is asked or locked.
    check_warnings(_run(["cache", "dir"], project).stderr, project)
    # maturin would download a Rust of its own, which no pin covers and NixOS cannot run.
    variables = {"MATURIN_NO_INSTALL_RUST": "1", **host.variables}
    python = [f"--python={host.python}"] if host.python else []
    result = _run(["lock", *flags, *python], project, extra_variables=variables)
    if result.returncode and _BACKEND_FAILED in result.stderr:
        raise BuildFailedError(_failure(f"cannot lock {project}", result), result.stderr)
    if result.returncode and _NO_PYTHON.search(result.stderr):
        remedy = "Install one, or name it in UV_PYTHON."
        raise NoPythonError(_failure(f"finds no Python for {project}", result, remedy))
    return result


def lock(
    project: Path,
    host: Host,
    refresh: Sequence[str] = (),
    *,
    may_download_python: bool = False,
) -> None:
    flags = []
    if "UV_OFFLINE" not in os.environ:
        flags += [f"--refresh-package={name}" for name in refresh]
    if not may_download_python:
        flags.append(_NO_DOWNLOADS)
    result = _lock(project, host, *flags)
    if result.returncode:
        raise Gen2nixError(_failure(f"cannot lock {project}", result, _OR_FREEZE))


def lock_is_current(project: Path, host: Host) -> bool:
    """Checks offline first, then online, since uv's cache may lack a source's metadata."""
    for flag in ("--offline", _NO_DOWNLOADS):
        result = _lock(project, host, "--check", flag)
        if result.returncode == 0:
            return True
    if not _OUTDATED.search(result.stderr):
        raise Gen2nixError(_failure(f"cannot check the lock of {project}", result, _OR_FREEZE))
    return False


def check_lock_of_script(script: Path) -> None:
    result = _run(["lock", "--check", _NO_DOWNLOADS, f"--script={script}"], script.parent)
    if result.returncode:
        raise Gen2nixError(_failure(f"does not take the lock of {script} as it is", result))


def start_project(directory: Path, *, is_bare: bool) -> None:
    flags = ["--no-pin-python", "--no-workspace", _NO_DOWNLOADS]
    if is_bare:
        flags.append("--bare")
    if not (directory / ".python-version").exists():
        flags.append(_OWN_PYTHON)
    if shutil.which("git") and git.repository_root(directory) is None:
        flags.append("--vcs=git")
    if not re.fullmatch(r"[A-Za-z0-9]([\w. -]*[A-Za-z0-9])?", directory.name, re.ASCII):
        flags.append("--name=app")  # uv names the project after its directory, if that is a name.
    result = _run(["init", *flags], directory)
    if result.returncode:
        raise Gen2nixError(_failure("cannot start a project", result, "Run `uv init` yourself."))


def add_requirements(project: Path, file: Path) -> None:
    result = _run(["add", "--frozen", _NO_DOWNLOADS, f"--requirements={file}"], project)
    if result.returncode:
        raise Gen2nixError(_failure(f"cannot take {file}", result, "Fix that and run this again."))


def export(project: Path, flags: Sequence[str]) -> dict[str, Any]:
    """Returns the lock as a pylock.toml: one selection of extras and groups, for all platforms."""
    common = ["--frozen", "--offline", "--no-cache", "--format=pylock.toml"]
    result = _run(["export", *common, *flags], project, without=uv_variables.affecting_the_lock())
    check_warnings(result.stderr, project)
    if result.returncode:
        remedy = "Check the extras, groups and members, and that `uv lock` has run."
        raise Gen2nixError(_failure(f"cannot select from {project / 'uv.lock'}", result, remedy))
    return tomli.loads(result.stdout)


def resolve(
    cwd: Path,
    target: Target,
    files: Mapping[str, str],
    flags: Sequence[str],
    without: Collection[str],
) -> dict[str, Any]:
    """Locks a pyproject.toml with a uv.toml and a constraints.txt, and with no other settings."""
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in files.items():
            Path(scratch, name).write_text(text, encoding="utf-8")
        common = ["--format=pylock.toml", _OWN_PYTHON, f"--config-file={scratch}/uv.toml"]
        common += [f"--constraints={scratch}/constraints.txt", f"{scratch}/pyproject.toml"]
        arguments = ["pip", "compile", *common, *flags, *target.locking_flags]
        dropped = (*_NOT_FOR_BUILDS, *without)
        result = _run(arguments, cwd, without=dropped, extra_variables=target.uv_variables)
    if result.returncode:
        wanted = tomli.loads(files["pyproject.toml"])["project"]["dependencies"]
        raise Gen2nixError(_failure(f"cannot lock {', '.join(wanted)}", result))
    return tomli.loads(result.stdout)


def stored_credentials(url: str, user: str) -> str | None:
    """Returns the Authorization header for what `uv auth login` has stored."""
    uri = url.replace("://", f"://{quote(user, safe='')}@", 1) if user else url
    arguments = ["auth", "helper", "--protocol=bazel", "get"]
    result = _run(arguments, Path.cwd(), json.dumps({"uri": uri}))
    if result.returncode:
        return None
    values = json.loads(result.stdout)["headers"].get("Authorization")
    return str(values[0]) if values else None


def link_into(project: Path, directory: Path, urls: Sequence[str], flags: Sequence[str]) -> None:
    """Installs wheels, without their dependencies, into a plain directory."""
    common = ["--no-deps", "--link-mode=symlink", _OWN_PYTHON, f"--target={directory}"]
    result = _run(["pip", "install", "-r", "-", *common, *flags], project, "\n".join(urls))
    if result.returncode:
        raise Gen2nixError(_failure("cannot fetch the wheels", result))


def check_warnings(stderr: str, directory: Path) -> None:
    """Stops where uv would drop a whole table, and passes on what it says of single keys."""
    if unreadable := _UNREADABLE.search(stderr):
        file = os.path.normpath(directory / unreadable["file"])
        quoted = _QUOTED_LINE.search(unreadable["detail"])
        value = f"`{quoted[1].strip()}`" if quoted else "a value"
        cause = unreadable["detail"].strip().rpartition("\n")[2].strip()
        # An unknown key is followed by a list of all that uv knows.
        if cause.startswith("unknown field"):
            cause = cause.partition(", expected")[0]
        raise Gen2nixError(
            f"{file}: uv cannot read {value} ({cause}), and would ignore the other settings of "
            "[tool.uv] with it, indexes too. Fix or remove that value."
        )
    for message in _IGNORED.findall(stderr):
        _warn_once(f"uv: {message}")


@cache
def _warn_once(message: str) -> None:
    console.warn(message)
