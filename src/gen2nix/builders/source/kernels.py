"""Compiles one kernel of the `precompile` setting."""

import subprocess
from pathlib import Path

from ..bootstrap.files import KERNELS
from ..bootstrap.job import BuildError, Job, cores
from .sandbox import provide_usr


class KernelJob(Job):
    kernel: str
    build_environment: Path
    program: Path
    shell: Path
    tools: list[Path]


def build_kernel(job: KernelJob) -> None:
    directories = [package / "bin" for package in job.tools]
    provide_usr(job.work, job.shell, {"bin": directories})
    variables = {
        # nvcc puts its process id into the symbol table, so two builds would differ.
        "FLASHINFER_EXTRA_LDFLAGS": "-s",
        "HOME": str(job.work),
        "MAX_JOBS": str(cores()),
        "PATH": ":".join(map(str, directories)),
        "PYTHONHASHSEED": "0",
        "TMPDIR": str(job.work),
        "USER": "builder",
    }
    python = job.build_environment / "bin/python"
    arguments = [str(job.program), "build", job.kernel, str(job.out / KERNELS)]
    if subprocess.call([python, "-B", *arguments], env=variables):
        raise BuildError(f"{job.kernel!r} of the `precompile` setting was not built; see above.")
