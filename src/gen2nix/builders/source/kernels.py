"""Compiles one of FlashInfer's kernels, to where FlashInfer looks for those built ahead."""

import subprocess
from pathlib import Path

from ..bootstrap.job import BuildError, Job
from ..bootstrap.parallel import cores
from . import sandbox


class Kernel(Job):
    kernel: str
    build_environment: Path
    program: Path
    shell: Path
    tools: list[Path]


def build(job: Kernel) -> None:
    folders = [package / "bin" for package in job.tools]
    sandbox.provide_usr(job.work, job.shell, {"bin": folders})
    variables = {
        # nvcc puts its process id into the symbol table, so two builds would differ.
        "FLASHINFER_EXTRA_LDFLAGS": "-s",
        "HOME": str(job.work),
        "MAX_JOBS": str(cores()),
        "PATH": ":".join(map(str, folders)),
        "PYTHONHASHSEED": "0",
        "TMPDIR": str(job.work),
        "USER": "builder",
    }
    python = job.build_environment / "bin/python"
    if subprocess.call([python, "-B", job.program, job.kernel, job.site], env=variables):
        raise BuildError(f"{job.kernel!r} of the `precompile` setting was not built; see above.")
