"""Builds the driver finder, and joins nixpkgs' CUDA packages."""

import json
import subprocess
from pathlib import Path

from . import merge, names
from .job import Job


class DriverFinder(Job):
    src: Path
    compiler: Path
    patchelf: Path


class Toolkit(Job):
    parts: list[Path]


def build_driver_finder(job: DriverFinder) -> None:
    (job.out / "lib").mkdir(parents=True)
    prefixes = ",".join(map(json.dumps, names.DRIVER_PREFIXES))
    output = job.out / "lib/driver-finder.so"
    flags = "-O2 -shared -fPIC -nostdlib -ffreestanding -fno-stack-protector -fno-builtin -s"
    command = [str(job.compiler), *flags.split(), f"-DDRIVER_PREFIXES={prefixes}"]
    subprocess.run([*command, "-o", output, job.src], check=True)
    subprocess.run([job.patchelf, "--remove-rpath", output], check=True)


def join_toolkit(job: Toolkit) -> None:
    """Lays nixpkgs' split CUDA packages out as NVIDIA's installer does."""
    for folder in ("bin", "include", "lib", "nvvm"):
        sources = [part / folder for part in job.parts if (part / folder).is_dir()]
        merge.merge(sources, job.out / folder, real={job.out / "lib/stubs"})
    (job.out / "lib64").symlink_to("lib")
    # The loader looks for a versioned name, the linker for a bare one: keep only the latter.
    for stub in Path(job.out / "lib/stubs").glob("*.so.*"):
        stub.unlink()
