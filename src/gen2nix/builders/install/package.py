"""The steps of one package's derivation: install, link, audit and compile."""

from pathlib import Path

from ..bootstrap import bytecode, parallel
from ..bootstrap.link import offered_libraries
from . import binaries, wheel
from .binaries import Package


class FromWheel(Package):
    wheel: str
    src: Path
    circle: dict[str, str]  # These wheels and this one link each other.
    pruned: list[str]  # The loose kernels for these architectures are left out.


class FromSource(Package):
    compiled: Path  # This folder has the wheel.


def install(job: FromWheel) -> None:
    for file_name, path in {job.wheel: str(job.src), **job.circle}.items():
        wheel.install(job, Path(path), file_name, str(job.python), job.pruned)
    # A private copy of a CUDA library becomes a link to the environment's, so that one is loaded.
    for path, library in job.copies.items():
        for offers in map(offered_libraries, job.build_inputs):
            if library in offers:
                (job.site / path).unlink()
                (job.site / path).symlink_to(offers[library] / library)
                break


def install_compiled(job: FromSource) -> None:
    for path in job.compiled.glob("*.whl"):
        wheel.install(job, path, path.name, str(job.python))


def finish(job: Package, *flags: str) -> None:
    """Audits and compiles. The flag "link" links too, so that each ELF file is read only once."""
    if job.build_only:  # This comes before the bytecode, which would hold the same texts.
        binaries.forget_in_texts(job)
    parts = [
        lambda: binaries.finish(job, link="link" in flags),
        lambda: bytecode.compile_tree(job.site),
    ]
    parallel.for_each(lambda part: part(), parts)
