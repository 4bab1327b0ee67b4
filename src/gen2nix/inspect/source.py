"""Finds what builds an sdist, a git tree or a directory, and with which compilers."""

import hashlib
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

from gen2nix.builders.bootstrap import files
from gen2nix.builders.install import archives
from gen2nix.inspect import hints
from gen2nix.inspect.usage import NOT_RUN, Usage
from gen2nix.model.base import Stored
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.facts import Facts, Hint, Source, Toolchain
from gen2nix.model.text import numbers
from gen2nix.tools.textfiles import text_of

_LEGACY_BACKEND = "setuptools.build_meta:__legacy__"
# Without one of these, a backend copies C files and compiles none.
_BUILD_SCRIPTS = ("setup.py", "meson.build", "CMakeLists.txt", "build.py", "*_build.py")
_NAMES_AN_EXTENSION = re.compile(r"Extension\(|ext-modules")
_RUNS_PROGRAMS = re.compile(r"subprocess|os\.(system|popen)|spawn|which\(|find_library|CDLL")

CARGO_MANIFEST = "Cargo.toml"
TOOLCHAIN_FILES = ("rust-toolchain", "rust-toolchain.toml")  # Of both, rustup takes the first.

_BUILDS_RUST = re.compile(r"maturin|setuptools.rust|milksnake", re.IGNORECASE)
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
        except files.UnsafeArchiveError as error:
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
    if subdirectory.startswith("/") or ".." in Path(subdirectory).parts:
        raise Gen2nixError(f"the subdirectory of {label} leads outside it. Fix tool.uv.sources.")
    paths = (os.path.join(here, name) for here, _, names in os.walk(directory) for name in names)
    files = sorted(os.path.relpath(path, directory) for path in paths if os.path.isfile(path))
    facts = inspect_directory(tree, directory, label, files)
    summary = pyproject_of(directory, label).get("project", {}).get("description", "")
    usage = Usage(package, (text_of(directory / "PKG-INFO") or f"Summary: {summary}").encode())
    for file in files:
        if file.endswith(".py") and not (NOT_RUN.search(file) or hints.is_of_the_build(file)):
            usage.add(file, (directory / file).read_bytes())
    update = {"hints": (*(facts.hints or ()), *usage.hints()), "loads": tuple(sorted(usage.loads))}
    return facts.model_copy(update=update | {"opens": (), "drivers": usage.drivers()})


def inspect_directory(
    tree: Path, directory: Path, label: str, files: Sequence[str], outermost: Path | None = None
) -> Facts:
    """Inspects a package in a tree. The files' paths start from its directory.

    `outermost` is the checkout around a tree that is a submodule.
    """
    setup, config = text_of(directory / "setup.py"), text_of(directory / "setup.cfg")
    if not (text_of(directory / "pyproject.toml") or setup):
        raise Gen2nixError(f"{label} has neither pyproject.toml nor setup.py. Check its source.")
    parsed = pyproject_of(directory, label)
    system = parsed.get("build-system", {})
    requires = system.get("requires", [])
    if "build-backend" not in system and not any(r.startswith("setuptools") for r in requires):
        requires = [*requires, "setuptools>=40.8.0"]
    backend = system.get("build-backend", _LEGACY_BACKEND)

    suffixes = {os.path.splitext(file)[1].lower() for file in files}
    scripted = has_build_script(directory) or bool(system.get("backend-path"))
    has_cuda = scripted and (".cu" in suffixes or "CUDA_HOME" in setup or "CUDAExtension" in setup)
    manifests = cargo_manifests(directory, files, requires)
    has_go = (
        scripted and ".go" in suffixes and bool(_RUNS_PROGRAMS.search(setup) or "golang" in setup)
    )
    has_c = scripted and (bool(suffixes & hints.COMPILED) or "cffi" in setup)
    # An extension's sources may lie outside the directory, or be written by the build.
    has_c = has_c or bool(
        _NAMES_AN_EXTENSION.search(setup + config + text_of(directory / "pyproject.toml"))
    )
    has_c = has_c or has_cuda or has_go or bool(manifests) or hints.asks_for_a_compiler(parsed)
    has_c = has_c or backend.startswith(("mesonpy", "scikit_build"))
    languages = {"c": has_c, "cuda": has_cuda, "rust": bool(manifests)}
    found = [*hints.external_hints(parsed), *(hints.find(directory, files) if has_c else ())]
    found = [rust_hint(tree, directory, manifests), *found] if manifests else found
    tools = {name: table for name, table in parsed.get("tool", {}).items() if name in str(requires)}
    described = repr((system, tools, setup, config))
    toolchain = rust_toolchain(outermost or tree, directory)
    source = Source(
        backend=backend,
        requires=tuple(requires),
        backend_path=tuple(system.get("backend-path", [])),
        languages=tuple(name for name, used in languages.items() if used),
        imports=tuple(sorted(set(re.findall(r"^(?:from|import) (\w+)", setup, re.MULTILINE)))),
        force_build=tuple(sorted(set(re.findall(r"""["'](\w+_FORCE_BUILD)["']""", setup)))),
        routed=tuple(sorted(_routed(tree, directory))),
        manifests=manifests,
        toolchain=toolchain if manifests or toolchain.file else None,
        runs_programs=bool(_RUNS_PROGRAMS.search(setup)),
        fingerprint=hashlib.sha256(described.encode()).hexdigest()[:16],
    )
    return Facts(file=label, source=source, hints=tuple(found))


