"""Puts these steps and the wheels that they import into one folder, with bytecode."""

from __future__ import annotations

import shutil
import zipfile
from pathlib import Path

from . import archives, bytecode
from .job import Job


def build(job: Job) -> None:
    for wheel in job.paths("wheels"):
        with zipfile.ZipFile(wheel) as archive:
            archives.extract_zip(archive, job.out)
    (job.out / "steps").mkdir()
    for module in Path(__file__).parent.glob("*.py"):
        shutil.copyfile(module, job.out / "steps" / module.name)
    bytecode.compile_tree(job.out)
