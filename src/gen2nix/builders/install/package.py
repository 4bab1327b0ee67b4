"""The steps of one package's derivation: install, link, audit and compile."""

import os
import subprocess
from pathlib import Path

from ..bootstrap import files
from ..bootstrap.job import BuildError, Job, for_each
from ..bootstrap.link import offered_libraries
from . import binaries, wheel
from .binaries import PackageJob


class WheelJob(PackageJob):
    wheel: str
    src: Path
    cycle: dict[str, str]  # The package's wheel and these link each other.
    pruned: list[str]  # The loose kernels for these architectures are left out.


class CompiledJob(PackageJob):
    compiled: Path  # The wheel is in this directory.


class HooksJob(Job):
    hooks: dict[str, str]
    shell: Path
    build_tools: list[Path]
    native_build_inputs: list[Path] = []


def install(job: WheelJob) -> None:
    for file_name, path in {job.wheel: str(job.src), **job.cycle}.items():
        wheel.install(job, Path(path), file_name, str(job.python), job.pruned)
    # A private copy of a CUDA library becomes a link to the environment's, so that one is loaded.
    for path, library in job.copies.items():
        for offers in map(offered_libraries, job.build_inputs):
            if library in offers:
                (job.site / path).unlink()
                (job.site / path).symlink_to(offers[library] / library)
                break


def install_compiled(job: CompiledJob) -> None:
    for path in job.compiled.glob("*.whl"):
        wheel.install(job, path, path.name, str(job.python))


def finish(job: PackageJob, *flags: str) -> None:
    """Audits and compiles. The flag "link" links too, so that each ELF file is read only once."""
    if job.build_only:  # The bytecode comes later, or it would hold the same references.
        binaries.blank_references_in_texts(job)
    parts = [
        lambda: binaries.finish(job, link="link" in flags),
        lambda: files.compile_tree(job.site),
    ]
    for_each(lambda part: part(), parts)


def run_hook(job: HooksJob, name: str) -> None:
    directory = job.work / "source"
    if not directory.exists():
        directory = job.work
    path = ":".join(f"{package}/bin" for package in job.native_build_inputs + job.build_tools)
    variables = {**os.environ, "PATH": path}
    if subprocess.call([job.shell, "-e", "-c", job.hooks[name]], cwd=directory, env=variables):
        raise BuildError(f"the {name} of this package's override failed")
