"""Times commands, and weighs processes and folders."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

Command = Sequence[str | Path]

RUNS = 7


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # at the peak, with all child processes
    output: str


def run(
    command: Command, cwd: Path, env: Mapping[str, str] | None = None, *, watch: bool = False
) -> Cost:
    """With `watch`, memory is the whole process tree's; otherwise the largest process's."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=cwd, env=os.environ | dict(env or {}), stdout=output, stderr=errors
        )
        peak = 0
        while not (done := os.wait4(process.pid, os.WNOHANG if watch else 0))[0]:
            peak = max(peak, _tree_kilobytes(process.pid))
            time.sleep(0.1)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(done[1])
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{command} failed:\n{errors.read()[-3000:]}")
        return Cost(seconds, max(peak, done[2].ru_maxrss) / 1024, output.read().strip())


def _tree_kilobytes(pid: int) -> int:
    total = 0
    with suppress(OSError, IndexError):
        total += int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(_tree_kilobytes(int(child)) for child in children.read_text().split())
    return total


def alternate(*contenders: Callable[[], float], runs: int = RUNS) -> list[float]:
    """The median of each, after a round that warms the caches."""
    rounds = [[contender() for contender in contenders] for _ in range(runs + 1)][1:]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def gigabytes(folders: Iterable[Path]) -> float:
    """Of the files' contents, links not followed."""
    paths = (
        Path(here, name) for top in folders for here, _, files in os.walk(top) for name in files
    )
    return sum(path.lstat().st_size for path in paths) / 1e9
