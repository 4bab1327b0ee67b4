"""Tries each package as a new user would: no pin, no setting, and the Python that gen2nix picks."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from packaging.requirements import Requirement

from gen2nix.providers.pinned import newest_python
from gen2nix.tools import console, nix, uv

# Each row is a requirement and the module to import.
ROWS = (
    "torch:torch",
    "jax[cuda13]:jax",
    "vllm:vllm",
    "sglang:sglang",
    "tensorflow[and-cuda]:tensorflow",
    "cupy-cuda13x:cupy",
    "onnxruntime-gpu:onnxruntime",
    "numpy:numpy",
)
_OLDEST_PYTHON = "3.12"
_ON_THE_NEWEST_PYTHON = "numpy"
_HEADINGS = ("package", "version", "Python", "result", "seconds")


def run(directory: Path, *command: str | Path, env: dict[str, str] | None = None) -> bool:
    done = subprocess.run(command, cwd=directory, env=env, stdout=sys.stderr)
    return done.returncode == 0


def imports(directory: Path, python: str, module: str) -> bool:
    with tempfile.TemporaryDirectory() as home:
        variables = {"HOME": home, "PATH": os.defpath}
        return run(Path(home), directory / python, "-c", f"import {module}", env=variables)


def failing_step(directory: Path, module: str) -> str | None:
    run(directory, "git", "init", "--quiet")
    steps = (["gen2nix", "init"], ["gen2nix", "update"], ["nix", "build"])
    for step in steps:
        run(directory, "git", "add", "--all")
        if not run(directory, *step):
            return " ".join(step)
    return None if imports(directory, "result/bin/python", module) else "import"


def write_project(directory: Path, pythons: str, *requirements: str) -> None:
    (directory / "pyproject.toml").write_text(
        f'[project]\nname = "canary"\nversion = "0"\nrequires-python = "{pythons}"\n'
        f"dependencies = {json.dumps(requirements)}\n"
    )


def works_with_uv(directory: Path, module: str, python: str) -> bool:
    """uv gets its interpreter from the store, so that the lack of one cannot excuse a row."""
    with tempfile.TemporaryDirectory() as empty:
        write_project(Path(empty), f"=={python}.*")
        if step := failing_step(Path(empty), "sys"):
            sys.exit(f"an empty project fails at {step} on Python {python}")
        if not run(Path(empty), "nix", "build", ".#default.systemSet.layers.python"):
            sys.exit(f"Python {python} does not build")
        flags = ["--no-cache", "--python", f"{Path(empty, 'result').resolve()}/bin/python3"]
        synced = run(directory, uv.executable(), "sync", *flags)
        return synced and imports(directory, ".venv/bin/python", module)


def planned(directory: Path, package: str) -> tuple[str | None, str | None]:
    """Returns the package's version and the Python's."""
    for path in directory.glob("nix/generated/default/*/record.json"):
        record = json.loads(path.read_bytes())
        versions = {entry["name"]: entry.get("version") for entry in record["packages"]}
        return versions.get(package), record["python"]
    return None, None


def try_row(directory: Path, row: str) -> list[str]:
    requirement, _, module = row.rpartition(":")
    oldest = _OLDEST_PYTHON
    if requirement == _ON_THE_NEWEST_PYTHON:
        oldest = newest_python(nix.HOST_PLATFORM).rpartition(".")[0]
    write_project(directory, f">={oldest}", requirement)
    start = time.monotonic()
    step = failing_step(directory, module)
    seconds = round(time.monotonic() - start)
    version, python = planned(directory, Requirement(requirement).name)
    if step is None:
        result = "ok"
    elif works_with_uv(directory, module, python or oldest):
        result = f"FAILED at {step}"
    else:
        result = f"stops at {step}, and plain uv fails too"
    return [requirement, version or "-", python or "-", result, str(seconds)]


def main(rows: list[str]) -> int:
    if malformed := [row for row in rows if ":" not in row]:
        sys.exit(f"{malformed[0]!r} should name its module too, as in cupy-cuda13x:cupy")
    table = []
    for row in rows or ROWS:
        console.say(f"\n=== {row}")
        with tempfile.TemporaryDirectory() as directory:
            table.append(try_row(Path(directory), row))
        console.say(f"=== {'  '.join(table[-1])}")
        run(Path.cwd(), "nix-collect-garbage", "--quiet")
    console.print_table(_HEADINGS, table)
    return int(any(result.startswith("FAILED") for _, _, _, result, _ in table))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
