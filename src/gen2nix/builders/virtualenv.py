"""Makes a virtual environment of packages, one that needs no shell hook to work."""

import os
import platform
import py_compile
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .bootstrap import elf, files, libc, programs
from .bootstrap.job import PYTHON, Job
from .bootstrap.link import offered_libraries

_ANY_PYTHON = re.compile(rb"#!\s*\S*(?:/env\s+|/)python(?:3(?:\.\d+t?)?)?(?=\s)")

# What follows a cut moves by whole pages, so that the loader can still map it.
_PAGE = 2**16


class VenvJob(Job):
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


def build(job: VenvJob) -> list[files.Collision]:
    job.site.mkdir(parents=True)
    (job.out / "bin").mkdir()
    directories = _library_directories(job)
    _copy_interpreter(job, directories)
    _write_startup(job, directories)
    collisions = files.merge(job.packages, job.out)
    _unfold_metadata(job)
    _adopt_scripts(job)
    link_programs(job.programs, job.out / "bin")
    for path, target in job.links.items():
        if not os.path.lexists(job.out / path):
            (job.out / path).symlink_to(target)
    return collisions


def _unfold_metadata(job: VenvJob) -> None:
    """Turns each dist-info into a directory of links, since uv passes over one that is a link."""
    for directory in filter(Path.is_symlink, list(job.site.glob("*.dist-info"))):
        source = os.readlink(directory)
        directory.unlink()
        directory.mkdir()
        for name in os.listdir(source):
            os.symlink(f"{source}/{name}", f"{directory}/{name}")


def link_programs(programs: list[dict[str, Any]], target: Path) -> None:
    """A program of the same name that is there already, such as a Python package's, stays."""
    for program in programs:
        directory = Path(program["package"], "bin")
        for name in program["names"] or sorted(it.name for it in directory.glob("[!.]*")):
            if not os.path.lexists(target / name):
                (target / name).symlink_to(directory / name)


def _library_directories(job: VenvJob) -> list[str]:
    """Returns where a library is looked for that code opens by its bare name."""
    base = elf.read_path(job.python)
    directories = [os.path.dirname(base.interpreter or ""), *job.ambient_libraries]
    for package in job.libraries:
        directories += map(str, offered_libraries(package).values())
    return list(dict.fromkeys(directories))


def _copy_interpreter(job: VenvJob, directories: list[str]) -> None:
    base = job.python
    python = job.out / "bin" / PYTHON
    copy_without_debug_info(base, python)
    python.chmod(0o755)
    origin, info = str(base.resolve().parent), elf.read_path(base)
    last = libc.directories(Path(info.interpreter or ""))
    inherited = [it.replace("$ORIGIN", origin) for it in info.search_path if it not in last]
    search_path = dict.fromkeys(map(os.path.normpath, inherited + directories + last))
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


def _write_startup(job: VenvJob, directories: list[str]) -> None:
    typelibs = (os.path.join(directory, "girepository-1.0") for directory in directories)
    sites = (package / job.site.relative_to(job.out) for package in job.writable_copies)
    settings = job.startup | {
        "libraries": directories,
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


def _modules(directory: Path) -> Iterator[str]:
    """Yields the outermost modules and packages. Other wheels may share a namespace package."""
    for path in sorted(directory.glob("*")):
        if path.suffix in (".py", ".so") or (path / "__init__.py").exists():
            yield path.name.partition(".")[0]
        elif path.name.isidentifier():
            yield from (f"{path.name}.{name}" for name in _modules(path))


def _adopt_scripts(job: VenvJob) -> None:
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


# Copies a program without its debug information, which is four fifths of the pinned Python.
#
# Each environment has a copy of the interpreter, so every bump would store and upload that again.


def copy_without_debug_info(source: Path, target: Path) -> None:
    with source.open("rb") as stream, target.open("wb") as copy:
        file = elf.open_file(stream)
        parts = [file.get_section(index) for index in range(file.num_sections())]
        sections = [it.header for it in parts]
        segments = [it.header for it in file.iter_segments()]
        debug = [it.header for it in parts if it.name.startswith(".debug_")]
        start = min((it.sh_offset for it in debug), default=0)
        end = max((it.sh_offset + it.sh_size for it in debug), default=0)
        offsets = [it.sh_offset for it in sections if it.sh_size and it not in debug]
        offsets += [file["e_phoff"], file["e_shoff"], *(it.p_offset for it in segments)]
        stream.seek(0)
        if not debug or any(start < offset < end for offset in offsets):
            copy.write(stream.read())
            return

        cut = (end - start) // _PAGE * _PAGE
        copy.write(stream.read(start).ljust(end - cut, b"\0"))
        stream.seek(end)
        copy.write(stream.read())

        for it in debug:
            it.update(sh_type="SHT_NULL", sh_name=0, sh_flags=0, sh_offset=0, sh_size=0)
        places = [(it, "sh_offset") for it in sections] + [(it, "p_offset") for it in segments]
        for header, field in (*places, (file.header, "e_phoff"), (file.header, "e_shoff")):
            header[field] -= cut * (header[field] >= end)
        for offset, layout, headers in (
            (0, file.structs.Elf_Ehdr, [file.header]),
            (file["e_phoff"], file.structs.Elf_Phdr, segments),
            (file["e_shoff"], file.structs.Elf_Shdr, sections),
        ):
            copy.seek(offset)
            copy.writelines(map(layout.build, headers))
