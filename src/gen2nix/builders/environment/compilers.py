"""Writes a dev shell's stand-ins for the compilers, which build the real ones at first use.

They are 130 MB to fetch and 520 MB in the store, and most projects compile nothing.
"""

from pathlib import Path

from ..bootstrap import names
from ..bootstrap.job import Job
from .command import write_script


class StandIns(Job):
    python: str
    platform: str
    program: Path
    derivation: str
    compilers: str


def build(job: StandIns) -> None:
    triple = job.platform.replace("-linux", "-conda-linux-gnu-")
    for name in (*names.COMPILER_TOOLS, *(triple + it for it in names.COMPILER_TOOLS)):
        call = f"main({job.derivation!a}, {job.compilers!a}, {name!a})\n"
        write_script(job.out / "bin" / name, f"{job.python} -IS", job.program.read_text() + call)
