"""Builds a wheel from an sdist, a git tree or a directory, through its own build backend."""

import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

import pyproject_hooks

from ..bootstrap.files import UnsafeArchiveError, merge
from ..bootstrap.job import PYTHON, BuildError, cores
from ..bootstrap.link import offered_libraries
from ..install import archives, wheel
from ..install.binaries import with_propagated
from . import cargo, compiled_editable, editable, git_replay, local, sandbox, wrappers
from .jobs import BackendJob, SourceJob, WrappersJob

T = TypeVar("T")

_SITE = f"lib/{PYTHON}/site-packages"
# Backends that would ask git for the version take it from these.
_VERSION_VARIABLES = (
    "PDM_BUILD_SCM_VERSION",
    "POETRY_DYNAMIC_VERSIONING_BYPASS",
    "SETUPTOOLS_SCM_PRETEND_VERSION",
    "UV_DYNAMIC_VERSIONING_BYPASS",
)
# nvcc takes about so much memory for a file of templates, and compiles its GPUs side by side.
_BYTES_PER_GPU = 3 * 2**30
_MOST_GPUS_AT_ONCE = 4


def unpack(job: SourceJob) -> None:
    tree = job.work / "source"
    source = Path(job.src or "")
    if trial_result := local.trial(job):
        tree = local.unpack(job, trial_result)
    elif source.is_dir():
        shutil.copytree(source, tree, symlinks=True)
    else:
        try:
            archives.unpack(source, job.work / "unpacked").rename(tree)
        except UnsafeArchiveError as error:
            raise BuildError(f"{source.name} cannot be unpacked: {error}") from error
    if job.is_compiled:
        compiled_editable.add_stubs(job)
    local.make_writable(tree)


def project_directory(job: SourceJob) -> Path:
    return Path(job.work, "source", job.subdirectory).resolve()


def build(job: SourceJob) -> None:
    dist = job.work / "dist"
    dist.mkdir()
    settings = job.config_settings or None
    if job.editable is not None and not job.is_compiled:
        editable.remember_files(job)
        _call_backend(job, lambda backend: backend.build_editable(str(dist), settings))
    else:
        _call_backend(job, lambda backend: backend.build_wheel(str(dist), settings))
    if trial_result := local.trial(job):
        local.check_wheel(job, trial_result, dist)


def keep(job: SourceJob) -> None:
    shutil.move(job.work / "dist", job.out)


def install(job: SourceJob) -> None:
    for path in (job.work / "dist").glob("*.whl"):
        wheel.install(job, path, path.name, job.python)
    if job.editable is None:
        return
    if job.is_compiled:
        compiled_editable.redirect(job)
    else:
        editable.redirect(job)


def ask_requirements(job: SourceJob) -> None:
    """Writes what the backend asks for beyond pyproject.toml, for `update` to check and lock."""
    settings = job.config_settings or None
    requires = _call_backend(job, lambda backend: backend.get_requires_for_build_wheel(settings))
    job.out.write_text(json.dumps(requires), encoding="utf-8")


def check_headers(job: SourceJob) -> None:
    """Runs the build with compilers that only preprocess, which takes seconds instead of an hour.

    Its results are empty, so a failure after the first of them says nothing, but for a header.
    """
    try:
        build(job)
    except BuildError:
        if (job.work / wrappers.LACKING).exists() or not (job.work / wrappers.SKIPPED).exists():
            raise
    job.out.touch()


def build_wrappers(job: WrappersJob) -> None:
    """Builds a prefix that passes for both the toolkit and the compilers."""
    (job.out / "bin").mkdir(parents=True)
    programs = [job.compilers / "bin" / name for name in ("cc", "c++", "gcc", "g++")]
    if job.toolkit:
        programs.append(job.toolkit / "bin/nvcc")
    for program in programs:
        call = f"{job.function}({str(program)!r})"
        _write_wrapper(job.out / "bin" / program.name, f"{job.python} -IS", call)
    merge([job.toolkit] if job.toolkit else [], job.out)
    merge([job.compilers / "bin"], job.out / "bin")


def describe_tools(job: BackendJob) -> None:
    """Writes how the backend is run, so that `update` can try it on files outside the store."""
    job.out.mkdir()
    tools = {"python": _python(job), "variables": _variables(job, job.out), "cargo": job.cargo}
    (job.out / "tools.json").write_text(json.dumps(tools), encoding="utf-8")


