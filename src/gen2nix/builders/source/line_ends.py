"""Turns a commit as Nix fetches it into the same commit as git checks it out."""

import re
import shutil
from pathlib import Path

from ..bootstrap.job import Job


class Checkout(Job):
    src: Path
    crlf: list[str]


def convert(job: Checkout) -> None:
    """Ends the listed files' lines with CRLF. Nix then checks the hash of the whole tree."""
    shutil.copytree(job.src, job.out, symlinks=True)
    listed = set(job.crlf)
    for path in job.out.rglob("*"):
        if str(path.relative_to(job.out)) in listed and not path.is_symlink():
            path.chmod(path.stat().st_mode | 0o200)
            path.write_bytes(re.sub(rb"\r?\n", b"\r\n", path.read_bytes()))
