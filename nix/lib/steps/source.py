"""Builds a wheel from an sdist, a git tree or a folder, through its own build backend."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import pyproject_hooks

from . import archives, editable, git_replay, local, sandbox
from .errors import BuildError
from .job import Job, cores

T = TypeVar("T")

# Zip files cannot hold the store's date of 1970.
_FIRST_ZIP_DATE = 315532800
# Backends that would ask git for the version take it from these.
_VERSION_VARIABLES = (
    "PDM_BUILD_SCM_VERSION",
    "POETRY_DYNAMIC_VERSIONING_BYPASS",
    "SETUPTOOLS_SCM_PRETEND_VERSION",
    "UV_DYNAMIC_VERSIONING_BYPASS",
)


def unpack(job: Job) -> None:
    tree = job.work / "source"
    if "local" in job.attrs:
        tree = local.unpack(job)
    elif (source := Path(job.attrs["src"])).is_dir():
        shutil.copytree(source, tree, symlinks=True)
    else:
        try:
            archives.unpack(source, job.work / "unpacked").rename(tree)
        except archives.UnsafeArchiveError as error:
            raise BuildError(f"{source.name} cannot be unpacked: {error}") from error
    for path in [tree, *tree.rglob("*")]:
        if not path.is_symlink():
            path.chmod(path.stat().st_mode | 0o200)
            os.utime(path, (_FIRST_ZIP_DATE, _FIRST_ZIP_DATE))


def project_folder(job: Job) -> Path:
    return Path(job.work, "source", job.attrs.get("subdirectory", "")).resolve()


def build(job: Job) -> None:
    dist = job.work / "dist"
    dist.mkdir()
    settings = job.attrs.get("configSettings") or None
    if job.attrs.get("editable") is not None:
        editable.remember_modules(job)
        _call(job, lambda backend: backend.build_editable(str(dist), settings))
    else:
        _call(job, lambda backend: backend.build_wheel(str(dist), settings))
    if "local" in job.attrs:
        local.check_wheel(job, dist)


def ask_requirements(job: Job) -> None:
    """Writes what the backend asks for beyond pyproject.toml, for `update` to check and lock."""
    settings = job.attrs.get("configSettings") or None
    asked = _call(job, lambda backend: backend.get_requires_for_build_wheel(settings))
    job.out.write_text(json.dumps(asked), encoding="utf-8")


def describe_tools(job: Job) -> None:
    """Writes how the backend is run, so that `update` can try it on files outside the store."""
    job.out.mkdir()
    tools = {"python": _python(job), "variables": _variables(job, job.out)}
    (job.out / "tools.json").write_text(json.dumps(tools), encoding="utf-8")


def _python(job: Job) -> str:
    return f"{job.attrs['buildEnvironment']}/bin/python"


def _call(job: Job, hook: Callable[[pyproject_hooks.BuildBackendHookCaller], T]) -> T:
    sandbox.provide_shell(job.work, Path(job.attrs["shell"]), job.paths("buildTools"))
    variables = _variables(job, job.work)
    if "local" in job.attrs:
        folder = git_replay.install(job, local.tree(job), project_folder(job))
        variables["PATH"] = f"{folder}:{variables['PATH']}"

    def run(
        cmd: Sequence[str], cwd: str | None = None, extra_environ: Mapping[str, str] | None = None
    ) -> None:
        subprocess.run(cmd, cwd=cwd, env={**variables, **(extra_environ or {})}, check=True)

    backend = pyproject_hooks.BuildBackendHookCaller(
        str(project_folder(job)),
        job.attrs["backend"],
        job.strings("backendPath"),
        runner=run,
        python_executable=_python(job),
    )
    name = job.attrs["pname"]
    remedy = (
        f"If it lacks a library, a Python package or a variable, set system-libraries, "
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


def _variables(job: Job, scripts: Path) -> dict[str, str]:
    inputs = [*job.paths("buildInputs"), *job.paths("headerInputs")]
    tools = [*job.paths("nativeBuildInputs"), *job.paths("buildTools")]
    programs = [Path(job.attrs["buildEnvironment"]), *tools, *inputs]

    def folders(packages: Sequence[Path], *names: str) -> str:
        found = (package / name for package in packages for name in names)
        return ":".join(dict.fromkeys(str(folder) for folder in found if folder.is_dir()))

    # A local package finds its own version, unless an override has given it one.
    version = (
        job.attrs["version"] if job.attrs["version"] != job.attrs.get("plannedVersion") else ""
    )
    libraries = folders(inputs, "lib")
    variables = {
        "CMAKE_BUILD_PARALLEL_LEVEL": str(cores()),
        "CMAKE_PREFIX_PATH": ":".join(map(str, inputs)),
        "CPATH": folders(inputs, "include"),
        "LDFLAGS": f"-Wl,-rpath,{libraries}" if libraries else "",
        "LIBRARY_PATH": libraries,
        "MAX_JOBS": str(cores()),
        **dict.fromkeys(_VERSION_VARIABLES, version),
        **os.environ,
        "HOME": str(job.work),
        "PATH": f"{folders(programs, 'bin')}:{os.environ.get('PATH', '')}",
        "PKG_CONFIG_PATH": folders(inputs, "lib/pkgconfig", "share/pkgconfig"),
        "PYTHONDONTWRITEBYTECODE": "1",
        "SOURCE_DATE_EPOCH": str(_FIRST_ZIP_DATE),
    }
    if gpus := job.strings("gpus"):
        variables["PYTORCH_NVCC"] = str(_narrowed_nvcc(job, gpus, scripts))
    return {name: value for name, value in variables.items() if value}


def _narrowed_nvcc(job: Job, gpus: list[str], folder: Path) -> Path:
    """An nvcc that builds for the `gpus` setting, where setup.py lists architectures itself."""
    wrapper = folder / "nvcc"
    source = Path(__file__).with_name("narrow_nvcc.py").read_text(encoding="utf-8")
    wrapper.write_text(f"#!{_python(job)}\n{source}\n\nmain({gpus!r})\n", encoding="utf-8")
    wrapper.chmod(0o755)
    return wrapper
