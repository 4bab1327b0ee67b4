"""Runs a program, and can stop all that are running."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from gen2nix.errors import Gen2nixError

Result = subprocess.CompletedProcess[str]

_running: set[subprocess.Popen[str]] = set()


def run(
    command: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: str = "",
) -> Result:
    with subprocess.Popen(
        command,
        cwd=cwd,
        env=env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="surrogateescape",
    ) as process:
        _running.add(process)
        try:
            output, errors = process.communicate(stdin)
        except BaseException:
            process.terminate()
            raise
        finally:
            _running.discard(process)
    return subprocess.CompletedProcess(command, process.returncode, output, errors)


def stop_all() -> None:
    for process in list(_running):
        process.terminate()


def tail(text: str, lines: int = 20) -> str:
    return "\n".join(f"  {line}" for line in text.strip().splitlines()[-lines:])


def find(name: str, oldest: str, remedy: str, fallback: str | None = None) -> str:
    """The program's path, once it is known to be there and new enough."""
    path = os.environ.get(f"GEN2NIX_{name.upper()}") or fallback or name
    found = shutil.which(path)
    if found is None:
        raise Gen2nixError(f"{name} was not found. {remedy}")
    answer = run([found, "--version"])
    version = re.search(r"\d+(\.\d+)+", answer.stdout)
    if version is None:
        raise Gen2nixError(f"{found} does not run:\n{tail(answer.stderr)}\n{remedy}")
    if numbers(version[0]) < numbers(oldest):
        raise Gen2nixError(f"{name} {version[0]} is too old; {oldest} or later is needed. {remedy}")
    return found


def numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))
