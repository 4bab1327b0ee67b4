"""Runs the shell code of an override, on the pinned system, which has no stdenv to do it."""

import os
import subprocess
from pathlib import Path

from ..bootstrap.job import BuildError, Job


class Hooks(Job):
    hooks: dict[str, str]
    shell: Path
    build_tools: list[Path]
    native_build_inputs: list[Path] = []


def run(job: Hooks, name: str) -> None:
    source = job.work / "source"
    path = ":".join(f"{it}/bin" for it in job.native_build_inputs + job.build_tools)
    folder, variables = source if source.exists() else job.work, {**os.environ, "PATH": path}
    if subprocess.call([job.shell, "-e", "-c", job.hooks[name]], cwd=folder, env=variables):
        raise BuildError(f"the {name} of this package's override failed")
