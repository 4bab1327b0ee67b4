"""Builds a shim: the dist-info of a wheel that the provider replaces, and links to its files."""

import os
from collections.abc import Iterator
from pathlib import Path

from ..bootstrap import files
from ..bootstrap.job import BuildError, Job
from ..bootstrap.link import offer_libraries, offered_libraries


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


def build(job: ShimJob) -> None:
    offered: dict[str, Path] = {}
    for package in reversed(job.build_inputs):  # The first input's library wins.
        offered.update(offered_libraries(package))
    lacking = [name for name in job.sonames if name not in offered]
    if lacking:
        raise BuildError(
            f"{job.pname} needs {', '.join(lacking)} from the provider, which has no such "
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
        files.with_parent_made(job.site / path).symlink_to(target)

    info = job.dist_info
    texts = dict.fromkeys(job.modules, "")
    texts[f"{info}/METADATA"] = "".join(f"{line}\n" for line in job.metadata)
    texts[f"{info}/INSTALLER"] = "gen2nix\n"
    recorded = sorted([*links, *texts, f"{info}/RECORD"])
    texts[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in recorded)
    for path, text in texts.items():
        files.with_parent_made(job.site / path).write_text(text, encoding="utf-8")

    files.compile_tree(job.site)
    offer_libraries(job.out, libraries)


def _headers(packages: list[Path]) -> Iterator[tuple[Path, Path]]:
    """Yields each header's path below include/, and its file."""
    for package in packages:
        include = package / "include"
        for header in sorted(include.rglob("*")):
            if header.is_file():
                yield header.relative_to(include), header
