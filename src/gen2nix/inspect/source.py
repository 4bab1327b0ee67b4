"""Finds what builds an sdist, a git tree or a directory, and with which compilers."""

import os
import posixpath
import re
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomli
from packaging.utils import canonicalize_name
from pydantic import Field, ValidationError

from gen2nix.builders.bootstrap.files import UnsafeArchiveError, leads_out
from gen2nix.builders.install import archives
from gen2nix.inspect import hints
from gen2nix.inspect.usage import NOT_RUN, Usage
from gen2nix.model.base import Stored
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.facts import Facts, Hint, Source, Toolchain
from gen2nix.model.text import numbers, short_hash
from gen2nix.tools.textfiles import text_of

CARGO_MANIFEST = "Cargo.toml"
TOOLCHAIN_FILES = ("rust-toolchain", "rust-toolchain.toml")  # Of both, rustup takes the first.

_LEGACY_BACKEND = "setuptools.build_meta:__legacy__"
# Without one of these, a backend copies C files and compiles none.
_BUILD_SCRIPTS = ("setup.py", "meson.build", "CMakeLists.txt", "build.py", "*_build.py")
_NAMES_AN_EXTENSION = re.compile(r"Extension\(|ext-modules")
_RUNS_PROGRAMS = re.compile(r"subprocess|os\.(system|popen)|spawn|which\(|find_library|CDLL")
_BUILDS_RUST = re.compile(r"maturin|setuptools.rust|milksnake", re.IGNORECASE)
_RUNS_CARGO = re.compile(r"""["']cargo["' ]""")
_MANIFEST_PATH = re.compile(r"""(?:path|,)\s*=?\s*["']([^"'\n]*Cargo\.toml)""")
_RUST_VERSION = re.compile(r"""(?m)^\s*rust[-_]version\s*=\s*["'][>=]*(\d+\.\d+[\d.]*)""")


class _BuildSystem(Stored):
    requires: list[str] = []
    backend: str = Field(default="", alias="build-backend")
    path: list[str] = Field(default_factory=list, alias="backend-path")


class _Pyproject(Stored):
    """The shape of the parts of pyproject.toml that this module reads."""

    build_system: _BuildSystem | None = Field(default=None, alias="build-system")
    project: dict[str, Any] = {}
    tool: dict[str, Any] = {}


def inspect(path: Path, label: str, package: str, subdirectory: str) -> Facts:
    if path.is_dir():
        return _inspect_fetched(path, label, package, subdirectory)
    with tempfile.TemporaryDirectory() as scratch:
        try:
            tree = archives.unpack(path, Path(scratch, "tree"))
        except UnsafeArchiveError as error:
            raise Gen2nixError(f"{label} is refused: {error}. Lock another version.") from error
        except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, KeyError) as error:
            raise Gen2nixError(
                f"{label} is not a source archive. If a proxy or a login page answered in its "
                "place, fix that; otherwise lock another version."
            ) from error
        return _inspect_fetched(tree, label, package, subdirectory)


def _inspect_fetched(tree: Path, label: str, package: str, subdirectory: str) -> Facts:
    """Also reads the package's modules, as those of a wheel are read."""
    directory = tree / subdirectory
    if leads_out(subdirectory):
        raise Gen2nixError(f"the subdirectory of {label} leads outside it. Fix tool.uv.sources.")
    files = _list_files(directory)
    facts = inspect_directory(tree, directory, label, files)
    summary = pyproject_of(directory, label).get("project", {}).get("description", "")
    metadata = text_of(directory / "PKG-INFO") or f"Summary: {summary}"
    usage = Usage(package, metadata.encode())
    for file in files:
        if file.endswith(".py") and not NOT_RUN.search(file) and not hints.is_not_installed(file):
            usage.add(file, (directory / file).read_bytes())
    update = {
        "hints": (*facts.hints, *usage.hints()),
        "loads": tuple(sorted(usage.loads)),
        "drivers": usage.drivers(),
        "bash": usage.bash(),
        "compiles": usage.compiles(),
    }
    return facts.model_copy(update=update)


def _list_files(directory: Path) -> list[str]:
    files = []
    for parent, _, names in os.walk(directory):
        for name in names:
            path = os.path.join(parent, name)
            if os.path.isfile(path):
                files.append(os.path.relpath(path, directory))
    return sorted(files)


