"""Runs the steps that a derivation names, as `module.function`, or `hook:NAME` for shell code."""

from __future__ import annotations

import gc
import importlib
import os
import sys

from .errors import BuildError
from .job import Job


def _run_hook(job: Job, name: str) -> None:
    import subprocess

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
    gc.disable()  # steps are short and make few cycles; looking for them slows compiling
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
    sys.stdout.flush()
    os._exit(0)  # every file is closed, so there is nothing to tear down


main(sys.argv[1:])
