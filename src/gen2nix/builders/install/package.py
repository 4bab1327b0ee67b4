"""The steps of one package's derivation: install, link, audit and compile."""

from pathlib import Path

from ..bootstrap import files
from ..bootstrap.job import for_each
from ..bootstrap.link import offered_libraries
from . import binaries, fatbin, wheel
from .binaries import PackageJob


class WheelJob(PackageJob):
    wheel: str
    src: Path
    cycle: list[list[str]]  # These wheels, by name and path, and this one link each other.
    pruned: list[str]  # The loose kernels for these architectures are left out.
    cut: list[str]  # So is the code for them in these files.


class CompiledJob(PackageJob):
    compiled: Path  # The wheel is in this directory.


def install(job: WheelJob) -> None:
    for file_name, path in [[job.wheel, str(job.src)], *job.cycle]:
        wheel.install(job, Path(path), file_name, str(job.python), job.pruned)
    for_each(lambda path: _cut(job.site / path, job.pruned), job.cut)
    # A private copy of a CUDA library becomes a link to the environment's, so that one is loaded.
    for path, library in job.copies.items():
        for offers in map(offered_libraries, job.build_inputs):
            if library in offers:
                (job.site / path).unlink()
                (job.site / path).symlink_to(offers[library] / library)
                break


def _cut(path: Path, unwanted: list[str]) -> None:
    if path.is_file():  # An override may have put another wheel in the place of the locked one.
        with path.open("r+b") as stream:
            for section in fatbin.sections_to_cut(stream):
                fatbin.cut(stream, *section, unwanted)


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
