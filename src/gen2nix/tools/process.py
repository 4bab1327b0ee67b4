"""Runs programs, and leaves neither a process nor a temporary file behind."""

import fcntl
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from gen2nix.model.errors import Gen2nixError
from gen2nix.model.text import numbers
from gen2nix.tools import console

Result = subprocess.CompletedProcess[str]

_PATIENCE = 10  # A slow program's output is shown after this many seconds.
_LONGEST_LINE = 400
_NEARLY_FULL = 2**30  # A disk with fewer free bytes may be the one that ran full.
_RUN_DIRECTORY_PREFIX = "gen2nix-run-"

_running: set[subprocess.Popen[str]] = set()


def run(
    command: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: str = "",
    slow: str | None = None,
) -> Result:
    """Runs a command. `slow` names work that may hang, whose latest output is shown meanwhile."""
    with (
        subprocess.Popen(
            command,
            cwd=cwd,
            env=os.environ if env is None else env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="surrogateescape",
        ) as process,
        _stoppable(process),
    ):
        if slow:
            output, errors = _wait_showing_output(process, slow)
        else:
            output, errors = process.communicate(stdin)
    return subprocess.CompletedProcess(command, process.returncode, output, errors)


def follow(
    command: Sequence[str | Path],
    each_line: Callable[[str], str],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> Result:
    """Runs a command. `each_line` gets its standard error as that comes, and says what to keep."""
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8") as output,
        subprocess.Popen(
            command,
            cwd=cwd,
            env=os.environ if env is None else env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="surrogateescape",
        ) as process,
        _stoppable(process),
    ):
        errors = "".join(map(each_line, process.stderr or ()))
        status = process.wait()
        output.seek(0)
        return subprocess.CompletedProcess(command, status, output.read(), errors)


@contextmanager
def _stoppable(process: subprocess.Popen[str]) -> Iterator[None]:
    _running.add(process)
    try:
        yield
    except BaseException:
        process.terminate()
        raise
    finally:
        _running.discard(process)


def _wait_showing_output(process: subprocess.Popen[str], work: str) -> tuple[str, str]:
    shown = None
    while True:
        try:
            return process.communicate(timeout=_PATIENCE)
        except subprocess.TimeoutExpired as timeout:
            tails = []
            for stream in (timeout.stdout, timeout.stderr):
                if stream and stream.strip():
                    tails.append(tail(stream.decode(errors="replace"), 5))
            latest = "\n".join(tails)
            if latest != shown:
                console.say(f"Still waiting for {work}" + (f":\n{latest}" if latest else ""))
            shown = latest


def stop_all() -> None:
    for process in list(_running):
        process.terminate()


def tail(text: str, lines: int = 20) -> str:
    """Returns the last lines of a program's output, indented, for a message."""
    shown = []
    for line in text.strip().splitlines()[-lines:]:
        # A secret must go before the final cut, which could leave half of it.
        redacted = console.redact(line[: 10 * _LONGEST_LINE])
        if len(redacted) > _LONGEST_LINE:
            redacted = redacted[:_LONGEST_LINE] + "..."
        shown.append(f"  {redacted}")
    return "\n".join(shown)


def free_space() -> str:
    """Returns the remedy for a full disk, with the directories that are nearly full."""
    temporary = os.environ.get("TMPDIR", "/tmp")
    descriptions = {
        temporary: f"the temporary directory {temporary} (or set TMPDIR)",
        os.environ.get("NIX_STORE_DIR", "/nix/store"): "Nix's store (nix-collect-garbage)",
        ".": "this directory",
    }
    free = {path: shutil.disk_usage(path).free for path in descriptions if os.path.isdir(path)}
    least = min(free.values(), default=_NEARLY_FULL)
    if least >= _NEARLY_FULL:
        return "Free some space and run this again."
    fullest = [descriptions[path] for path, size in free.items() if size == least]
    return f"Free some space in {' or '.join(fullest)} and run this again."


def remedy(errors: str, otherwise: str) -> str:
    return free_space() if "No space left" in errors else otherwise


def find(name: str, oldest: str, remedy: str, fallback: str | None = None) -> str:
    """Returns the program's path, after checking that it is there and new enough."""
    default = fallback or name
    path = shutil.which(os.environ.get(f"GEN2NIX_{name.upper()}") or default)
    if path is None:
        raise Gen2nixError(f"{name} was not found. {remedy}")
    result = run([path, "--version"])
    version = re.search(r"\d+(\.\d+)+", result.stdout)
    if version is None:
        raise Gen2nixError(f"{path} does not run:\n{tail(result.stderr)}\n{remedy}")
    if numbers(version[0]) < numbers(oldest):
        raise Gen2nixError(f"{name} {version[0]} is too old; {oldest} or later is needed. {remedy}")
    return path


@contextmanager
def run_directory() -> Iterator[None]:
    """Keeps a run's temporary files in one directory, and removes those of killed runs."""
    outer = tempfile.gettempdir()
    for leftover in Path(outer).glob(f"{_RUN_DIRECTORY_PREFIX}*"):
        # A directory that is still empty may belong to a run that has yet to lock it.
        with suppress(OSError), _locked(leftover):
            if leftover.stat().st_uid == os.getuid() and any(leftover.iterdir()):
                shutil.rmtree(leftover, ignore_errors=True)

    # A Mac's lies behind a link, which Nix refuses to read through.
    directory = Path(tempfile.mkdtemp(prefix=_RUN_DIRECTORY_PREFIX)).resolve()
    with _locked(directory, wait=True):
        tempfile.tempdir = str(directory)
        try:
            yield
        finally:
            tempfile.tempdir = outer
            shutil.rmtree(directory, ignore_errors=True)


@contextmanager
def _locked(directory: Path, *, wait: bool = False) -> Iterator[None]:
    """The kernel releases this lock however the process ends."""
    descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
