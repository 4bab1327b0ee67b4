"""Builds the driver finder, and joins nixpkgs' CUDA packages."""

import json
import shutil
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
    lists = {
        "DISPATCHERS": names.DISPATCHERS,
        "DRIVER_PREFIXES": names.DRIVER_PREFIXES,
        "GLIBC_NAMES": sorted(names.GLIBC),
        "STORE": [f"{job.out.parent}/"],
    }
    macros = [f"-D{macro}={','.join(map(json.dumps, it))}" for macro, it in lists.items()]
    output = job.out / "lib/driver-finder.so"
    flags = "-O2 -shared -fPIC -nostdlib -ffreestanding -fno-stack-protector -fno-builtin -s"
    subprocess.run([job.compiler, *flags.split(), *macros, "-o", output, job.src], check=True)
    subprocess.run([job.patchelf, "--remove-rpath", output], check=True)


def join_toolkit(job: Toolkit) -> None:
    """Lays nixpkgs' split CUDA packages out as NVIDIA's installer does."""
    for folder in ("bin", "include", "lib", "nvvm"):
        sources = [part / folder for part in job.parts if (part / folder).is_dir()]
        merge.merge(sources, job.out / folder, real={job.out / "lib/stubs"})
    (job.out / "lib64").symlink_to("lib")
    copy_static_runtime(job.out / "lib")
    # The loader looks for a versioned name, the linker for a bare one: keep only the latter.
    for stub in Path(job.out / "lib/stubs").glob("*.so.*"):
        stub.unlink()


def copy_static_runtime(folder: Path) -> None:
    """torch follows a link to this archive, and then looks for the driver's stub beside it."""
    archive = folder / "libcudart_static.a"
    if archive.is_symlink():
        source = archive.resolve()
        archive.unlink()
        shutil.copyfile(source, archive)
