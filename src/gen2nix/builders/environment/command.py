"""Writes the program that `nix run` starts."""

import os
from pathlib import Path

from ..bootstrap.job import BuildError, Job

# The environment's own Python runs this, and so has set the variables.
_START = """\
import os, signal, sys
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
os.environ["PATH"] = {folder!a} + ":" + os.environ.get("PATH", os.defpath)
try:
    os.execvp({command[0]!a}, {command!a} + sys.argv[1:])
except OSError as error:
    sys.exit("gen2nix: " + {command[0]!a} + f" of the `command` setting: {{error.strerror}}")
"""


class Command(Job):
    environment: Path
    command: list[str]
    scripts: list[str]


def write(job: Command) -> None:
    folder, command = job.environment / "bin", job.command or ["python"]
    if "/" not in command[0] and not os.path.exists(folder / command[0]):
        raise BuildError(
            f"the `command` setting starts {command[0]!r}, which is no program of the "
            "environment. Check its name, or add its package or the `programs` setting."
        )
    code = _START.format(folder=str(folder), command=command)
    if job.scripts and not job.command:
        message = (
            f"gen2nix: the project has several scripts: {', '.join(job.scripts)}. Start one with "
            "`nix run .#NAME`, or set `command` in [tool.gen2nix]."
        )
        code = f"raise SystemExit({message!a})\n"
    write_script(job.out / "bin/start", f"{folder}/python", code)


def write_script(path: Path, interpreter: str, code: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!{interpreter}\n{code}")
    path.chmod(0o755)
