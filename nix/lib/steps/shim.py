"""Stands in for a wheel that the system replaces: its dist-info, and links at its own paths."""

from __future__ import annotations

import os
from pathlib import Path

from . import bytecode
from .errors import BuildError
from .job import Job, offer_libraries, offered_libraries


def build(job: Job) -> None:
    shim = job.attrs["shim"]
    inputs = job.paths("buildInputs")
    offered = {name: folder for p in inputs[::-1] for name, folder in offered_libraries(p).items()}
    lacking = [name for name in shim["sonames"] if name not in offered]
    if lacking:
        raise BuildError(
            f"{job.attrs['pname']} needs {', '.join(lacking)} from the system, which has no such "
            f'file. Set libraries.{shim["component"]} = "wheel" and run `gen2nix update`.'
        )

    links = {}
    for path in shim["libraries"]:
        name = os.path.basename(path)
        if name in offered:
            links[path] = offered[name] / name
    for folder in shim.get("includes", []):
        for package in inputs:
            for header in sorted((package / "include").rglob("*")):
                if header.is_file():
                    links.setdefault(f"{folder}/{header.relative_to(package / 'include')}", header)
    for path, target in links.items():
        _prepare(job.site / path).symlink_to(target)

    info = shim["distInfo"]
    texts = dict.fromkeys(shim.get("modules", []), "")
    texts[f"{info}/METADATA"] = "".join(f"{line}\n" for line in shim["metadata"])
    texts[f"{info}/INSTALLER"] = "gen2nix\n"
    texts[f"{info}/RECORD"] = "".join(
        f"{p},,\n" for p in sorted([*links, *texts, f"{info}/RECORD"])
    )
    for path, text in texts.items():
        _prepare(job.site / path).write_text(text, encoding="utf-8")

    bytecode.compile_tree(job.site)
    names = map(os.path.basename, shim["libraries"])
    offer_libraries(job.out, {name: offered[name] for name in names if name in offered})


def _prepare(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
