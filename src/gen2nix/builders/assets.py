"""Lays an environment's models out as the Hub's cache, and writes the module that names it."""

import os
from pathlib import Path
from typing import Any

from .bootstrap import files
from .bootstrap.job import Job


class CacheJob(Job):
    models: dict[str, Any]  # Each has a `commit`, `refs`, and `files` with `sha256` and `path`.


class StartupJob(Job):
    module: Path
    settings: dict[str, Any]


def build_cache(job: CacheJob) -> None:
    for name, model in job.models.items():
        repository = job.out / "--".join(["models", *name.split("/")])
        for ref in model["refs"]:
            files.with_parent_made(repository / "refs" / ref).write_text(model["commit"])
        for path, file in model["files"].items():
            blob = files.with_parent_made(repository / "blobs" / file["sha256"])
            if not blob.is_symlink():  # Two files may be equal.
                blob.symlink_to(file["path"])
            link = files.with_parent_made(repository / "snapshots" / model["commit"] / path)
            link.symlink_to(os.path.relpath(blob, link.parent))


def write_startup(job: StartupJob) -> None:
    module = files.with_parent_made(job.site / "_gen2nix_assets.py")
    text = job.module.read_text(encoding="utf-8")
    module.write_text(f"{text}\n\nstart({job.settings!r})\n", encoding="utf-8")
    files.compile_module(module)
    # By its name, this runs after the environment's own start-up module.
    files.write_pth(job.site / "01-gen2nix-assets.pth", ["import _gen2nix_assets"])
