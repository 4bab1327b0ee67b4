"""Builds the prefixes that packages rely on: conda layers, a CUDA toolkit, and our own tools."""

import json
import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

from . import conda, files, libc, names, programs
from .job import PYTHON, Job
from .link import Linker

_DROPPED = ("*/locale-archive*", "docs/*", "share/doc/*", "share/info/*", "share/man/*", "*.pyc")
_FOR_BUILDS = ("include/*", "lib/lib*.a", "lib/cmake/*", "*/pkgconfig/*", "share/gir-*")
_TRANSLATIONS = ("share/locale/*",)
_COMPILER_NAMES = {"cc": "gcc", "c++": "g++"}
# nvcc keeps its name as the first argument, since CMake looks for that in its banner.
_NVCC = """#!{python} -IS
import os, sys
os.environ["PATH"] = "{compilers}/bin:" + os.environ.get("PATH", os.defpath)
os.execv("{real}", ["{nvcc}", *sys.argv[1:]])
"""


class LayerJob(Job):
    kind: str
    platform: str
    packages: list[Path]
    uses: list[Path]
    zstd: list[str]
    patchelf: list[str]  # The layer that holds patchelf has no such command.
    loader: Path
    ambient_libraries: list[Path]
    runtime_libraries: list[str]
    compilers: str
    driver_finder: str
    lean: bool
    translated: bool


class DriverFinderJob(Job):
    src: Path
    compiler: Path
    patchelf: Path


class ToolkitJob(Job):
    parts: list[Path]


class ToolsJob(Job):
    wheels: list[Path]


def build(job: LayerJob) -> None:
    """Builds one layer of the pinned provider: conda packages in a prefix, patched for the store.

    The step runs on the unpatched seed Python, since nothing else exists yet.
    """
    job.out.mkdir()
    dropped = list(_DROPPED)
    if job.lean:
        dropped += _FOR_BUILDS
    if not job.translated:
        dropped += _TRANSLATIONS
    conda.install(job.packages, job.out, job.zstd, dropped)
    if job.kind == "python":
        _drop_debug_info(job)
    elif job.kind == "libraries":
        _drop_duplicates(job)
    _lead_ncurses_to_the_host(job.out)
    linker = Linker(
        root=job.out,
        platform=job.platform,
        loader=job.loader,
        inputs=[job.out, *job.uses],
        ambient=job.ambient_libraries or [job.out / "lib"],
        program_directories=[f"{layer}/lib" for layer in (job.out, *job.uses)],
    )
    linker.untouched = frozenset(filter(_is_only_linked_against, linker.files))
    linker.apply(linker.edits(), job.patchelf or _own_patchelf(job))
    if job.kind == "python":
        _finish_python(job)
    elif job.kind == "compilers":
        _finish_compilers(job)
    elif job.kind == "component":
        _finish_cuda_component(job)
    elif job.kind == "toolkit":
        _finish_toolkit(job)
    if (job.out / "bin/bash").exists() and not (job.out / "bin/sh").exists():
        (job.out / "bin/sh").symlink_to("bash")
    conda.adopt_scripts(job.out)
    for path in list(job.out.rglob("*")):
        if path.is_symlink() and not path.exists() and job.kind != "component":
            path.unlink()


def _is_only_linked_against(path: Path) -> bool:
    return "sysroot" in path.parts or "stubs" in path.parts


def _own_patchelf(job: LayerJob) -> list[str]:
    """Returns a command for a copy of patchelf, with which its own layer is patched."""
    copy = shutil.copytree(job.out, job.work / "patchelf", symlinks=True)
    if any(package.suffix == ".whl" for package in job.packages):
        return [f"{copy}/bin/patchelf"]
    directories = f"{job.loader.parent}:{copy}/lib"
    return [str(job.loader), "--library-path", directories, f"{copy}/bin/patchelf"]


def _drop_debug_info(job: LayerJob) -> None:
    """Each environment has a copy of the interpreter, and every bump would store all that again."""
    python = job.out / "bin" / PYTHON
    programs.copy_without_debug_info(shutil.copyfile(python, job.work / PYTHON), python)


def _drop_duplicates(job: LayerJob) -> None:
    """An old package may have a library that has since moved into one of Python's own."""
    for directory in job.ambient_libraries:
        for name in filter(names.is_library, os.listdir(directory)):
            (job.out / "lib" / name).unlink(missing_ok=True)


def _lead_ncurses_to_the_host(prefix: Path) -> None:
    """Puts the host's terminals first. It files them by letter, where conda does by hex code."""
    own = prefix / "share/terminfo"
    new = ":".join([*names.TERMINFO, f"{own}\0"]).encode()
    old = bytes(own).ljust(len(new), b"\0")  # The prefix's placeholder has left this room.
    for library in prefix.glob("lib/libtinfo*.so.*.*"):
        data = library.read_bytes().replace(old, new).replace(b"%s/./%02x/%s", b"%s/./%c/%s\0\0")
        library.write_bytes(data)
    for directory in list(own.glob("[3-7][0-9a-f]")):
        (own / chr(int(directory.name, 16))).symlink_to(directory.name)


