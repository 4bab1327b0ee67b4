"""Makes a virtual environment of packages, one that needs no shell hook to work."""

import os
import platform
import py_compile
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from ..bootstrap import elf, merge
from ..bootstrap.job import PYTHON, Job
from ..bootstrap.link import offered_libraries

_ANY_PYTHON = re.compile(rb"#!\s*\S*(?:/env\s+|/)python(?:3(?:\.\d+)?)?(?=\s)")


class Venv(Job):
    python: Path
    patchelf: str
    packages: list[Path]
    libraries: list[Path]
    programs: list[dict[str, Any]]  # Each is a package, and the names to take if not all.
    ambient_libraries: list[str]
    driver_finder: str | None
    startup_module: Path
    startup: dict[str, Any]


def build(job: Venv) -> list[merge.Collision]:
    job.site.mkdir(parents=True)
    (job.out / "bin").mkdir()
    folders = _library_folders(job)
    _copy_interpreter(job, folders)
    _write_startup(job, folders)
    collisions = merge.merge(job.packages, job.out)
    _adopt_scripts(job)
    _link_programs(job)
    return collisions


def _link_programs(job: Venv) -> None:
    """A Python package's own program of the same name stays."""
    for program in job.programs:
        folder = Path(program["package"], "bin")
        for name in program["names"] or sorted(it.name for it in folder.glob("[!.]*")):
            if not os.path.lexists(job.out / "bin" / name):
                (job.out / "bin" / name).symlink_to(folder / name)


def _library_folders(job: Venv) -> list[str]:
    """Returns where a library is looked for that code opens by its bare name."""
    base = elf.read_path(job.python)
    folders = [os.path.dirname(base.interpreter or ""), *job.ambient_libraries]
    for package in job.libraries:
        folders += map(str, offered_libraries(package).values())
    return list(dict.fromkeys(folders))


def _copy_interpreter(job: Venv, folders: list[str]) -> None:
    base = job.python
    python = job.out / "bin" / PYTHON
    shutil.copyfile(base, python)
    python.chmod(0o755)
    origin = str(base.resolve().parent)
    inherited = [entry.replace("$ORIGIN", origin) for entry in elf.read_path(base).search_path]
    search_path = ":".join(dict.fromkeys(map(os.path.normpath, inherited + folders)))
    subprocess.run([job.patchelf, "--force-rpath", "--set-rpath", search_path, python], check=True)
    if driver := job.driver_finder:
        # patchelf cannot add DT_AUDIT, but it puts a new DT_NEEDED first, and both are strings.
        subprocess.run([job.patchelf, "--add-needed", driver, python], check=True)
        elf.retag(python, elf.DT_NEEDED, elf.DT_AUDIT)
    elf.fix_shared_page(python)
    for alias in ("python", "python3"):
        python.with_name(alias).symlink_to(PYTHON)
    (job.out / "pyvenv.cfg").write_text(
        f"home = {base.parent}\n"
        "include-system-site-packages = false\n"
        f"version = {platform.python_version()}\n"
    )
    (job.out / ".lock").touch()  # uv would otherwise try to make this file.


def _write_startup(job: Venv, folders: list[str]) -> None:
    settings = {**job.startup, "libraries": folders}
    if job.programs:
        settings["path"] = [*settings["path"], str(job.out / "bin")]
    module = job.site / "_gen2nix.py"
    source = job.startup_module.read_text(encoding="utf-8")
    module.write_text(f"{source}\n\nstart({settings!r})\n", encoding="utf-8")
    py_compile.compile(str(module), invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
    (job.site / "00-gen2nix.pth").write_text("import _gen2nix\n")


def _adopt_scripts(job: Venv) -> None:
    """Points each script at this environment's Python, so that it sees every package."""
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