def inspect_directory(
    tree: Path, directory: Path, label: str, files: Sequence[str], outermost: Path | None = None
) -> Facts:
    """Inspects a package in a tree. The files' paths start from its directory.

    `outermost` is the checkout around a tree that is a submodule.
    """
    setup_py = text_of(directory / "setup.py")
    if not (text_of(directory / "pyproject.toml") or setup_py):
        raise Gen2nixError(f"{label} has neither pyproject.toml nor setup.py. Check its source.")
    pyproject = pyproject_of(directory, label)
    build_system = pyproject.get("build-system", {})
    requires = build_system.get("requires", [])
    requires_setuptools = any(requirement.startswith("setuptools") for requirement in requires)
    if "build-backend" not in build_system and not requires_setuptools:
        requires = [*requires, "setuptools>=40.8.0"]

    manifests = cargo_manifests(directory, files, requires)
    languages = _languages(directory, files, pyproject, has_rust=bool(manifests))
    build_hints = [rust_hint(tree, directory, manifests)] if manifests else []
    build_hints += hints.external_hints(pyproject)
    if "c" in languages:
        build_hints += hints.find(directory, files)

    tools = pyproject.get("tool", {})
    build_tools = {name: table for name, table in tools.items() if name in str(requires)}
    build_description = (build_system, build_tools, setup_py, text_of(directory / "setup.cfg"))
    # A script for CUDA code may import torch late or in a `try`, and cannot build without it.
    indentation = r"[ \t]*" if "cuda" in languages else ""
    imports = re.findall(rf"(?m)^{indentation}(?:from|import) (\w+)", setup_py)
    force_build = re.findall(r"""["'](\w+_FORCE_BUILD)["']""", setup_py)
    source = Source(
        backend=build_system.get("build-backend", _LEGACY_BACKEND),
        requires=tuple(requires),
        backend_path=tuple(build_system.get("backend-path", [])),
        languages=languages,
        imports=tuple(sorted(set(imports))),
        force_build=tuple(sorted(set(force_build))),
        routed=tuple(sorted(_names_in_uv_sources(tree, directory))),
        manifests=manifests,
        toolchain=rust_toolchain(outermost or tree, directory),
        runs_programs=bool(_RUNS_PROGRAMS.search(setup_py)),
        fingerprint=short_hash(repr(build_description)),
    )
    return Facts(file=label, source=source, hints=tuple(build_hints))


def _languages(
    directory: Path, files: Sequence[str], pyproject: dict[str, Any], *, has_rust: bool
) -> tuple[str, ...]:
    """Returns the languages that the build compiles. CUDA, Go and Rust need the C compiler too."""
    setup_py = text_of(directory / "setup.py")
    suffixes = {os.path.splitext(file)[1].lower() for file in files}
    has_c = has_cuda = has_go = False
    if has_build_script(directory) or pyproject.get("build-system", {}).get("backend-path"):
        has_c = bool(suffixes & hints.COMPILED) or "cffi" in setup_py
        has_cuda = ".cu" in suffixes or "CUDA_HOME" in setup_py or "CUDAExtension" in setup_py
        if has_c and not has_cuda and "torch" in setup_py:
            has_cuda = hints.includes_cuda(directory, files)
        has_go = ".go" in suffixes and bool(_RUNS_PROGRAMS.search(setup_py) or "golang" in setup_py)

    languages = []
    if any((has_c, has_cuda, has_go, has_rust)) or _declares_native_code(directory, pyproject):
        languages.append("c")
    if has_cuda:
        languages.append("cuda")
    if has_rust:
        languages.append("rust")
    return tuple(languages)


def _declares_native_code(directory: Path, pyproject: dict[str, Any]) -> bool:
    """An extension's sources may lie outside the directory, or be written by the build."""
    for name in ("setup.py", "setup.cfg", "pyproject.toml"):
        if _NAMES_AN_EXTENSION.search(text_of(directory / name)):
            return True
    backend: str = pyproject.get("build-system", {}).get("build-backend", "")
    return backend.startswith(("mesonpy", "scikit_build")) or hints.asks_for_a_compiler(pyproject)


