"""Runs the steps that a derivation names, as `module.function`, or `hook:NAME` for shell code."""

from __future__ import annotations

import importlib
import os
import subprocess
import sys

from .errors import BuildError
from .job import Job


def _run_hook(job: Job, name: str) -> None:
    source = job.work / "source"
    path = ":".join(f"{p}/bin" for p in job.paths("nativeBuildInputs") + job.paths("buildTools"))
    done = subprocess.run(
        [job.attrs["shell"], "-e", "-c", job.attrs[name]],
        cwd=source if source.exists() else job.work,
        env={**os.environ, "PATH": path},
        check=False,
    )
    if done.returncode:
        raise BuildError(f"the {name} of this package's override failed")


def main(steps: list[str]) -> None:
    job = Job.load()
    try:
        for step in steps:
            if step.startswith("hook:"):
                _run_hook(job, step.removeprefix("hook:"))
            else:
                module, _, function = step.partition(".")
                getattr(importlib.import_module(f".{module}", __package__), function)(job)
    except BuildError as error:
        sys.exit(f"error: {error}")


main(sys.argv[1:])
