"""Makes a virtual environment of packages, one that needs no shell hook to work."""

import os
import platform
import py_compile
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..bootstrap import elf, libc, merge, programs
from ..bootstrap.job import PYTHON, Job
from ..bootstrap.link import offered_libraries
from . import debug_info

_ANY_PYTHON = re.compile(rb"#!\s*\S*(?:/env\s+|/)python(?:3(?:\.\d+t?)?)?(?=\s)")


class Venv(Job):
    python: Path
    packages: list[Path]
    libraries: list[Path]
    programs: list[dict[str, Any]]  # Each is a package, and the names to take if not all.
    ambient_libraries: list[str]
    driver_finder: str | None
    links: dict[str, str]  # A library of the system looks for these paths in this prefix.
    startup_modules: dict[str, str]
    writable_copies: list[Path]
    startup: dict[str, Any]


def build(job: Venv) -> list[merge.Collision]:
    job.site.mkdir(parents=True)
    (job.out / "bin").mkdir()
    folders = _library_folders(job)
    _copy_interpreter(job, folders)
    _write_startup(job, folders)
    collisions = merge.merge(job.packages, job.out)
    _unfold_metadata(job)
    _adopt_scripts(job)
    link_programs(job.programs, job.out / "bin")
    for path, target in job.links.items():
        if not os.path.lexists(job.out / path):
            (job.out / path).symlink_to(target)
    return collisions


def _unfold_metadata(job: Venv) -> None:
    """Turns each dist-info into a folder of links, since uv passes over one that is a link."""
    for folder in filter(Path.is_symlink, list(job.site.glob("*.dist-info"))):
        source = os.readlink(folder)
        folder.unlink()
        folder.mkdir()
        for name in os.listdir(source):
            os.symlink(f"{source}/{name}", f"{folder}/{name}")


def link_programs(programs: list[dict[str, Any]], target: Path) -> None:
    """A program of the same name that is there already, such as a Python package's, stays."""
    for program in programs:
        folder = Path(program["package"], "bin")
        for name in program["names"] or sorted(it.name for it in folder.glob("[!.]*")):
            if not os.path.lexists(target / name):
                (target / name).symlink_to(folder / name)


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
    debug_info.copy_without(base, python)
    python.chmod(0o755)
    origin, info = str(base.resolve().parent), elf.read_path(base)
    last = libc.folders(Path(info.interpreter or ""))
    inherited = [it.replace("$ORIGIN", origin) for it in info.search_path if it not in last]
    search_path = dict.fromkeys(map(os.path.normpath, inherited + folders + last))
    entries = {elf.DT_RPATH: ":".join(search_path)}
    if job.driver_finder:
        entries[elf.DT_AUDIT] = job.driver_finder
    programs.edit(python, info.interpreter or "", entries, may_copy_itself=False)
    for alias in {"python", "python3", PYTHON.removesuffix("t")} - {PYTHON}:
        python.with_name(alias).symlink_to(PYTHON)
    (job.out / "pyvenv.cfg").write_text(
        f"home = {base.parent}\n"
        "include-system-site-packages = false\n"
        f"version = {platform.python_version()}\n"
    )
    (job.out / ".lock").touch()  # uv would otherwise try to make this file.


def _write_startup(job: Venv, folders: list[str]) -> None:
    typelibs = (os.path.join(folder, "girepository-1.0") for folder in folders)
    sites = (package / job.site.relative_to(job.out) for package in job.writable_copies)
    settings = job.startup | {
        "libraries": folders,
        "typelibs": list(filter(os.path.isdir, typelibs)),
        "writableCopies": {name: str(site) for site in sites for name in _modules(site)},
    }
    if job.programs:
        settings["path"] = [*settings["path"], str(job.out / "bin")]
    # The package's other modules stay out of site-packages, where tools list what is installed.
    others = job.out / "nix-support/startup"
    others.mkdir(parents=True)
    for name, source in job.startup_modules.items():
        module, text = others / name, Path(source).read_text(encoding="utf-8")
        if name == "__init__.py":
            module = job.site / "_gen2nix.py"
            text += f"\n\n__path__ = __spec__.submodule_search_locations = [{str(others)!r}]\n"
            # Without `__file__`, the `trace` module passes over the hook that each import runs.
            text += f"__package__ = __name__\ndel __file__\nstart({settings!r})\n"
        module.write_text(text, encoding="utf-8")
        mode = py_compile.PycInvalidationMode.UNCHECKED_HASH
        py_compile.compile(str(module), invalidation_mode=mode)
    (job.site / "00-gen2nix.pth").write_text("import _gen2nix\n")


def _modules(folder: Path) -> Iterator[str]:
    """Yields the outermost modules and packages. Other wheels may share a namespace package."""
    for path in sorted(folder.glob("*")):
        if path.suffix in (".py", ".so") or (path / "__init__.py").exists():
            yield path.name.partition(".")[0]
        elif path.name.isidentifier():
            yield from (f"{path.name}.{name}" for name in _modules(path))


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
