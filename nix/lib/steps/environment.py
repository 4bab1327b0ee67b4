"""Makes a virtual environment of packages, one that needs no shell hook to work."""

from __future__ import annotations

import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

from . import bytecode, elf, merge
from .errors import BuildError
from .job import PYTHON, Job, offered_libraries

_ANY_PYTHON = re.compile(rb"#!\s*\S*(?:/env\s+|/)python(?:3(?:\.\d+)?)?(?=\s)")


def build(job: Job) -> None:
    job.site.mkdir(parents=True)
    (job.out / "bin").mkdir()
    folders = _library_folders(job)
    _copy_interpreter(job, folders)
    _write_startup(job, folders)
    _report(job, merge.merge(job.paths("packages"), job.out))
    _adopt_scripts(job)
    check_imports(job.out / "bin/python", job.strings("imports"), job.work, {})


def _library_folders(job: Job) -> list[str]:
    """Where a library is looked for that code opens by its bare name."""
    base = elf.read_path(Path(job.attrs["python"]))
    folders = [os.path.dirname(base.interpreter or ""), *job.strings("ambientLibraries")]
    for package in job.paths("libraries"):
        folders += map(str, offered_libraries(package).values())
    return list(dict.fromkeys(folders))


def _copy_interpreter(job: Job, folders: list[str]) -> None:
    base = Path(job.attrs["python"])
    python = job.out / "bin" / PYTHON
    shutil.copyfile(base, python)
    python.chmod(0o755)
    inherited = [
        entry.replace("$ORIGIN", str(base.resolve().parent))
        for entry in elf.read_path(base).search_path
    ]
    search_path = ":".join(dict.fromkeys(map(os.path.normpath, inherited + folders)))
    patchelf = job.attrs["patchelf"]
    subprocess.run([patchelf, "--force-rpath", "--set-rpath", search_path, python], check=True)
    if driver := job.attrs.get("driverFinder"):
        # patchelf cannot add DT_AUDIT, but it puts a new DT_NEEDED first, and both are strings.
        subprocess.run([patchelf, "--add-needed", driver, python], check=True)
        elf.retag(python, elf.DT_NEEDED, elf.DT_AUDIT)
    elf.mend_shared_page(python)
    for alias in ("python", "python3"):
        python.with_name(alias).symlink_to(PYTHON)
    (job.out / "pyvenv.cfg").write_text(
        f"home = {base.parent}\n"
        "include-system-site-packages = false\n"
        f"version = {platform.python_version()}\n"
    )
    (job.out / ".lock").touch()  # uv would otherwise try to make one


def _write_startup(job: Job, folders: list[str]) -> None:
    settings = {**job.attrs["startup"], "libraries": folders}
    module = job.site / "_gen2nix.py"
    source = Path(job.attrs["startupModule"]).read_text(encoding="utf-8")
    module.write_text(f"{source}\n\nstart({settings!r})\n", encoding="utf-8")
    bytecode.compile_files([str(module)])
    (job.site / "00-gen2nix.pth").write_text("import _gen2nix\n")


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


def _adopt_scripts(job: Job) -> None:
    """A script runs on this environment's Python, so that it sees every package."""
    for script in (job.out / "bin").iterdir():
        if not script.is_symlink() or not script.is_file():
            continue
        with script.open("rb") as stream:
            match = _ANY_PYTHON.match(stream.read(512))
        if match:
            body = script.read_bytes()[match.end() :]
            script.unlink()
            script.write_bytes(b"#!" + bytes(job.out / "bin/python") + body)
            script.chmod(0o755)


def check_imports(python: Path, modules: list[str], home: Path, variables: dict[str, str]) -> None:
    if not modules:
        return
    program = "import sys\nfor name in sys.argv[1:]: print('import', name); __import__(name)"
    command = [str(python), "-B", "-u", "-c", program, *modules]
    if subprocess.run(command, env={"HOME": str(home), **variables}, check=False).returncode:
        raise BuildError(
            "a module of the `imports` setting does not import; the lines above say why. If it "
            "opens a library at run time, name that in tool.gen2nix.packages.NAME.system-libraries."
        )


def import_check(job: Job) -> None:
    """Imports modules that need the driver, with the toolkit's stub in its place."""
    variables = {}
    if stub := job.attrs.get("driverStub"):
        (job.work / "libcuda.so.1").symlink_to(stub)
        variables["GEN2NIX_DRIVER_PATH"] = str(job.work)
    python = Path(job.attrs["environment"]) / "bin/python"
    check_imports(python, job.strings("imports"), job.work, variables)
    job.out.touch()
