"""Finds the user's nixpkgs, and checks that it has the environment's Python."""

import json
import os
from pathlib import Path

from gen2nix.data import knowledge
from gen2nix.gather.context import Context
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.target import Target
from gen2nix.output import flake
from gen2nix.tools import console, nix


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
    with nix.query("lockedNixpkgs") as function:
        return str(nix.evaluate(function, lock, "fetch the flake's nixpkgs"))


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
        with nix.query("pythonsOfNixpkgs") as function:
            pythons = nix.evaluate(function, arguments, "list the Pythons of nixpkgs")
    except Gen2nixError:
        return  # A plan of wheels needs no nixpkgs, and whatever does need it reports this.
    if target.flavour not in pythons:
        console.warn(
            f"{context.name} is for Python {target.flavour}, which your nixpkgs lacks; it has "
            f"{', '.join(pythons) or 'none that gen2nix knows'}. Change the `python` setting, take "
            "a nixpkgs that has it, or pass `python` to `load`."
        )