def _routed(tree: Path, directory: Path) -> set[str]:
    names = set[str]()
    for level in (it for it in (directory, *directory.parents) if it.is_relative_to(tree)):
        with suppress(tomli.TOMLDecodeError, KeyError, TypeError):
            parsed = tomli.loads(text_of(level / "pyproject.toml"))
            names.update(map(canonicalize_name, parsed["tool"]["uv"]["sources"]))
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
    in_pyproject = re.search(r"ext-modules|hooks\.", text_of(directory / "pyproject.toml"))
    return bool(in_pyproject) or any(any(directory.glob(pattern)) for pattern in _BUILD_SCRIPTS)


def cargo_manifests(
    directory: Path, files: Sequence[str], requires: Sequence[str]
) -> tuple[str, ...]:
    """Returns the manifests that the build names, or else the topmost."""
    text = text_of(directory / "pyproject.toml") + text_of(directory / "setup.py")
    if not any(map(_BUILDS_RUST.match, requires)) and not re.search(r"""["']cargo["' ]""", text):
        return ()
    named = map(
        posixpath.normpath, re.findall(r"""(?:path|,)\s*=?\s*["']([^"'\n]*Cargo\.toml)""", text)
    )
    found = {it for it in named if not it.startswith("/") and (directory / it).is_file()}
    present = [it for it in files if posixpath.basename(it) == CARGO_MANIFEST]
    top = min((it.count("/") for it in present), default=0)
    return tuple(sorted(found or (it for it in present if it.count("/") == top)))


def rust_hint(tree: Path, directory: Path, manifests: Sequence[str]) -> Hint:
    """A workspace above a crate may say its `rust-version`."""
    above = {it / CARGO_MANIFEST for name in manifests for it in (directory / name).parents}
    files = [directory / "pyproject.toml", *(it for it in above if it.is_relative_to(tree))]
    versions = [version for file in files for version in _RUST_VERSION.findall(text_of(file))]
    oldest = max(sorted(versions), key=numbers, default="")
    return Hint(kind="program", name="cargo", evidence=f"it builds {manifests[0]}", oldest=oldest)


def toolchain_candidates(tree: Path, directory: Path) -> list[Path]:
    """Returns the files that rustup tries, from the directory where backends run cargo."""
    levels = [level for level in (directory, *directory.parents) if level.is_relative_to(tree)]
    return [level / name for level in levels for name in TOOLCHAIN_FILES]


def rust_toolchain(tree: Path, directory: Path) -> Toolchain:
    for file in toolchain_candidates(tree, directory):
        if file.is_file():
            # What a link finds outside the source must not reach the generated files.
            is_inside = file.resolve().is_relative_to(tree.resolve())
            channel = _channel(file) if is_inside else None
            name = os.path.relpath(file, directory)
            return Toolchain(file=name, channel=channel or "", is_valid=channel is not None)
    return Toolchain()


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
