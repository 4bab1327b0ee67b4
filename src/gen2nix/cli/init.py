"""`gen2nix init`."""

import os
import posixpath
from argparse import Namespace
from pathlib import Path
from typing import Any

import tomlkit

from gen2nix.cli import FINE
from gen2nix.model.constants import GENERATED, MAC
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.settings import Environment
from gen2nix.output import flake
from gen2nix.project import settings, starting
from gen2nix.project.checkouts import Checkouts
from gen2nix.project.uv_project import Project
from gen2nix.tools import console, git, nix
from gen2nix.tools.textfiles import edit_toml, read_text, read_toml, write_whole

_ENVRC = "watch_file pyproject.toml uv.lock nix/generated/*/*/plan.nix\nuse flake\n"


def run(arguments: Namespace) -> int:
    root = Path(arguments.project)
    if arguments.env:
        settings.check_name(arguments.env)
    pyproject = root / "pyproject.toml"
    made = _start_project(root) if root.is_dir() and not os.path.lexists(pyproject) else []
    settings.load(root)
    written = []
    is_new = "gen2nix" not in read_toml(pyproject).get("tool", {})
    if is_new:
        Project(root).check()
    else:
        _check_agrees(root, arguments)
    packages = starting.setuptools_settings(root, even_if_virtual=True)
    if is_new or packages:
        with edit_toml(pyproject) as document:
            if packages:
                _name_packages(document, packages)
            if is_new:
                system = arguments.system or ("nixpkgs" if flake.has_nixpkgs(root) else "pinned")
                _add_settings(document, system, arguments.env)
        written.append("pyproject.toml")
    _, chosen = settings.first(settings.load(root), arguments.env)

    advice = _advice(root / "flake.nix", chosen)
    files = {"flake.nix": flake.text(chosen.system)}
    if arguments.envrc:
        files[".envrc"] = _ENVRC
    for file, text in files.items():
        if _is_vacant(root / file):
            write_whole(root / file, text.encode())
            written.append(file)
            made.append(root / file)
    checkouts = Checkouts(root)
    checkouts.mark(
        path for path in made if path.name == "flake.nix" or not git.is_ignored(root, str(path))
    )
    marked = sorted(map(posixpath.basename, checkouts.marked))

    if arguments.json:
        console.print_json({"written": written, "marked": marked, "advice": advice})
        return FINE
    print(f"Wrote to {' and '.join(written)}." if written else "Nothing to add.")
    if packages:
        print(
            "[tool.setuptools] now names the project's packages, so that nix/ is not taken for one."
        )
    if advice:
        print(advice)
    if marked:
        print(
            f"Marked {', '.join(marked)} as intended for adding (git add -N): "
            "a flake sees only what git knows."
        )
    if checkouts.untracked([pyproject]):
        print("A flake sees only what git tracks, so `git add` your own files.")
    if not (root / ".envrc").exists():
        print("For direnv, `gen2nix init --envrc` writes an .envrc.")
    print("Next: `gen2nix sync` and `nix develop`, or `gen2nix update` and `nix build`.")
    return FINE


def _start_project(root: Path) -> list[Path]:
    """Returns the files that uv has made."""
    before = set(root.iterdir())
    starting.start(root)
    made: list[Path] = []
    for entry in set(root.iterdir()) - before - {root / ".git"}:
        made += entry.rglob("*") if entry.is_dir() else [entry]
    return made


def _advice(flake_nix: Path, chosen: Environment) -> str | None:
    """Says how to use the generated files in a flake of the user's that does not name them yet."""
    if _is_vacant(flake_nix) or not flake_nix.exists() or GENERATED in read_text(flake_nix):
        return None
    return f"flake.nix exists, and was left alone. {flake.advice(flake_nix.parent, chosen.system)}"


def _check_agrees(root: Path, arguments: Namespace) -> None:
    """`init` changes no setting that is there, so a flag that asks for another is refused."""
    _, chosen = settings.first(settings.load(root), arguments.env)
    if arguments.system not in (None, chosen.system):
        raise Gen2nixError(
            f"--system {arguments.system} differs from the settings, which have {chosen.system}. "
            "Change `system` in [tool.gen2nix] of pyproject.toml."
        )


def _is_vacant(path: Path) -> bool:
    """Counts an empty file as absent, since a full disk leaves one after a failed attempt."""
    return not path.is_symlink() and (not path.exists() or path.stat().st_size == 0)


def _name_packages(document: tomlkit.TOMLDocument, keys: dict[str, Any]) -> None:
    table: Any = document
    for name in ("tool", "setuptools"):
        holds_only_tables = name == "tool" or "packages" in keys
        table = table.setdefault(name, tomlkit.table(is_super_table=holds_only_tables))
    if "packages" in keys:
        table = table.setdefault("packages", tomlkit.table(is_super_table=True))
        table = table.setdefault("find", tomlkit.table())
        keys = keys["packages"]["find"]
    table.update(keys)


def _add_settings(document: tomlkit.TOMLDocument, system: str, environment: str | None) -> None:
    table = tomlkit.table()
    table["system"] = system
    if nix.HOST_PLATFORM == MAC:  # What is written on a Mac mostly runs on a Linux server.
        table["platforms"] = [MAC, *Environment().platforms]
    elif nix.HOST_PLATFORM == "aarch64-linux":
        table["platforms"] = [nix.HOST_PLATFORM]
    if environment:
        table["envs"] = {environment: {"project": "."}}
    # tomlkit puts the table after the other tools', and the next table right below it.
    if "tool" in document and document.body[-1][0] != tomlkit.key("tool"):
        table.add(tomlkit.nl())
    document.setdefault("tool", tomlkit.table(is_super_table=True))["gen2nix"] = table
