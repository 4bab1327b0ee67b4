"""Puts the steps that every package runs, and the wheels that they import, into one folder."""

import shutil
import zipfile
from pathlib import Path

from ..bootstrap import bytecode
from ..bootstrap.extract import extract_zip
from ..bootstrap.job import Job


class Tools(Job):
    wheels: list[Path]


def build(job: Tools) -> None:
    for wheel in job.wheels:
        with zipfile.ZipFile(wheel) as archive:
            extract_zip(archive, job.out)
    shutil.copytree(Path(__file__).parents[1], job.out / "builders")
    bytecode.compile_tree(job.out)
