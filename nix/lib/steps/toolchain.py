"""The small derivations around an environment: driver finder, CUDA_HOME, wrappers."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path

from . import merge, names
from .job import Job


def build_driver_finder(job: Job) -> None:
    (job.out / "lib").mkdir(parents=True)
    prefixes = ",".join(map(json.dumps, names.DRIVER_PREFIXES))
    output = job.out / "lib/driver-finder.so"
    flags = "-O2 -shared -fPIC -nostdlib -ffreestanding -fno-stack-protector -fno-builtin -s"
    compiler = job.attrs["compiler"]
    source = job.attrs["src"]
    subprocess.run(
        [compiler, *flags.split(), f"-DDRIVER_PREFIXES={prefixes}", "-o", output, source],
        check=True,
    )
    subprocess.run([job.attrs["patchelf"], "--remove-rpath", output], check=True)


def join_toolkit(job: Job) -> None:
    """Lays nixpkgs' split CUDA packages out as NVIDIA's installer does."""
    parts = job.paths("parts")
    for folder in ("bin", "include", "lib", "nvvm"):
        sources = [part / folder for part in parts if (part / folder).is_dir()]
        merge.merge(sources, job.out / folder, real={job.out / "lib/stubs"})
    (job.out / "lib64").symlink_to("lib")
    # The loader looks for a versioned name, the linker for a bare one: keep only the latter.
    for stub in Path(job.out / "lib/stubs").glob("*.so.*"):
        stub.unlink()


def write_program(job: Job) -> None:
    program = job.out / "bin" / job.attrs["program"]
    program.parent.mkdir(parents=True)
    program.write_text(job.attrs["text"], encoding="utf-8")
    program.chmod(0o755)