def _python(job: BackendJob) -> str:
    return f"{job.build_environment}/bin/python"


def _call_backend(job: SourceJob, hook: Callable[[pyproject_hooks.BuildBackendHookCaller], T]) -> T:
    variables = _variables(job, job.work)
    sandbox.provide_usr(job.work, job.shell, _usr_contents(job, variables))
    if job.cargo:
        cargo.check_rust(job.cargo, job.pname, variables["PATH"])
        variables |= cargo.prepare(job.cargo, job.work / "cargo", variables["PATH"], str(job.shell))
        cargo.write_locks(job.cargo["locks"], project_directory(job), job.work)
    if trial_result := local.trial(job):
        directory = git_replay.install(job, trial_result, local.tree(job), project_directory(job))
        variables["PATH"] = f"{directory}:{variables['PATH']}"

    def run(
        cmd: Sequence[str], cwd: str | None = None, extra_environ: Mapping[str, str] | None = None
    ) -> None:
        subprocess.run(cmd, cwd=cwd, env={**variables, **(extra_environ or {})}, check=True)

    backend = pyproject_hooks.BuildBackendHookCaller(
        str(project_directory(job)), job.backend, job.backend_path, run, _python(job)
    )
    name = job.pname
    remedy = (
        f"If it lacks a library, a Python package or a variable, set build-inputs, "
        f"build-requires or env in [tool.gen2nix.packages.{name}] and run `gen2nix update`."
    )
    try:
        return hook(backend)
    except subprocess.CalledProcessError as error:
        raise BuildError(f"{name} does not build; the lines above say why. {remedy}") from error
    except (pyproject_hooks.BackendUnavailable, pyproject_hooks.HookMissing) as error:
        raise BuildError(f"the build backend of {name} fails: {error}. {remedy}") from error
    finally:
        git_replay.check_all_were_answered(job.work, name)


def _usr_contents(job: BackendJob, variables: Mapping[str, str]) -> dict[str, list[Path]]:
    """Returns what /usr is to hold, since build scripts look there for headers and programs."""

    def listed(name: str) -> list[Path]:
        entries = variables.get(name, "").split(":")
        return [Path(entry) for entry in entries if os.path.isdir(entry)]

    headers = listed("CPATH") + _compiler_include_directories(job)[-1:]
    programs = [path for path in listed("PATH") if not path.is_relative_to(job.build_environment)]
    return {"bin": programs, "include": headers, "lib": listed("LIBRARY_PATH")}


@cache
def _compiler_include_directories(job: BackendJob) -> list[Path]:
    """Returns where the compiler looks for headers. The last directory has glibc's and Linux's."""
    compilers = [package for package in job.build_only if (package / "bin/cc").exists()]
    if not compilers:
        return []
    command = [f"{compilers[0]}/bin/cc", "-E", "-Wp,-v", "-xc", os.devnull]
    log = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    directories = [Path(os.path.normpath(path)) for path in re.findall(r"(?m)^ (/\S+)$", log)]
    return sorted(directories, key=lambda directory: (directory / "stdio.h").exists())


def _having(packages: Sequence[Path], glob: str) -> list[Path]:
    return [package for package in packages if any(package.glob(glob))]


def _search_path(packages: Sequence[Path], *subdirectories: str) -> str:
    directories = []
    for package in packages:
        for subdirectory in subdirectories:
            if (package / subdirectory).is_dir():
                directories.append(str(package / subdirectory))
    return ":".join(dict.fromkeys(directories))


