"""Makes a virtual environment of packages, one that needs no shell hook to work."""

import os
import platform
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from .bootstrap import elf, files, libc, names, programs
from .bootstrap.job import PYTHON, BuildError, Job
from .bootstrap.link import offered_libraries

_ANY_PYTHON = re.compile(rb"#!\s*\S*(?:/env\s+|/)python(?:3(?:\.\d+t?)?)?(?=\s)")

# A late wheel may have a DT_RUNPATH, which hides the interpreter's search path. The host's copy of
# one of these would then be loaded, unless ours is already.
_LOADED_FIRST = ("libanl.so.1", "libresolv.so.2", "librt.so.1", *names.BASELINE)
_CURL = "libcurl.so.4"

# Without `__file__`, the `trace` module passes over the hook that each import runs.
_STARTUP_CALL = """

__path__ = __spec__.submodule_search_locations = [{submodules!r}]
__package__ = __name__
del __file__
start({settings!r})
"""


class InterpreterJob(Job):
    python: Path
    platform: str
    libraries: list[Path]
    ambient_libraries: list[str]
    driver_finder: str | None


class VenvBaseJob(InterpreterJob):
    patchelf: str


class VenvJob(InterpreterJob):
    packages: list[Path]
    added: list[Path]  # The overlay brings these, which the lock does not have.
    programs: list[dict[str, Any]]  # Each is a package, and the names to take if not all.
    links: dict[str, str]  # A provider's library looks for these paths in this prefix.
    startup_modules: dict[str, str]
    writable_copies: list[Path]
    startup: dict[str, Any]


def build(job: VenvJob) -> list[files.Collision]:
    job.site.mkdir(parents=True)
    directories = _library_directories(job)
    is_mac = names.is_mac(job.platform)
    if is_mac:  # Its interpreter has no search path to set, and an edit would break the signature.
        (job.out / "bin").mkdir()
        (job.out / "bin" / PYTHON).symlink_to(job.python)
    else:
        _copy_interpreter(job, directories, lambda loader: loader)
    _add_aliases(job)
    _write_configuration(job)
    _write_startup(job, directories)
    _check_added(job)
    collisions = _join_packages(job, _native_files(job) if is_mac else {})
    _link_metadata_by_file(job)
    _adopt_scripts(job)
    link_programs(job.programs, job.out / "bin")
    for path, target in job.links.items():
        if not os.path.lexists(job.out / path):
            (job.out / path).symlink_to(target)
    return collisions


def build_base(job: VenvBaseJob) -> None:
    """Builds the interpreter for the venvs that users make, whose wheels nobody has patched.

    Its loader takes from the host what the environment lacks, as manylinux lets a wheel expect.
    """
    directories = _library_directories(job)
    python = _copy_interpreter(job, directories, libc.seeing_the_host)
    options = []
    for name in _LOADED_FIRST:
        if any(os.path.exists(f"{directory}/{name}") for directory in directories):
            options += ["--add-needed", name]
    subprocess.run([job.patchelf, *options, python], check=True)
    _add_aliases(job)


def _native_files(job: VenvJob) -> dict[Path, Path]:
    """Returns the place in the environment of each native file of its packages."""
    places = {}
    for package in job.packages:
        for file in elf.find_all(package, job.platform):
            places[file] = job.out / file.relative_to(package)
    return places


def _join_packages(job: VenvJob, copied: dict[Path, Path]) -> list[files.Collision]:
    """Links all files but those to be copied.

    A Mac's loader looks for a library from the real place of the file that needs it, and only
    the environment has one wheel's files beside another's, as those of mlx and mlx-metal.
    """
    directories: set[Path] = set()
    for place in copied.values():
        directories.update(place.parents)
    collisions = files.merge([*job.packages, *job.added], job.out, real=directories)
    for file, place in copied.items():
        if place.is_symlink() and place.readlink() == file:
            place.unlink()
            shutil.copy(file, place)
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
        for name in program["names"] or sorted(path.name for path in directory.glob("[!.]*")):
            if not os.path.lexists(target / name):
                (target / name).symlink_to(directory / name)


