"""Finds the user's nixpkgs, and checks that it has the environment's Python."""

import json
import os
from pathlib import Path

from gen2nix import console, knowledge
from gen2nix.errors import Gen2nixError
from gen2nix.model.target import Target
from gen2nix.output import flake
from gen2nix.programs import nix
from gen2nix.resolve.context import Context

# Only that one input is fetched, and the flake itself need not be in git yet.
_LOCKED_INPUT = """
  lock: let
    follow = input: if builtins.isString input then input else
      builtins.foldl' (node: name: follow lock.nodes.${node}.inputs.${name}) lock.root input;
  in (builtins.fetchTree lock.nodes.${follow lock.nodes.${lock.root}.inputs.nixpkgs}.locked).outPath
"""

# An attribute that nixpkgs has removed is either absent or throws.
_PYTHONS = """
  a: let
    pkgs = import (/. + a.nixpkgs) { inherit (a) system; config = { }; };
    name = builtins.replaceStrings [ "." "t" ] [ "" "FreeThreading" ];
    has = series: pkgs."python${name series}" or null != null;
  in builtins.filter (series: (builtins.tryEval (has series)).value) a.pythons
"""


def path(root: Path) -> str:
    """Returns GEN2NIX_NIXPKGS, or else the path of the flake's locked `nixpkgs` input."""
    if given := os.environ.get("GEN2NIX_NIXPKGS"):
        return os.path.abspath(given)
    if flake.names_stand_in(root):
        raise Gen2nixError(
            "the nixpkgs system needs your nixpkgs, and flake.nix has only a stand-in. Give that "
            "input the real address, pass it to `flakeOutputs`, and run `nix flake lock`."
        )
    try:
        lock = json.loads((root / "flake.lock").read_bytes())
        lock["nodes"][lock["root"]]["inputs"]["nixpkgs"]
    except (OSError, ValueError, KeyError):
        raise Gen2nixError(
            "the nixpkgs system needs your nixpkgs, and flake.lock has no input of that name. "
            "Run `nix flake lock`, or set GEN2NIX_NIXPKGS to a checkout."
        ) from None
    return str(nix.evaluate(_LOCKED_INPUT, lock, "fetch the flake's nixpkgs"))


def check_python(context: Context, target: Target) -> None:
    """Warns if the environment is new to a Python that the user's nixpkgs lacks.

    It is no error, since the flake may pass a `python` of its own. An environment that keeps its
    Python is not checked, so that such a flake is warned once and `update` fetches no nixpkgs.
    """
    earlier = context.generated.record(context.stored_name(context.name), target.platform)
    is_new = earlier is None or (earlier.system, earlier.python) != ("nixpkgs", target.python)
    if context.settings.system != "nixpkgs" or not is_new or not context.store.may_fetch:
        return
    arguments: dict[str, object] = {"system": target.platform}
    arguments["pythons"] = knowledge.system().pythons + knowledge.system().free_threaded
    try:
        arguments["nixpkgs"] = path(context.root)
        pythons = nix.evaluate(_PYTHONS, arguments, "list the Pythons of nixpkgs")
    except Gen2nixError:
        return  # A plan of wheels needs no nixpkgs, and whatever does need it reports this.
    if target.flavour not in pythons:
        console.warn(
            f"{context.name} is for Python {target.flavour}, which your nixpkgs lacks; it has "
            f"{', '.join(pythons) or 'none that gen2nix knows'}. Change the `python` setting, take "
            "a nixpkgs that has it, or pass `python` to `load`."
        )
