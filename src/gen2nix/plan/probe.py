"""Builds and evaluations that `update` and `why` need the result of."""

import json
import os
from pathlib import Path
from typing import Any

from gen2nix.errors import Gen2nixError
from gen2nix.lock.target import Target
from gen2nix.programs import nix
from gen2nix.settings import Environment

_ENVIRONMENT = """
  ((import (/. + a.folder)).load {
    inherit (a) system;
    nixpkgs = if a.nixpkgs == null then null else /. + a.nixpkgs;
  }).environments.${a.name}
"""

# Only that one input is fetched, and the flake itself need not be in git yet.
_LOCKED_INPUT = """
  lock: let
    follow = input: if builtins.isString input then input else
      builtins.foldl' (node: name: follow lock.nodes.${node}.inputs.${name}) lock.root input;
  in (builtins.fetchTree lock.nodes.${follow lock.nodes.${lock.root}.inputs.nixpkgs}.locked).outPath
"""


def users_nixpkgs(root: Path) -> str:
    """GEN2NIX_NIXPKGS, or else the flake's locked `nixpkgs` input."""
    if given := os.environ.get("GEN2NIX_NIXPKGS"):
        return os.path.abspath(given)
    try:
        lock = json.loads((root / "flake.lock").read_bytes())
        lock["nodes"][lock["root"]]["inputs"]["nixpkgs"]
    except (OSError, ValueError, KeyError):
        raise Gen2nixError(
            "the nixpkgs system needs your nixpkgs, and flake.lock has no input of that name. "
            "Run `nix flake lock`, or set GEN2NIX_NIXPKGS to a checkout."
        ) from None
    return str(nix.evaluate(_LOCKED_INPUT, lock, "fetch the flake's nixpkgs"))


def _arguments(folder: Path, name: str, settings: Environment, platform: str) -> dict[str, Any]:
    nixpkgs = users_nixpkgs(folder.parent.parent) if settings.system == "nixpkgs" else None
    return {"folder": str(folder), "name": name, "system": platform, "nixpkgs": nixpkgs}


def ask(folder: Path, name: str, settings: Environment, target: Target, id: str) -> tuple[str, ...]:
    """What a source's build backend requires beyond pyproject.toml. It runs in the sandbox."""
    arguments = _arguments(folder, name, settings, target.platform) | {"id": id}
    expression = f"a: {_ENVIRONMENT}.packageSet.${{a.id}}.requirements"
    answer = nix.build(expression, arguments, f"ask {id} for its build requirements")
    return tuple(json.loads(answer.read_bytes()))


def decisions(folder: Path, name: str, settings: Environment, platform: str) -> dict[str, Any]:
    """Who supplies each CUDA wheel's libraries on the user's own nixpkgs."""
    root = folder.parent.parent
    if not os.environ.get("GEN2NIX_NIXPKGS"):  # the flake's own output knows of its overlays too
        own = nix.run("eval", "--json", "--no-write-lock-file", f".#{name}.decisions", cwd=root)
        if own.returncode == 0:
            return dict(json.loads(own.stdout))
    arguments = _arguments(folder, name, settings, platform)
    return dict(nix.evaluate(f"a: {_ENVIRONMENT}.decisions", arguments, f"evaluate {name}"))


def output_path(folder: Path, name: str, settings: Environment, platform: str) -> Path:
    arguments = _arguments(folder, name, settings, platform)
    return Path(nix.evaluate(f"a: {_ENVIRONMENT}.outPath", arguments, f"evaluate {name}"))
