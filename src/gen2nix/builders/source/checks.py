"""Runs one command of the `checks` setting."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from ..bootstrap.job import BuildError, Job
from . import local
from .sandbox import provide_usr


class CheckJob(Job):
    command: str
    shell: Path
    path: list[str]
    parts: list[dict[str, str]]  # Each is a tree, and its subdirectory in the checkout.
    generated_data: Path  # The file lists what the backends of editables wrote.
    project: str
    variables: dict[str, str]
    root: Path | None  # On Linux the check sees this tree, as a program in the image does.


def run_check(job: CheckJob) -> None:
    root = job.work / "source"
    home = job.work / "home"
    for part in job.parts:
        local.add(Path(part["tree"]), root / part["subdirectory"])
    for name, source in json.loads(job.generated_data.read_bytes()).items():
        if not (root / name).exists():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, root / name)
    local.make_writable(root)
    home.mkdir()
    path = [*job.path, str(job.shell.parent), *os.environ.get("PATH", "").split(":")]
    directories = [Path(entry) for entry in path if os.path.isdir(entry)]
    provide_usr(job.work, job.shell, {"bin": directories}, job.root)
    variables = {
        "COLUMNS": "120",
        "GEN2NIX_PROJECT_ROOT": str(root),
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "PATH": ":".join(map(str, directories)),
        "TERM": "dumb",
        "TMPDIR": str(job.work),
        "out": str(job.out),
        **job.variables,
    }
    command = [str(job.shell), "-e", "-o", "pipefail", "-c", job.command]
    if status := subprocess.call(command, cwd=root / job.project, env=variables):
        raise BuildError(f"`{job.command}` exited with {status}. It sees only what git tracks.")
    if not os.path.lexists(job.out):
        job.out.touch()
