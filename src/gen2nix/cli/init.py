"""`gen2nix init`."""

import json
import os
import posixpath
import re
from argparse import Namespace
from pathlib import Path
from typing import Any

import tomlkit

from gen2nix.cli import FINE
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.settings import Environment
from gen2nix.output import flake
from gen2nix.project import settings, starting
from gen2nix.project.checkouts import Checkouts
from gen2nix.project.uv_project import Project
from gen2nix.tools import console, git, nix
from gen2nix.tools.textfiles import edit_toml, read_text, read_toml, write_whole

_ADVICE = """\
flake.nix exists, and was left alone. Add this to its outputs, for each system:

  let
    python = (import ./nix/generated).load {{ inherit {argument}; }};
  in
  {{
    packages.default = python.environments.{name};
    devShells.default = python.shells.{name};
    apps.default = python.apps.{name};
    checks = python.checks.{name};
  }}
"""

_ENVRC = "watch_file pyproject.toml uv.lock nix/generated/*/*/plan.nix\nuse flake\n"


def run(arguments: Namespace) -> int:
    root = Path(arguments.project)
    pyproject, flake_nix = root / "pyproject.toml", root / "flake.nix"
    made: list[Path] = []
    if root.is_dir() and not os.path.lexists(pyproject):
        before = set(root.iterdir())
        starting.start(root)
        for entry in set(root.iterdir()) - before - {root / ".git"}:
            made += entry.rglob("*") if entry.is_dir() else [entry]
    settings.load(root)
    written = []
    is_new = "gen2nix" not in read_toml(pyproject).get("tool", {})
    if is_new:
        Project(root).check()
    else:
        _check_agrees(root, arguments)
    packages = starting.setuptools_settings(root, even_if_virtual=True)
    if is_new or packages:
        system = arguments.system or ("nixpkgs" if _has_nixpkgs(root) else "pinned")
        with edit_toml(pyproject) as document:
            if packages:
                _name_packages(document, packages)
            if is_new:
                _add_settings(document, system, arguments.env)
        written.append("pyproject.toml")
    name, chosen = settings.first(settings.load(root), arguments.env)

    advice = None
    if (
        not _is_vacant(flake_nix)
        and flake_nix.exists()
        and "nix/generated" not in read_text(flake_nix)
    ):
        argument = "pkgs" if chosen.system == "nixpkgs" else "system"
        advice = _ADVICE.format(argument=argument, name=name)
    files = {"flake.nix": flake.text(root, chosen.system)} | (
        {".envrc": _ENVRC} if arguments.envrc else {}
    )
    for file, text in files.items():
        if _is_vacant(root / file):
            write_whole(root / file, text.encode())
            written.append(file)
            made.append(root / file)
    checkouts = Checkouts(root)
    checkouts.mark(it for it in made if it == flake_nix or not git.is_ignored(root, str(it)))
    marked = sorted(posixpath.basename(path) for path in checkouts.marked)

    if arguments.json:
        console.print_json({"written": written, "marked": marked, "advice": advice})
        return FINE
    print(f"Wrote to {' and '.join(written)}." if written else "Nothing to add.")
    if packages:
        print("[tool.setuptools] now names the project's code, lest nix/ be taken for a package.")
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
        table, keys = table.setdefault("find", tomlkit.table()), keys["packages"]["find"]
    table.update(keys)


def _has_nixpkgs(root: Path) -> bool:
    if not (root / "flake.nix").is_file() or flake.names_stand_in(root):
        return False
    try:
        lock = json.loads((root / "flake.lock").read_bytes())
        return "nixpkgs" in lock["nodes"][lock["root"]].get("inputs", {})
    except (OSError, ValueError, KeyError):
        code = re.sub(r"(?m)(^|\s)#.*", "", read_text(root / "flake.nix"))
        return re.search(r"\bnixpkgs\s*(\.url|=|,|\})", code) is not None


def _add_settings(document: tomlkit.TOMLDocument, system: str, environment: str | None) -> None:
    table = tomlkit.table()
    table["system"] = system
    if nix.HOST_PLATFORM not in Environment().platforms:
        table["platforms"] = [nix.HOST_PLATFORM]
    if environment:
        table["envs"] = {environment: {"project": "."}}
    document.setdefault("tool", tomlkit.table(is_super_table=True))["gen2nix"] = table
