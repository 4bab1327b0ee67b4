"""Writes a script of the dev shell."""

from ..bootstrap.job import Job


class Program(Job):
    program: str
    text: str


def write(job: Program) -> None:
    program = job.out / "bin" / job.program
    program.parent.mkdir(parents=True)
    program.write_text(job.text, encoding="utf-8")
    program.chmod(0o755)
