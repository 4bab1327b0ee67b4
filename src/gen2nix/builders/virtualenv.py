"""Makes a virtual environment of packages, one that needs no shell hook to work."""

import os
import platform
import py_compile
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .bootstrap import elf, files, libc, programs
from .bootstrap.job import PYTHON, BuildError, Job
from .bootstrap.link import offered_libraries

_ANY_PYTHON = re.compile(rb"#!\s*\S*(?:/env\s+|/)python(?:3(?:\.\d+t?)?)?(?=\s)")

# What follows the debug information moves by whole pages, so that the loader can still map it.
_PAGE_SIZE = 2**16

# Without `__file__`, the `trace` module passes over the hook that each import runs.
_STARTUP_CALL = """

__path__ = __spec__.submodule_search_locations = [{submodules!r}]
__package__ = __name__
del __file__
start({settings!r})
"""


class VenvJob(Job):
    python: Path
    packages: list[Path]
    added: list[Path]  # The overlay brings these, which the lock does not have.
    libraries: list[Path]
    programs: list[dict[str, Any]]  # Each is a package, and the names to take if not all.
    ambient_libraries: list[str]
    driver_finder: str | None
    links: dict[str, str]  # A provider's library looks for these paths in this prefix.
    startup_modules: dict[str, str]
    writable_copies: list[Path]
    startup: dict[str, Any]


def build(job: VenvJob) -> list[files.Collision]:
    job.site.mkdir(parents=True)
    (job.out / "bin").mkdir()
    directories = _library_directories(job)
    _copy_interpreter(job, directories)
    _write_startup(job, directories)
    _check_added(job)
    collisions = files.merge([*job.packages, *job.added], job.out)
    _link_metadata_by_file(job)
    _adopt_scripts(job)
    link_programs(job.programs, job.out / "bin")
    for path, target in job.links.items():
        if not os.path.lexists(job.out / path):
            (job.out / path).symlink_to(target)
    return collisions


def _check_added(job: VenvJob) -> None:
    for package in job.added:
        pythons = [site.parent.name for site in package.glob("lib/*/site-packages")]
        if pythons and PYTHON not in pythons:
            raise BuildError(
                f"the overlay adds {package.name.partition('-')[2]}, which is for {pythons[0]}. "
                f"Take it from a set of packages for {PYTHON}, or add it with `uv add`."
            )


def _link_metadata_by_file(job: VenvJob) -> None:
    """Turns each dist-info into a directory of links, since uv passes over one that is a link."""
    for directory in list(job.site.glob("*.dist-info")):
        if not directory.is_symlink():
            continue
        source = os.readlink(directory)
        directory.unlink()
        directory.mkdir()
        for name in os.listdir(source):
            os.symlink(f"{source}/{name}", f"{directory}/{name}")


def link_programs(programs: list[dict[str, Any]], target: Path) -> None:
    """A program of the same name that is there already, such as a Python package's, stays."""
    for program in programs:
        directory = Path(program["package"], "bin")
        names = program["names"]
        if not names:
            names = sorted(path.name for path in directory.glob("[!.]*"))
        for name in names:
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
    _copy_without_debug_info(base, python)
    python.chmod(0o755)
    origin = str(base.resolve().parent)
    info = elf.read_path(base)
    name_services = libc.directories(Path(info.interpreter or ""))
    inherited = []
    for entry in info.search_path:
        if entry not in name_services:
            inherited.append(entry.replace("$ORIGIN", origin))
    search_path = dict.fromkeys(map(os.path.normpath, inherited + directories + name_services))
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


def _copy_without_debug_info(source: Path, target: Path) -> None:
    """Leaves out the debug information, which is four fifths of the pinned Python.

    Each environment has a copy of the interpreter, so every bump would store and upload that again.
    """
    with source.open("rb") as stream, target.open("wb") as copy:
        file = elf.open_file(stream)
        segments = [segment.header for segment in file.iter_segments()]
        kept_offsets = [file["e_phoff"], file["e_shoff"]]
        kept_offsets += [segment.p_offset for segment in segments]
        sections = []
        debug_sections = []
        for index in range(file.num_sections()):
            section = file.get_section(index)
            sections.append(section.header)
            if section.name.startswith(".debug_"):
                debug_sections.append(section.header)
            elif section["sh_size"]:
                kept_offsets.append(section["sh_offset"])
        start = min((header.sh_offset for header in debug_sections), default=0)
        end = max((header.sh_offset + header.sh_size for header in debug_sections), default=0)
        stream.seek(0)
        if not debug_sections or any(start < offset < end for offset in kept_offsets):
            copy.write(stream.read())
            return

        removed = (end - start) // _PAGE_SIZE * _PAGE_SIZE
        copy.write(stream.read(start).ljust(end - removed, b"\0"))
        stream.seek(end)
        copy.write(stream.read())

        def moved(offset: int) -> int:
            return offset - removed if offset >= end else offset

        for header in debug_sections:
            header.update(sh_type="SHT_NULL", sh_name=0, sh_flags=0, sh_offset=0, sh_size=0)
        for header in sections:
            header.sh_offset = moved(header.sh_offset)
        for header in segments:
            header.p_offset = moved(header.p_offset)
        file.header.update(e_phoff=moved(file["e_phoff"]), e_shoff=moved(file["e_shoff"]))
        copy.seek(0)
        copy.write(file.structs.Elf_Ehdr.build(file.header))
        copy.seek(file["e_phoff"])
        copy.writelines(map(file.structs.Elf_Phdr.build, segments))
        copy.seek(file["e_shoff"])
        copy.writelines(map(file.structs.Elf_Shdr.build, sections))


def _write_startup(job: VenvJob, directories: list[str]) -> None:
    settings = _startup_settings(job, directories)
    # The package's other modules stay out of site-packages, where tools list what is installed.
    submodules = job.out / "nix-support/startup"
    submodules.mkdir(parents=True)
    for name, source in job.startup_modules.items():
        module = submodules / name
        text = Path(source).read_text(encoding="utf-8")
        if name == "__init__.py":
            module = job.site / "_gen2nix.py"
            text += _STARTUP_CALL.format(submodules=str(submodules), settings=settings)
        module.write_text(text, encoding="utf-8")
        mode = py_compile.PycInvalidationMode.UNCHECKED_HASH
        py_compile.compile(str(module), invalidation_mode=mode)
    files.write_pth(job.site / "00-gen2nix.pth", ["import _gen2nix"])


def _startup_settings(job: VenvJob, directories: list[str]) -> dict[str, Any]:
    typelibs = [os.path.join(directory, "girepository-1.0") for directory in directories]
    writable_copies = {}
    for package in job.writable_copies:
        site = package / job.site.relative_to(job.out)
        for name in _outermost_modules(site):
            writable_copies[name] = str(site)
    settings = job.startup | {
        "kernels": str(job.out / files.KERNELS),
        "libraries": directories,
        "typelibs": list(filter(os.path.isdir, typelibs)),
        "writableCopies": writable_copies,
    }
    if job.programs:
        settings["path"] = [*settings["path"], str(job.out / "bin")]
    return settings


def _outermost_modules(directory: Path) -> Iterator[str]:
    """Yields modules and regular packages, since other wheels may share a namespace package."""
    for path in sorted(directory.glob("*")):
        if path.suffix in (".py", ".so") or (path / "__init__.py").exists():
            yield path.name.partition(".")[0]
        elif path.name.isidentifier():
            for name in _outermost_modules(path):
                yield f"{path.name}.{name}"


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
