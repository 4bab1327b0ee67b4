"""`gen2nix init`."""

import json
import re
from argparse import Namespace
from pathlib import Path

import tomlkit

from gen2nix import console, settings
from gen2nix.cli import FINE
from gen2nix.programs import git
from gen2nix.textfiles import edit_toml, read_text, read_toml

_FLAKES = {
    "pinned": """\
{
  # packages, devShells and apps. `gen2nix update` writes nix/generated.
  outputs = { self }: (import ./nix/generated).flakeOutputs { };
}
""",
    "nixpkgs": """\
{
  inputs.nixpkgs.url = "github:nixos/nixpkgs/nixos-unstable";

  # packages, devShells and apps. `gen2nix update` writes nix/generated.
  outputs = { self, nixpkgs }: (import ./nix/generated).flakeOutputs { inherit nixpkgs; };
}
""",
}

_ADVICE = """\
flake.nix exists, and was left alone. Add this to its outputs, for each system:

  let
    python = (import ./nix/generated).load {{ inherit {argument}; }};
  in
  {{
    packages.default = python.environments.{name};
    devShells.default = python.shells.{name};
  }}
"""

_ENVRC = "watch_file pyproject.toml uv.lock nix/generated/*/*/plan.nix\nuse flake\n"


def run(arguments: Namespace) -> int:
    root = Path(arguments.project)
    pyproject, flake = root / "pyproject.toml", root / "flake.nix"
    settings.load(root)
    written = []
    if "gen2nix" not in read_toml(pyproject).get("tool", {}):
        system = arguments.system or ("nixpkgs" if _has_nixpkgs(root) else "pinned")
        with edit_toml(pyproject) as document:
            _add_settings(document, system, arguments.env)
        written.append("pyproject.toml")
    name, chosen = settings.first(settings.load(root), arguments.env)

    advice = None
    if flake.exists() and "nix/generated" not in read_text(flake):
        argument = "pkgs" if chosen.system == "nixpkgs" else "system"
        advice = _ADVICE.format(argument=argument, name=name)
    files = {"flake.nix": _FLAKES[chosen.system]} | ({".envrc": _ENVRC} if arguments.envrc else {})
    for file, text in files.items():
        if not (root / file).exists() and not (root / file).is_symlink():
            (root / file).write_text(text, encoding="utf-8")
            written.append(file)
    marked = git.intend_to_add(root, ["pyproject.toml", *files])

    if arguments.json:
        console.print_json({"written": written, "marked": marked, "advice": advice})
        return FINE
    print(f"Wrote to {' and '.join(written)}." if written else "Nothing to add.")
    if advice:
        print(advice)
    if marked:
        print(
            f"Marked {', '.join(marked)} as intended for adding (git add -N): "
            "a flake sees only what git knows."
        )
    if not (root / ".envrc").exists():
        print("For direnv, `gen2nix init --envrc` writes an .envrc.")
    print("Next: `gen2nix update`, then `nix build` or `nix develop`.")
    return FINE


def _has_nixpkgs(root: Path) -> bool:
    if not (root / "flake.nix").is_file():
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
    if environment:
        table["envs"] = {environment: {"project": "."}}
    document.setdefault("tool", tomlkit.table(is_super_table=True))["gen2nix"] = table
