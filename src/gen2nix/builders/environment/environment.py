"""Builds the user's environment, reports its collisions, and checks its imports."""

import json
import subprocess
from pathlib import Path

from ..bootstrap import merge
from ..bootstrap.job import BuildError, Job
from ..bootstrap.link import offered_libraries
from ..virtualenv import assemble


class Environment(assemble.Venv):
    imports: list[str]
    opened: dict[str, str]  # Each library that is opened by name has the package to supply it.


class ImportCheck(Job):
    environment: Path
    imports: list[str]
    driver_stub: Path | None


class Inventory(Job):
    inventory: dict[str, object]


def build(job: Environment) -> None:
    _report(job, assemble.build(job))
    _report_lacking(job)
    _check_imports(job.out / "bin/python", job.imports, job.work, {})


def _report(job: Job, collisions: list[merge.Collision]) -> None:
    def package(path: Path) -> str:
        return path.relative_to(job.out.parent).parts[0].partition("-")[2]

    lines = [
        f"{Path(*winner.relative_to(job.out.parent).parts[1:])}: taken from {package(winner)}, "
        f"not from {', '.join(map(package, losers))}\n"
        for winner, losers in collisions
    ]
    if lines:
        (job.out / "collisions.txt").write_text("".join(lines), encoding="utf-8")
        print(f"{len(lines)} files differ between packages; see {job.out}/collisions.txt")


def _report_lacking(job: Environment) -> None:
    """Only a build can see what nixpkgs' packages hold. `doctor` repeats what this writes."""
    lines = [
        f"{name} may be opened, and {Path(package).name.partition('-')[2]} lacks it\n"
        for name, package in job.opened.items()
        if name not in offered_libraries(Path(package))
    ]
    if lines:
        (job.out / "lacking.txt").write_text("".join(lines), encoding="utf-8")
        print("".join(f"warning: {line}" for line in lines), end="")


def _check_imports(python: Path, modules: list[str], home: Path, variables: dict[str, str]) -> None:
    if not modules:
        return
    program = "import sys\nfor name in sys.argv[1:]: print('import', name); __import__(name)"
    command = [str(python), "-B", "-u", "-c", program, *modules]
    if subprocess.run(command, env={"HOME": str(home), **variables}, check=False).returncode:
        raise BuildError(
            "a module of the `imports` setting does not import; the lines above say why. If it "
            "opens a library at run time, name that in tool.gen2nix.packages.NAME.system-libraries."
        )


def import_check(job: ImportCheck) -> None:
    """Imports modules that need the driver, with the toolkit's stub in its place."""
    variables = {}
    if stub := job.driver_stub:
        (job.work / "libcuda.so.1").symlink_to(stub)
        variables["GEN2NIX_DRIVER_PATH"] = str(job.work)
    _check_imports(job.environment / "bin/python", job.imports, job.work, variables)
    job.out.touch()


def write_inventory(job: Inventory) -> None:
    job.out.write_text(json.dumps(job.inventory))
