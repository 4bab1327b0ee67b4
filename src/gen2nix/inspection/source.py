"""Finds what builds an sdist, a git tree or a folder, and with which compilers."""

import hashlib
import os
import re
import tarfile
import tempfile
import tomllib
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name
from pydantic import Field, ValidationError

from gen2nix.errors import Gen2nixError
from gen2nix.model.base import Stored
from gen2nix.model.facts import Source
from gen2nix.nixlib.steps.bootstrap import extract
from gen2nix.nixlib.steps.install import archives

_LEGACY_BACKEND = "setuptools.build_meta:__legacy__"
COMPILED = {".c", ".cc", ".cpp", ".cxx", ".pyx", ".i", ".f", ".f90"}
HEADERS = {".h", ".hh", ".hpp", ".pxd", ".cu", ".cuh"}
# Without one of these, a backend copies C files and compiles none.
_BUILD_SCRIPTS = ("setup.py", "meson.build", "CMakeLists.txt", "build.py", "*_build.py")


class _BuildSystem(Stored):
    requires: list[str] = []
    backend: str = Field(default="", alias="build-backend")
    path: list[str] = Field(default_factory=list, alias="backend-path")


class _Pyproject(Stored):
    """The shape of the parts of pyproject.toml that this module reads."""

    build_system: _BuildSystem | None = Field(default=None, alias="build-system")
    project: dict[str, Any] = {}
    tool: dict[str, Any] = {}


def inspect(path: Path, label: str, subdirectory: str) -> Source:
    if path.is_dir():
        return inspect_folder(path, label, subdirectory)
    with tempfile.TemporaryDirectory() as scratch:
        try:
            tree = archives.unpack(path, Path(scratch, "tree"))
        except extract.UnsafeArchiveError as error:
            raise Gen2nixError(f"{label} is refused: {error}. Lock another version.") from error
        except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, KeyError) as error:
            raise Gen2nixError(
                f"{label} is not a source archive. If a proxy or a login page answered in its "
                "place, fix that; otherwise lock another version."
            ) from error
        return inspect_folder(tree, label, subdirectory)


def inspect_folder(
    tree: Path, label: str, subdirectory: str = "", suffixes: set[str] | None = None
) -> Source:
    """Inspects a source tree. A caller that knows which files count gives their `suffixes`."""
    folder = tree / subdirectory
    if subdirectory.startswith("/") or ".." in Path(subdirectory).parts:
        raise Gen2nixError(f"the subdirectory of {label} leads outside it. Fix tool.uv.sources.")
    setup, config = text_of(folder / "setup.py"), text_of(folder / "setup.cfg")
    if not (text_of(folder / "pyproject.toml") or setup):
        raise Gen2nixError(f"{label} has neither pyproject.toml nor setup.py. Check its source.")
    parsed = pyproject_of(folder, label)
    system = parsed.get("build-system", {})
    requires = system.get("requires", [])
    if "build-backend" not in system and not any(r.startswith("setuptools") for r in requires):
        requires = [*requires, "setuptools>=40.8.0"]
    backend = system.get("build-backend", _LEGACY_BACKEND)

    if suffixes is None:
        files = (name for _, _, names in os.walk(folder) for name in names)
        suffixes = {os.path.splitext(name)[1].lower() for name in files}
    scripted = has_build_script(folder) or bool(system.get("backend-path"))
    has_cuda = scripted and (".cu" in suffixes or "CUDA_HOME" in setup or "CUDAExtension" in setup)
    has_c = scripted and (bool(suffixes & COMPILED) or "cffi" in setup)
    has_c = has_c or has_cuda or backend.startswith(("mesonpy", "scikit_build"))
    has_rust = ".rs" in suffixes and any(re.match(r"maturin|setuptools.rust", r) for r in requires)
    languages = {"c": has_c, "cuda": has_cuda, "rust": has_rust}
    tools = {name: table for name, table in parsed.get("tool", {}).items() if name in str(requires)}
    described = repr((system, tools, setup, config))
    return Source(
        backend=backend,
        requires=tuple(requires),
        backend_path=tuple(system.get("backend-path", [])),
        languages=tuple(name for name, used in languages.items() if used),
        imports=tuple(sorted(set(re.findall(r"^(?:from|import) (\w+)", setup, re.MULTILINE)))),
        force_build=tuple(sorted(set(re.findall(r"""["'](\w+_FORCE_BUILD)["']""", setup)))),
        routed=tuple(sorted(_routed(tree, folder))),
        fingerprint=hashlib.sha256(described.encode()).hexdigest()[:16],
    )


def _routed(tree: Path, folder: Path) -> set[str]:
    names = set[str]()
    for level in (it for it in (folder, *folder.parents) if it.is_relative_to(tree)):
        with suppress(tomllib.TOMLDecodeError, KeyError, TypeError):
            parsed = tomllib.loads(text_of(level / "pyproject.toml"))
            names.update(map(canonicalize_name, parsed["tool"]["uv"]["sources"]))
    return names


def pyproject_of(folder: Path, label: str) -> dict[str, Any]:
    try:
        parsed = tomllib.loads(text_of(folder / "pyproject.toml"))
        _Pyproject.model_validate(parsed)
    except tomllib.TOMLDecodeError as error:
        raise Gen2nixError(f"pyproject.toml of {label} is not valid TOML: {error}.") from error
    except ValidationError as error:
        problem = error.errors()[0]
        where = f"pyproject.toml of {label}: {'.'.join(map(str, problem['loc']))}"
        raise Gen2nixError(f"{where}: {problem['msg']}. Fix that.") from error
    return parsed


def text_of(path: Path) -> str:
    """Returns the file's text with uniform line ends, or nothing if the file is not there."""
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""


def has_build_script(folder: Path) -> bool:
    in_pyproject = re.search(r"ext-modules|hooks\.", text_of(folder / "pyproject.toml"))
    return bool(in_pyproject) or any(any(folder.glob(pattern)) for pattern in _BUILD_SCRIPTS)
