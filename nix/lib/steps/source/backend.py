"""Builds a wheel from an sdist, a git tree or a folder, through its own build backend."""

import json
import os
import shutil
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import pyproject_hooks

from ..bootstrap.extract import UnsafeArchiveError
from ..bootstrap.job import BuildError
from ..bootstrap.parallel import cores
from ..install import archives, wheel
from ..install.inputs import with_propagated
from . import editable, git_replay, local, sandbox
from .records import Source, Tools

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


def unpack(job: Source) -> None:
    tree = job.work / "source"
    if learnt := local.trial(job):
        tree = local.unpack(job, learnt)
    elif (source := Path(job.src or "")).is_dir():
        shutil.copytree(source, tree, symlinks=True)
    else:
        try:
            archives.unpack(source, job.work / "unpacked").rename(tree)
        except UnsafeArchiveError as error:
            raise BuildError(f"{source.name} cannot be unpacked: {error}") from error
    for path in [tree, *tree.rglob("*")]:
        if not path.is_symlink():
            path.chmod(path.stat().st_mode | 0o200)
            os.utime(path, (_FIRST_ZIP_DATE, _FIRST_ZIP_DATE))


def project_folder(job: Source) -> Path:
    return Path(job.work, "source", job.subdirectory).resolve()


def build(job: Source) -> None:
    dist = job.work / "dist"
    dist.mkdir()
    settings = job.config_settings or None
    if job.editable is not None:
        editable.remember_modules(job)
        _call(job, lambda backend: backend.build_editable(str(dist), settings))
    else:
        _call(job, lambda backend: backend.build_wheel(str(dist), settings))
    if learnt := local.trial(job):
        local.check_wheel(job, learnt, dist)


def install(job: Source) -> None:
    for path in (job.work / "dist").glob("*.whl"):
        wheel.install(job, path, path.name, job.python)
    if job.editable is not None:
        editable.redirect(job)


def ask_requirements(job: Source) -> None:
    """Writes what the backend asks for beyond pyproject.toml, for `update` to check and lock."""
    settings = job.config_settings or None
    requires = _call(job, lambda backend: backend.get_requires_for_build_wheel(settings))
    job.out.write_text(json.dumps(requires), encoding="utf-8")


def describe_tools(job: Tools) -> None:
    """Writes how the backend is run, so that `update` can try it on files outside the store."""
    job.out.mkdir()
    tools = {"python": _python(job), "variables": _variables(job, job.out)}
    (job.out / "tools.json").write_text(json.dumps(tools), encoding="utf-8")


def _python(job: Tools) -> str:
    return f"{job.build_environment}/bin/python"


def _call(job: Source, hook: Callable[[pyproject_hooks.BuildBackendHookCaller], T]) -> T:
    sandbox.provide_shell(job.work, job.shell, job.build_tools)
    variables = _variables(job, job.work)
    if learnt := local.trial(job):
        folder = git_replay.install(job, learnt, local.tree(job), project_folder(job))
        variables["PATH"] = f"{folder}:{variables['PATH']}"

    def run(
        cmd: Sequence[str], cwd: str | None = None, extra_environ: Mapping[str, str] | None = None
    ) -> None:
        subprocess.run(cmd, cwd=cwd, env={**variables, **(extra_environ or {})}, check=True)

    backend = pyproject_hooks.BuildBackendHookCaller(
        str(project_folder(job)), job.backend, job.backend_path, run, _python(job)
    )
    name = job.pname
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


def _variables(job: Tools, scripts: Path) -> dict[str, str]:
    inputs = with_propagated([*job.build_inputs, *job.header_inputs])
    tools = [*job.native_build_inputs, *job.build_tools]
    programs = [job.build_environment, *tools, *inputs]

    def folders(packages: Sequence[Path], *names: str) -> str:
        found = (package / name for package in packages for name in names)
        return ":".join(dict.fromkeys(str(folder) for folder in found if folder.is_dir()))

    # A local package finds its own version, unless an override has given it one.
    version = job.version if job.version != job.planned_version else ""
    # A search path keeps its folders alive, so one with only pkg-config files stays off it.
    libraries = folders([it for it in inputs if any(it.glob("lib/*.so*"))], "lib")
    variables = {
        "CMAKE_BUILD_PARALLEL_LEVEL": str(cores()),
        "CMAKE_PREFIX_PATH": ":".join(map(str, inputs)),
        "CPATH": folders(inputs, "include"),
        "LDFLAGS": f"-Wl,-rpath,{libraries}" if libraries else "",
        "LIBRARY_PATH": folders(inputs, "lib"),
        "MAX_JOBS": str(cores()),
        **dict.fromkeys(_VERSION_VARIABLES, version),
        **os.environ,
        "HOME": str(job.work),
        "PATH": f"{folders(programs, 'bin')}:{os.environ.get('PATH', '')}",
        "PKG_CONFIG_PATH": folders(inputs, "lib/pkgconfig", "share/pkgconfig"),
        "PYTHONPATH": "",  # It leads to our own tools, which would hide the build's requirements.
        "PYTHONDONTWRITEBYTECODE": "1",
        "SOURCE_DATE_EPOCH": str(_FIRST_ZIP_DATE),
    }
    if job.gpus:
        variables["PYTORCH_NVCC"] = str(_narrowed_nvcc(job, scripts))
    return {name: value for name, value in variables.items() if value}


def _narrowed_nvcc(job: Tools, folder: Path) -> Path:
    """Writes an nvcc that builds for the `gpus` setting, even if setup.py lists architectures."""
    wrapper = folder / "nvcc"
    source = Path(__file__).with_name("narrow_nvcc.py").read_text(encoding="utf-8")
    wrapper.write_text(f"#!{_python(job)}\n{source}\n\nmain({job.gpus!r})\n", encoding="utf-8")
    wrapper.chmod(0o755)
    return wrapper
