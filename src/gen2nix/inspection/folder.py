"""Which parts of a local project can affect its wheel, so that other edits rebuild nothing."""

import os
import re
import tomllib
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from gen2nix.inspection import source
from gen2nix.model import Stored

_ALWAYS = ("pyproject.toml", "setup.*", "MANIFEST.in", "src", "LICEN[CS]E*", "COPYING*", "NOTICE*")
_NO_PACKAGES = {"tests", "test", "docs", "examples", "benchmarks"}
_BUILD_TOOLS = ("flit", "hatch", "pdm", "poetry", "setuptools", "setuptools_scm")
_OURS = ("flake.lock", "flake.nix", "nix/generated", "uv.lock", ".envrc", ".github", ".gitignore")


class Folder(Stored):
    path: str  # from the root of the flake's project
    include: tuple[str, ...] | None = None  # top-level entries; None for all
    exclude: tuple[str, ...] = ()
    scripts: tuple[str, ...] = ()
    static: bool = False  # its metadata can be built without its code


def describe(
    root: Path, folder: Path, name: str, others: Sequence[Path], more: list[str]
) -> Folder:
    """Call after source.inspect_folder, which reports a damaged pyproject.toml."""
    pyproject = tomllib.loads(source.text_of(folder / "pyproject.toml"))
    project = pyproject.get("project", {})
    nested = {
        os.path.relpath(o, folder) for o in others if o != folder and o.is_relative_to(folder)
    }
    scripted = source.has_build_script(folder) or "backend-path" in pyproject.get(
        "build-system", {}
    )
    tools = pyproject.get("tool", {})
    if scripted:  # it may read anything
        include, exclude = None, nested | set(_OURS)
        exclude |= {"docs"} if "docs" not in source.text_of(folder / "setup.py") else set()
    else:
        settings = [project.get(key) for key in ("readme", "license", "license-files")]
        settings += [_build_part(tools.get(tool, {})) for tool in _BUILD_TOOLS]
        settings += [tools.get("uv", {}).get("build-backend"), more]
        settings += [source.text_of(folder / file) for file in ("setup.cfg", "MANIFEST.in")]
        words = {
            w.removeprefix("./").split("/")[0] for w in re.findall(r"[\w.*/-]+", str(settings))
        }
        module = name.replace("-", "_")
        patterns = [*_ALWAYS, *more, *(word for word in words if word.strip("*."))]
        modules = {module, *(word.split(".")[0] for word in words)}
        flat = "setuptools" in str(pyproject.get("build-system", "setuptools"))
        flat = flat and not (folder / "src").is_dir()
        include = tuple(
            entry.name
            for entry in sorted(folder.iterdir())
            if not source.is_litter(entry.name)
            and entry.name not in _OURS
            and (
                any(fnmatchcase(entry.name, pattern) for pattern in patterns)
                or entry.name.removesuffix(".py").lower() in modules
                or ((entry / "__init__.py").is_file() and entry.name not in _NO_PACKAGES)
                or (flat and _may_be_discovered(entry))
            )
        )
        exclude = {path for path in nested | {"nix/generated"} if path.split("/")[0] in include}
    return Folder(
        path=os.path.relpath(folder, root),
        include=include,
        exclude=tuple(sorted(exclude - set(more))),
        scripts=tuple(sorted({*project.get("scripts", {}), *project.get("gui-scripts", {})})),
        static=not scripted and bool(project) and not project.get("dynamic"),
    )


def _build_part(table: dict[str, object]) -> object:
    """Without the tool's tasks and environments, which mention tests and docs."""
    skipped = {"envs", "scripts", "dev-dependencies", "group", "dependencies"}
    return {key: value for key, value in table.items() if key not in skipped}


def _may_be_discovered(entry: Path) -> bool:
    """setuptools takes top-level modules, and folders without __init__.py too."""
    if entry.name in {*_NO_PACKAGES, "nix", "scripts", "result", "build", "dist", "venv"}:
        return False
    return entry.suffix == ".py" or (entry.name.isidentifier() and any(entry.glob("**/*.py")))
