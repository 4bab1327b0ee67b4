"""A shim stands in for a wheel that the system replaces: it has its dist-info, and links."""

import os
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
    inputs = job.build_inputs
    offered = {
        name: directory for p in inputs[::-1] for name, directory in offered_libraries(p).items()
    }
    if lacking := [name for name in job.sonames if name not in offered]:
        raise BuildError(
            f"{job.pname} needs {', '.join(lacking)} from the system, which has no such "
            f'file. Set libraries.{job.component} = "wheel" and run `gen2nix update`.'
        )

    names = {path: os.path.basename(path) for path in job.libraries}
    links = {path: offered[name] / name for path, name in names.items() if name in offered}
    for directory in job.includes:
        for package in inputs:
            for header in sorted((package / "include").rglob("*")):
                if header.is_file():
                    links.setdefault(
                        f"{directory}/{header.relative_to(package / 'include')}", header
                    )
    for path, target in links.items():
        _prepare(job.site / path).symlink_to(target)

    info = job.dist_info
    texts = dict.fromkeys(job.modules, "")
    texts[f"{info}/METADATA"] = "".join(f"{line}\n" for line in job.metadata)
    texts[f"{info}/INSTALLER"] = "gen2nix\n"
    recorded = sorted([*links, *texts, f"{info}/RECORD"])
    texts[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in recorded)
    for path, text in texts.items():
        _prepare(job.site / path).write_text(text, encoding="utf-8")

    files.compile_tree(job.site)
    offer_libraries(job.out, {name: offered[name] for name in names.values() if name in offered})


def _prepare(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
