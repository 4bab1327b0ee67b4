"""Runs a command of the `checks` setting in a copy of the checkout, as in the dev shell."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from ..bootstrap.job import BuildError, Job
from . import local, sandbox


class Check(Job):
    command: str
    shell: Path
    path: list[str]
    parts: list[dict[str, str]]  # Each is a tree, and its place in the checkout.
    generated_data: Path  # This lists the files that editables' backends wrote.
    project: str
    variables: dict[str, str]


def run(job: Check) -> None:
    root, home = job.work / "source", job.work / "home"
    for part in job.parts:
        local.add(Path(part["tree"]), root / part["place"])
    for name, source in json.loads(job.generated_data.read_bytes()).items():
        if not (root / name).exists():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, root / name)
    local.make_writable(root)
    home.mkdir()
    path = [*job.path, str(job.shell.parent), *os.environ.get("PATH", "").split(":")]
    folders = [Path(it) for it in path if os.path.isdir(it)]
    sandbox.provide_usr(job.work, job.shell, {"bin": folders})
    variables = {
        "COLUMNS": "120",
        "GEN2NIX_PROJECT_ROOT": str(root),
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "PATH": ":".join(map(str, folders)),
        "TERM": "dumb",
        "TMPDIR": str(job.work),
        **job.variables,
    }
    command = [str(job.shell), "-e", "-o", "pipefail", "-c", job.command]
    if status := subprocess.call(command, cwd=root / job.project, env=variables):
        raise BuildError(f"`{job.command}` exited with {status}. It sees only what git tracks.")
    job.out.touch()