def _library_directories(job: InterpreterJob) -> list[str]:
    """Returns where a library is looked for that code opens by its bare name."""
    directories = list(job.ambient_libraries)
    if loader := _loader(job, job.python):
        directories.insert(0, os.path.dirname(loader))
    for package in job.libraries:
        directories += map(str, offered_libraries(package).values())
    return list(dict.fromkeys(directories))


def _loader(job: InterpreterJob, python: Path) -> str | None:
    return None if names.is_mac(job.platform) else elf.read_path(python).interpreter


def _copy_interpreter(
    job: InterpreterJob, directories: list[str], edit_loader: Callable[[bytes], bytes]
) -> Path:
    base = job.python
    python = job.out / "bin" / PYTHON
    files.write_program(python, base.read_bytes())
    origin = str(base.resolve().parent)
    info = elf.read_path(base)
    loader = Path(info.interpreter or "")
    of_the_host = libc.directories(loader)
    inherited = []
    for entry in info.search_path:
        if entry not in of_the_host:
            inherited.append(entry.replace("$ORIGIN", origin))
    search_path = dict.fromkeys(map(os.path.normpath, inherited + directories + of_the_host))
    entries = {elf.DT_RPATH: ":".join(search_path)}
    original = loader.read_bytes()
    edited = edit_loader(original)
    if job.driver_finder:
        entries[elf.DT_AUDIT] = job.driver_finder
        edited = libc.with_room_for_preloads(edited)
    if edited != original:
        loader = job.out / "nix-support" / loader.name
        files.write_program(loader, edited)
    programs.edit(python, str(loader), entries, may_copy_itself=False)
    return python


def _add_aliases(job: InterpreterJob) -> None:
    for alias in {"python", "python3", PYTHON.removesuffix("t")} - {PYTHON}:
        (job.out / "bin" / alias).symlink_to(PYTHON)


def _write_configuration(job: VenvJob) -> None:
    (job.out / "pyvenv.cfg").write_text(
        f"home = {job.python.parent}\n"
        "include-system-site-packages = false\n"
        f"version = {platform.python_version()}\n"
    )
    (job.out / ".lock").touch()  # uv would otherwise try to make this file.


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
        files.compile_module(module)
    files.write_pth(job.site / "00-gen2nix.pth", ["import _gen2nix"])


def _startup_settings(job: VenvJob, directories: list[str]) -> dict[str, Any]:
    typelibs = [os.path.join(directory, "girepository-1.0") for directory in directories]
    writable_copies = {}
    for package in job.writable_copies:
        site = package / job.site.relative_to(job.out)
        for name in _outermost_modules(site):
            writable_copies[name] = str(site)
    settings: dict[str, Any] = job.startup | {
        "kernels": str(job.out / files.KERNELS),
        "libraries": directories,
        "typelibs": list(filter(os.path.isdir, typelibs)),
        "writableCopies": writable_copies,
    }
    settings["isMac"] = names.is_mac(job.platform)
    settings["loader"] = _loader(job, Path(settings["venvBase"] or job.python))
    if own := job.startup["certificates"]:
        settings["certificates"] = [*names.CERTIFICATES, own]
        settings["curls"] = _copy_curl(job, directories, settings["certificates"])
    if job.programs:
        settings["path"] = [*settings["path"], str(job.out / "bin")]
    return settings


def _copy_curl(job: VenvJob, directories: list[str], certificates: list[str]) -> dict[str, str]:
    """Returns a libcurl for each file of certificates but the first, which its prefix links.

    The pinned libcurl knows one file, fails without that, and reads no variable.
    """
    copies = {}
    for directory in map(Path, directories):
        library = directory / _CURL
        link = directory.parent / "ssl/cacert.pem"
        if not (library.exists() and link.is_symlink()):
            continue
        content = library.read_bytes()
        for number, file in enumerate(certificates[1:]):
            copy = job.out / "nix-support/curl" / str(number) / _CURL
            # The placeholder of conda's prefix has left room after the path.
            old = bytes(link).ljust(len(file), b"\0") + b"\0"
            new = file.encode().ljust(len(old), b"\0")
            files.write_program(copy, content.replace(old, new))
            copies[file] = str(copy)
    return copies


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