def _directories_up_to(tree: Path, directory: Path) -> list[Path]:
    """Returns the directory and its parents within the tree, the nearest first."""
    return [level for level in (directory, *directory.parents) if level.is_relative_to(tree)]


def _names_in_uv_sources(tree: Path, directory: Path) -> set[str]:
    names: set[str] = set()
    for level in _directories_up_to(tree, directory):
        with suppress(tomli.TOMLDecodeError, KeyError, TypeError):
            pyproject = tomli.loads(text_of(level / "pyproject.toml"))
            names.update(map(canonicalize_name, pyproject["tool"]["uv"]["sources"]))
    return names


def pyproject_of(directory: Path, label: str) -> dict[str, Any]:
    try:
        parsed = tomli.loads(text_of(directory / "pyproject.toml"))
        _Pyproject.model_validate(parsed)
    except tomli.TOMLDecodeError as error:
        raise Gen2nixError(f"pyproject.toml of {label} is not valid TOML: {error}.") from error
    except ValidationError as error:
        problem = error.errors()[0]
        where = f"pyproject.toml of {label}: {'.'.join(map(str, problem['loc']))}"
        raise Gen2nixError(f"{where}: {problem['msg']}. Fix that.") from error
    return parsed


def has_build_script(directory: Path) -> bool:
    if re.search(r"ext-modules|hooks\.", text_of(directory / "pyproject.toml")):
        return True
    return any(any(directory.glob(pattern)) for pattern in _BUILD_SCRIPTS)


def cargo_manifests(
    directory: Path, files: Sequence[str], requires: Sequence[str]
) -> tuple[str, ...]:
    """Returns the manifests that the build names, or else the topmost."""
    text = text_of(directory / "pyproject.toml") + text_of(directory / "setup.py")
    if not any(map(_BUILDS_RUST.match, requires)) and not _RUNS_CARGO.search(text):
        return ()
    named = set()
    for path in _MANIFEST_PATH.findall(text):
        manifest = posixpath.normpath(path)
        if not manifest.startswith("/") and (directory / manifest).is_file():
            named.add(manifest)
    if named:
        return tuple(sorted(named))
    present = [file for file in files if posixpath.basename(file) == CARGO_MANIFEST]
    least_depth = min((file.count("/") for file in present), default=0)
    return tuple(sorted(file for file in present if file.count("/") == least_depth))


def rust_hint(tree: Path, directory: Path, manifests: Sequence[str]) -> Hint:
    """A workspace above a crate may say its `rust-version`."""
    files = {directory / "pyproject.toml"}
    for manifest in manifests:
        for level in _directories_up_to(tree, (directory / manifest).parent):
            files.add(level / CARGO_MANIFEST)
    versions = []
    for file in files:
        versions += _RUST_VERSION.findall(text_of(file))
    oldest = max(sorted(versions), key=numbers, default="")
    return Hint(kind="program", name="cargo", evidence=f"it builds {manifests[0]}", oldest=oldest)


def toolchain_candidates(tree: Path, directory: Path) -> list[Path]:
    """Returns the files that rustup tries, from the directory where backends run cargo."""
    candidates = []
    for level in _directories_up_to(tree, directory):
        candidates += [level / name for name in TOOLCHAIN_FILES]
    return candidates


def rust_toolchain(tree: Path, directory: Path) -> Toolchain | None:
    for file in toolchain_candidates(tree, directory):
        if file.is_file():
            # What a link finds outside the source must not reach the generated files.
            is_inside = file.resolve().is_relative_to(tree.resolve())
            channel = _channel(file) if is_inside else None
            name = os.path.relpath(file, directory)
            return Toolchain(file=name, channel=channel or "", is_valid=channel is not None)
    return None


def _channel(file: Path) -> str | None:
    """Returns the toolchain that the file names, if any, or None if rustup would refuse it."""
    text = text_of(file).strip()
    if file.suffix != ".toml" and len(text.splitlines()) == 1:
        return text
    try:
        table = tomli.loads(text).get("toolchain")
    except tomli.TOMLDecodeError:
        return None
    if not isinstance(table, dict):
        return None
    channel = table.get("path", table.get("channel", ""))
    return channel if isinstance(channel, str) else None
