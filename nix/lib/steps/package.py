"""The steps of one package's derivation: install, link, audit and compile."""

from __future__ import annotations

from pathlib import Path

from . import bytecode, elf, parallel, wheel
from .job import Job, offer_libraries, offered_libraries


def install(job: Job) -> None:
    if "wheel" in job.attrs:
        wheels = {job.attrs["wheel"]: job.attrs["src"], **job.attrs.get("circle", {})}
    else:
        wheels = {path.name: path for path in (job.work / "dist").glob("*.whl")}
    for file_name, path in wheels.items():
        wheel.install(job, Path(path), file_name)
    _link_copies(job)
    if job.attrs.get("editable") is not None:
        from . import editable

        editable.redirect(job)


def _link_copies(job: Job) -> None:
    """A private copy of a CUDA library becomes a link to the environment's, so one is loaded."""
    for path, library in job.attrs.get("copies", {}).items():
        for offers in map(offered_libraries, job.paths("buildInputs")):
            if library in offers:
                (job.site / path).unlink()
                (job.site / path).symlink_to(offers[library] / library)
                break


def audit(job: Job) -> None:
    _finish(job, link=False)


def link_and_audit(job: Job) -> None:
    """Where no hook comes between the two, each ELF file is read once."""
    _finish(job, link=True)


def _finish(job: Job, *, link: bool) -> None:
    def libraries() -> None:
        from . import binaries  # late: most packages have none

        binaries.finish(job, link=link)

    parts = [lambda: bytecode.compile_tree(job.site)]
    if job.attrs.get("copies") or any(elf.find_all(job.out, job.attrs["platform"])):
        parts.insert(0, libraries)
    else:
        offer_libraries(job.out, {})
    parallel.for_each(lambda part: part(), parts)
