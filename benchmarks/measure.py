"""Times commands, weighs processes and directories, and prints the ratios."""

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


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # The peak includes child processes.
    output: str


def run(
    command: Command, cwd: Path, env: Mapping[str, str] | None = None, *, watch: bool = False
) -> Cost:
    """Times a command. Memory is the whole tree's with `watch`, else the largest process's."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=cwd, env=os.environ | dict(env or {}), stdout=output, stderr=errors
        )
        peak_kilobytes = 0
        while True:
            ended_pid, status, usage = os.wait4(process.pid, os.WNOHANG if watch else 0)
            if ended_pid:
                break
            peak_kilobytes = max(peak_kilobytes, _tree_kilobytes(process.pid))
            time.sleep(0.1)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{command} failed:\n{errors.read()[-3000:]}")
        cpu_seconds = usage.ru_utime + usage.ru_stime
        megabytes = max(peak_kilobytes, usage.ru_maxrss) / 1024
        return Cost(seconds, cpu_seconds, megabytes, output.read().strip())


def total(*costs: Cost) -> Cost:
    """Adds up the costs of commands that ran one after the other."""
    seconds, cpu_seconds, megabytes, _ = zip(*costs, strict=True)
    return Cost(sum(seconds), sum(cpu_seconds), max(megabytes), "")


def median(costs: Iterable[Cost]) -> Cost:
    """Returns the run with the median time."""
    ordered = sorted(costs)
    return ordered[len(ordered) // 2]


def _tree_kilobytes(pid: int) -> int:
    size = 0
    with suppress(OSError, IndexError):  # A process may end at any moment.
        memory = Path(f"/proc/{pid}/smaps_rollup").read_text()
        size += int(memory.split("Pss:")[1].split()[0])
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                size += _tree_kilobytes(int(child))
    return size


def alternate(*contenders: Callable[[], float], runs: int) -> list[float]:
    """Returns the median time of each contender, after a round that warms the caches."""
    for contender in contenders:
        contender()
    rounds = []
    for _ in range(runs):
        rounds.append([contender() for contender in contenders])
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def gigabytes(directories: Iterable[Path]) -> float:
    """Returns the size of the files' contents, without following links."""
    size = 0
    for directory in directories:
        for parent, _, names in os.walk(directory):
            size += sum(Path(parent, name).lstat().st_size for name in names)
    return size / 1e9


def report(
    work: str, ours: float, theirs: float, target: float | None = None, unit: str = "s"
) -> None:
    ratio = ours / theirs
    if target is None:
        verdict = ""
    elif ratio <= target:
        verdict = f"target {target}: met"
    else:
        verdict = f"target {target}: MISSED"
    figures = f"{ours:9.3f} {unit:<2} /{theirs:9.3f} {unit:<2} = {ratio:6.3f}"
    print(f"{work:<58}{figures}  {verdict}", flush=True)
