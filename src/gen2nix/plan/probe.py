"""Builds and evaluations that `update` and `why` need the result of."""

import json
import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gen2nix.errors import Gen2nixError
from gen2nix.generated import FOLDER
from gen2nix.generated.library import LIBRARY
from gen2nix.plan.builds import checked_answer
from gen2nix.programs import nix
from gen2nix.settings import Environment

_ENVIRONMENT = """
  ((import (/. + a.folder)).load {
    inherit (a) system;
    nixpkgs = if a.nixpkgs == null then null else /. + a.nixpkgs;
  }).environments.${a.name}
"""

_STAGED = """
  (((import (/. + a.library)) {
    root = /. + a.root;
    generated = /. + a.folder;
    plans.${a.name}.${a.system} = /. + "${a.folder}/${a.name}/${a.system}";
  }).load {
    inherit (a) system;
    nixpkgs = if a.nixpkgs == null then null else /. + a.nixpkgs;
  }).environments.${a.name}.packageSet.${a.id}.${a.attribute}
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


@dataclass(frozen=True)
class Staged:
    """A plan that is not written yet."""

    root: Path
    name: str
    platform: str
    settings: Environment
    contents: Mapping[str, bytes]

    def build(self, id: str, attribute: str, doing: str) -> Path:
        with tempfile.TemporaryDirectory() as scratch:
            for name, data in self.contents.items():
                Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
                Path(scratch, name).write_bytes(data)
            arguments = _arguments(self.root / FOLDER, self.name, self.settings, self.platform)
            arguments |= {"library": str(LIBRARY), "root": str(self.root), "folder": scratch}
            return nix.build(f"a: {_STAGED}", arguments | {"id": id, "attribute": attribute}, doing)


def requirements(staged: Staged, id: str) -> tuple[str, ...]:
    """What a source's build backend requires beyond pyproject.toml. It runs in the sandbox."""
    answer = staged.build(id, "requirements", f"ask {id} for its build requirements")
    return checked_answer(id, json.loads(answer.read_bytes()))


def trial_tools(staged: Staged, id: str) -> dict[str, Any]:
    """The Python and the variables that a local package is built with."""
    tools = staged.build(id, "trialTools", f"build the tools that {id} is built with")
    return dict(json.loads((tools / "tools.json").read_bytes()))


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
    expression = f"a: {_ENVIRONMENT}.outPath"
    # Without git, a plain evaluation would copy the project's whole folder into the store.
    return Path(nix.evaluate(expression, arguments, f"evaluate {name}", "--read-only"))
