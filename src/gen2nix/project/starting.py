"""Prepares a directory for gen2nix: starts a uv project, and keeps setuptools out of nix/."""

import ast
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from gen2nix.inspect import source
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.text import some
from gen2nix.project.uv_project import HOW_TO_MOVE, other_manifest, project_above
from gen2nix.tools import console, uv
from gen2nix.tools.textfiles import text_of

_INDEX_OPTION = re.compile(
    rb"(?m)^[\s\x80-\xff]*(-[if]\b|--(?:extra-)?index-url|--find-links|--no-index)"
)

_NIX_PATTERNS = ("nix", "nix.*", "result", "result.*")


def start(root: Path) -> None:
    if manifest := other_manifest(root):
        raise Gen2nixError(
            f"{root} has a {manifest} and no pyproject.toml, and uv locks only a [project] table, "
            f"which `uv init --bare` starts. {HOW_TO_MOVE}"
        )
    if above := project_above(root):
        raise Gen2nixError(
            f"{root} has no pyproject.toml, and lies in the project at {above}. Run this there, "
            "or run `uv init --no-workspace` here first."
        )
    requirements = root / "requirements.txt"
    if requirements.is_file():
        _refuse_index_options(requirements)
    has_files = any(not path.name.startswith(".") for path in root.iterdir())
    uv.start_project(root, is_bare=has_files)
    console.say("Started a project with `uv init`")
    if not requirements.is_file():
        return
    try:
        uv.add_requirements(root, requirements)
    except BaseException:
        (root / "pyproject.toml").unlink()  # The next attempt is to start from the same place.
        raise
    console.say("Added the lines of requirements.txt with `uv add`")


def _refuse_index_options(requirements: Path) -> None:
    """`uv add` drops such options, and a private package's name would go to the public index."""
    text = requirements.read_bytes().replace(b"\0", b"")  # PowerShell writes it as UTF-16.
    options = sorted({option.decode() for option in _INDEX_OPTION.findall(text)})
    if options:
        raise Gen2nixError(
            f"uv does not carry over {some(options)} of requirements.txt. Run `uv init --bare`, "
            "name that index in a [[tool.uv.index]] table of pyproject.toml, run "
            "`uv add -r requirements.txt`, and then this again."
        )


def setuptools_settings(directory: Path, *, even_if_virtual: bool = False) -> dict[str, Any] | None:
    """Returns the keys of [tool.setuptools] that keep nix/ and result out of the wheel, if needed.

    Where a project names no packages, setuptools takes each directory beside pyproject.toml for
    one. It then refuses to build, or builds nix/ in place of the project's one module.

    uv does not install a virtual project, but `uv build` gives it to setuptools all the same.
    """
    pyproject = source.pyproject_of(directory, directory.name)
    tools = pyproject.get("tool", {})
    backend = pyproject.get("build-system", {}).get("build-backend", "setuptools")
    is_package = tools.get("uv", {}).get("package", "build-system" in pyproject)
    may_be_built = is_package or (even_if_virtual and "package" not in tools.get("uv", {}))
    if not backend.startswith("setuptools") or not may_be_built:
        return None

    settings = tools.get("setuptools", {})
    packages = settings.get("packages")
    if isinstance(packages, dict) and isinstance(packages.get("find"), dict):
        return _exclude_nix(packages["find"])

    keys_that_stop_discovery = {"packages", "py_modules", "package_dir"}
    # With a [project] table, setuptools looks for packages even if extensions are named.
    if "project" not in pyproject:
        keys_that_stop_discovery.add("ext_modules")
    keys = {key.replace("-", "_") for key in (*settings, *_keys_outside_pyproject(directory))}
    if keys & keys_that_stop_discovery or (directory / "src").is_dir():
        return None
    return _name_discovered_packages(directory, is_package)


def _exclude_nix(find: dict[str, Any]) -> dict[str, Any] | None:
    """Extends the project's `packages.find`, if that would take nix/ for a namespace package."""
    takes_any = "." in find.get("where", ["."]) and "*" in find.get("include", ["*"])
    excluded = find.get("exclude", [])
    if takes_any and find.get("namespaces", True) and not {"nix", "nix*"} & set(excluded):
        return {"packages": {"find": {"exclude": [*excluded, *_NIX_PATTERNS]}}}
    return None


def _name_discovered_packages(directory: Path, is_package: bool) -> dict[str, Any] | None:
    """Returns settings that name what setuptools finds in a flat layout without nix/."""
    # This import takes 0.3 s, and few projects get this far.
    from setuptools.discovery import FlatLayoutModuleFinder, FlatLayoutPackageFinder

    excluded = [*FlatLayoutPackageFinder.DEFAULT_EXCLUDE, *_NIX_PATTERNS]
    discovered = FlatLayoutPackageFinder.find(directory, excluded)
    packages = {name.partition(".")[0] for name in discovered}
    modules = FlatLayoutModuleFinder.find(directory)
    count = len(packages or modules)
    if count == 0 or (count > 1 and not is_package):  # There is no working build to keep.
        return None
    if not packages:
        return {"py-modules": sorted(modules)}
    patterns = []
    for name in sorted(packages):
        patterns += [name, f"{name}.*"]
    return {"packages": {"find": {"include": patterns}}}


def _keys_outside_pyproject(directory: Path) -> set[str]:
    """Returns the options of setup.cfg, and the keywords and dictionary keys of setup.py."""
    keys = set(re.findall(r"(?m)^([\w-]+)\s*[=:]", text_of(directory / "setup.cfg")))
    with suppress(SyntaxError, ValueError):  # The backend names that fault.
        for node in ast.walk(ast.parse(text_of(directory / "setup.py"))):
            if isinstance(node, ast.keyword) and node.arg:
                keys.add(node.arg)
            elif isinstance(node, ast.Dict):
                keys |= {str(key.value) for key in node.keys if isinstance(key, ast.Constant)}
    return keys