def _finish_python(job: LayerJob) -> None:
    library = job.out / "lib" / PYTHON
    (library / "EXTERNALLY-MANAGED").write_text(
        "[externally-managed]\nError=This Python is in the Nix store. Use `uv add` instead.\n"
    )
    files.compile_tree(library)


def _finish_compilers(job: LayerJob) -> None:
    """Gives the tools plain names, and has their output use the store's loader and libraries."""
    directory = job.out / "bin"
    triple = next(directory.glob("*-linux-gnu-gcc")).name.removesuffix("gcc")
    for name in (*names.COMPILER_TOOLS, "gfortran"):
        if not os.path.lexists(directory / name):
            (directory / name).symlink_to(triple + _COMPILER_NAMES.get(name, name))

    runtime = ":".join(
        [str(job.loader.parent), *job.runtime_libraries, *libc.directories(job.loader)]
    )
    specs = next(job.out.glob("lib/gcc/*/*/specs"))
    text = specs.read_text()
    text = re.sub(rf"-rpath[ =]{re.escape(str(job.out))}/lib", "", text)
    text = re.sub(r"/lib(64)?/ld-linux-(x86-64\.so\.2|aarch64\S*?\.so\.1)", str(job.loader), text)
    options = f"%{{!static:%{{!static-pie:%{{!r:--disable-new-dtags -rpath {runtime}}}}}}}"
    options += f" -L{job.out}/lib -rpath-link {job.out}/lib"
    specs.write_text(text.replace("*link:\n", f"*link:\n{options} ", 1))


def _finish_cuda_component(job: LayerJob) -> None:
    for target in job.out.glob("targets/*/include"):
        files.merge([target], job.out / "include")


def _finish_toolkit(job: LayerJob) -> None:
    """Adds the components, NVIDIA's usual directory names, and the host compiler."""
    if (job.out / "include").exists():
        shutil.rmtree(job.out / "include")
    for directory in ("lib", "targets"):
        sources = [layer / directory for layer in job.uses if (layer / directory).is_dir()]
        files.merge(sources, job.out / directory)
    target = next(job.out.glob("targets/*")).relative_to(job.out)
    (job.out / "include").symlink_to(target / "include")
    (job.out / "lib64").symlink_to(target / "lib")
    _copy_static_runtime(job.out / target / "lib")
    with (job.out / "bin/nvcc.profile").open("a") as profile:
        profile.write(
            f"LIBRARIES =+ $(_SPACE_) -Xlinker -rpath={job.out}/lib"
            f" -Xlinker --audit={job.driver_finder}\n"
        )
    # nvcc runs the first gcc on the caller's PATH before its profile counts, so it needs a wrapper.
    nvcc = job.out / "bin/nvcc"
    real = nvcc.rename(nvcc.with_name(".nvcc-wrapped"))
    python = job.ambient_libraries[0].with_name("bin") / PYTHON  # The runtime is Python's layer.
    nvcc.write_text(_NVCC.format(python=python, compilers=job.compilers, real=real, nvcc=nvcc))
    nvcc.chmod(0o755)


def join_toolkit(job: ToolkitJob) -> None:
    """Lays nixpkgs' split CUDA packages out as NVIDIA's installer does."""
    for directory in ("bin", "include", "lib", "nvvm"):
        sources = [part / directory for part in job.parts if (part / directory).is_dir()]
        files.merge(sources, job.out / directory, real={job.out / "lib/stubs"})
    (job.out / "lib64").symlink_to("lib")
    _copy_static_runtime(job.out / "lib")
    # The loader looks for a versioned name, the linker for a bare one: keep only the latter.
    for stub in (job.out / "lib/stubs").glob("*.so.*"):
        stub.unlink()


def _copy_static_runtime(directory: Path) -> None:
    """torch follows a link to this archive, and then looks for the driver's stub beside it."""
    archive = directory / "libcudart_static.a"
    if archive.is_symlink():
        source = archive.resolve()
        archive.unlink()
        shutil.copyfile(source, archive)


def build_driver_finder(job: DriverFinderJob) -> None:
    (job.out / "lib").mkdir(parents=True)
    strings_by_macro = {
        "DISPATCHERS": names.DISPATCHERS,
        "DRIVER_PREFIXES": names.DRIVER_PREFIXES,
        "GLIBC_NAMES": sorted(names.GLIBC),
        "PAM_PREFIXES": names.PAM_PREFIXES,
        "STORE": [f"{job.out.parent}/"],
    }
    macros = []
    for macro, strings in strings_by_macro.items():
        literals = ",".join(map(json.dumps, strings))
        macros.append(f"-D{macro}={literals}")
    output = job.out / "lib/driver-finder.so"
    flags = "-O2 -shared -fPIC -nostdlib -ffreestanding -fno-stack-protector -fno-builtin -s"
    subprocess.run([job.compiler, *flags.split(), *macros, "-o", output, job.src], check=True)
    subprocess.run([job.patchelf, "--remove-rpath", output], check=True)


def build_tools(job: ToolsJob) -> None:
    """Puts the steps that every package runs, and the wheels that they import, in one directory."""
    for path in job.wheels:
        with zipfile.ZipFile(path) as archive:
            files.extract_zip(archive, job.out)
    shutil.copytree(Path(__file__).parents[1], job.out / "builders")
    files.compile_tree(job.out)