def _variables(job: BackendJob, scripts: Path) -> dict[str, str]:
    build_inputs = [package for package in job.build_inputs if package != job.relocate_to]
    inputs = with_propagated([*job.development, *build_inputs, *job.header_inputs])
    tools = [*job.native_build_inputs, *job.programs, *job.build_tools]
    programs = [job.build_environment, *tools, *inputs]
    # A local package finds its own version, unless an override has given it one.
    version = job.version if job.version != job.planned_version else ""
    # A search path keeps its directories alive, so one with only pkg-config files stays off it.
    libraries = _search_path(_having(inputs, "lib/*.so*"), "lib")
    nvidia = [_join_nvidia_wheels(build_inputs, scripts / "nvidia")] if job.cuda else []
    parallel_jobs = str(_nvcc_jobs(job) if job.cuda else cores())
    variables = {
        "ACLOCAL_PATH": _search_path([*tools, *inputs], "share/aclocal"),
        "CARGO_BUILD_JOBS": str(cores()),
        "CMAKE_BUILD_PARALLEL_LEVEL": parallel_jobs,
        "CMAKE_PREFIX_PATH": ":".join(map(str, [*inputs, *nvidia])),
        "CPATH": _search_path(inputs, "include"),
        # These come after all other directories, so the toolkit's headers outrank a wheel's.
        "C_INCLUDE_PATH": _search_path(nvidia, "include"),
        "CPLUS_INCLUDE_PATH": _search_path(nvidia, "include"),
        "GOFLAGS": "-buildvcs=false",
        "GOPROXY": "off",
        "GOTOOLCHAIN": "local",
        "LDFLAGS": f"-Wl,-rpath,{libraries}" if libraries else "",
        "LIBRARY_PATH": _search_path([*inputs, *nvidia], "lib"),
        "MATURIN_NO_INSTALL_RUST": "1",
        "MAX_JOBS": parallel_jobs,
        **dict.fromkeys(_VERSION_VARIABLES, version),
        **os.environ,
        "HOME": str(job.work),
        "PATH": f"{_search_path(programs, 'bin')}:{os.environ.get('PATH', '')}",
        "PKG_CONFIG_PATH": _search_path(inputs, "lib/pkgconfig", "share/pkgconfig"),
        # Our own tools are on it, and would hide the build's requirements.
        "PYTHONPATH": _search_path(with_propagated(job.native_build_inputs), _SITE),
        "PYTHONDONTWRITEBYTECODE": "1",
        "SOURCE_DATE_EPOCH": str(local.FIRST_ZIP_DATE),
        "TERM": "dumb",  # Nix gives a build a terminal, and `update` reads the log.
    }
    if libclang := _search_path(_having(tools, "lib/libclang.*"), "lib"):
        flags = [f"-idirafter{directory}" for directory in _compiler_include_directories(job)]
        defaults = {"LIBCLANG_PATH": libclang, "BINDGEN_EXTRA_CLANG_ARGS": shlex.join(flags)}
        variables = defaults | variables
    if job.gpus:
        # This nvcc builds for the `gpus` setting, even if setup.py lists architectures.
        _write_wrapper(scripts / "nvcc", _python(job), f"run_nvcc({job.gpus!r})")
        variables["PYTORCH_NVCC"] = str(scripts / "nvcc")
    return {name: value for name, value in variables.items() if value}


def _join_nvidia_wheels(packages: Sequence[Path], prefix: Path) -> Path:
    """Makes a prefix of NVIDIA's wheels, whose libraries lack the names that -l looks for."""
    (prefix / "lib").mkdir(parents=True)
    headers: list[Path] = []
    for package in _having(packages, "lib/*/site-packages/nvidia"):
        headers += sorted(package.glob("lib/*/site-packages/nvidia/*/include"))
        for name, directory in offered_libraries(package).items():
            for link in (name, name.partition(".so")[0] + ".so"):
                if not os.path.lexists(prefix / "lib" / link):
                    (prefix / "lib" / link).symlink_to(directory / name)
    merge(headers, prefix / "include")
    return prefix


def _nvcc_jobs(job: BackendJob) -> int:
    """Returns how many files the free memory lets nvcc compile at once."""
    available = re.findall(r"MemAvailable: +(\d+) kB", Path("/proc/meminfo").read_text())
    limits = [int(kilobytes) * 2**10 for kilobytes in available]
    # Only a build outside the sandbox, as in most containers, can see the limit of its group.
    with suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    gpus = min(len(job.gpus) or _MOST_GPUS_AT_ONCE, _MOST_GPUS_AT_ONCE)
    fitting = [limit // (gpus * _BYTES_PER_GPU) for limit in limits]
    return max(1, min([cores(), *fitting]))


def _write_wrapper(path: Path, interpreter: str, call: str) -> None:
    source = Path(wrappers.__file__).read_text(encoding="utf-8")
    path.write_text(f"#!{interpreter}\n{source}\n\n{call}\n", encoding="utf-8")
    path.chmod(0o755)
