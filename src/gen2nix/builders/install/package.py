"""The steps of one package's derivation: install, link, audit and compile."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from ..bootstrap import files
from ..bootstrap.job import BuildError, Job, for_each
from ..bootstrap.link import offer_libraries, offered_libraries
from . import binaries, wheel
from .binaries import PackageJob


class WheelJob(PackageJob):
    wheel: str
    src: Path
    cycle: dict[str, str]  # The package's wheel and these link each other.
    pruned: list[str]  # The loose kernels for these architectures are left out.


class CompiledJob(PackageJob):
    compiled: Path  # The wheel is in this directory.


class ShimJob(Job):
    pname: str
    component: str
    build_inputs: list[Path]
    sonames: list[str]
    libraries: list[str]
    includes: list[str]
    modules: list[str]
    dist_info: str
    metadata: list[str]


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


def build_shim(job: ShimJob) -> None:
    """Writes the dist-info of a wheel that the provider replaces, and links to its files."""
    offered: dict[str, Path] = {}
    for package in reversed(job.build_inputs):  # The first input's library wins.
        offered.update(offered_libraries(package))
    lacking = [name for name in job.sonames if name not in offered]
    if lacking:
        raise BuildError(
            f"{job.pname} needs {', '.join(lacking)} from the system, which has no such "
            f'file. Set libraries.{job.component} = "wheel" and run `gen2nix update`.'
        )

    links = {}
    libraries = {}
    for path in job.libraries:
        name = os.path.basename(path)
        if name in offered:
            links[path] = offered[name] / name
            libraries[name] = offered[name]
    for directory in job.includes:
        for relative, header in _headers(job.build_inputs):
            links.setdefault(f"{directory}/{relative}", header)
    for path, target in links.items():
        _with_parent_made(job.site / path).symlink_to(target)

    info = job.dist_info
    texts = dict.fromkeys(job.modules, "")
    texts[f"{info}/METADATA"] = "".join(f"{line}\n" for line in job.metadata)
    texts[f"{info}/INSTALLER"] = "gen2nix\n"
    recorded = sorted([*links, *texts, f"{info}/RECORD"])
    texts[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in recorded)
    for path, text in texts.items():
        _with_parent_made(job.site / path).write_text(text, encoding="utf-8")

    files.compile_tree(job.site)
    offer_libraries(job.out, libraries)


def _headers(packages: list[Path]) -> Iterator[tuple[Path, Path]]:
    """Yields each header's path below include/, and its file."""
    for package in packages:
        include = package / "include"
        for header in sorted(include.rglob("*")):
            if header.is_file():
                yield header.relative_to(include), header


def _with_parent_made(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
