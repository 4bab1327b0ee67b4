"""Runs the builds and evaluations that `update` and `why` need the result of."""

import json
import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from gen2nix import console, knowledge
from gen2nix.constants import FOLDER, SOURCES
from gen2nix.decide.plan import decide
from gen2nix.errors import BuildFailedError, Gen2nixError
from gen2nix.library import LIBRARY
from gen2nix.model.record import Sources
from gen2nix.model.resolved import Resolved
from gen2nix.model.settings import Environment
from gen2nix.model.target import Target
from gen2nix.output import flake
from gen2nix.programs import nix
from gen2nix.render.folder import downloads_of, plan_files, sources_file
from gen2nix.resolve.context import Context
from gen2nix.store.store import Store
from gen2nix.textfiles import text_of

_LOADED = """
  ((import (/. + a.folder)).load {
    inherit (a) system;
    nixpkgs = if a.nixpkgs == null then null else /. + a.nixpkgs;
  })
"""
_ENVIRONMENT = _LOADED.rstrip() + ".environments.${a.name}"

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

# An attribute that nixpkgs has removed is either absent or throws.
_PYTHONS = """
  a: let
    pkgs = import (/. + a.nixpkgs) { inherit (a) system; config = { }; };
    name = builtins.replaceStrings [ "." "t" ] [ "" "FreeThreading" ];
    has = series: pkgs."python${name series}" or null != null;
  in builtins.filter (series: (builtins.tryEval (has series)).value) a.pythons
"""


def users_nixpkgs(root: Path) -> str:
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
        arguments["nixpkgs"] = users_nixpkgs(context.root)
        pythons = nix.evaluate(_PYTHONS, arguments, "list the Pythons of nixpkgs")
    except Gen2nixError:
        return  # A plan of wheels needs no nixpkgs, and whatever does need it reports this.
    if target.flavour not in pythons:
        console.warn(
            f"{context.name} is for Python {target.flavour}, which your nixpkgs lacks; it has "
            f"{', '.join(pythons) or 'none that gen2nix knows'}. Change the `python` setting, take "
            "a nixpkgs that has it, or pass `python` to `load`."
        )


def _arguments(folder: Path, name: str, settings: Environment, platform: str) -> dict[str, Any]:
    nixpkgs = users_nixpkgs(folder.parent.parent) if settings.system == "nixpkgs" else None
    return {"folder": str(folder), "name": name, "system": platform, "nixpkgs": nixpkgs}


def build(store: Store, resolved: Resolved, id: str, attribute: str, doing: str) -> Path:
    """Builds an attribute of a package, from a plan of what is known so far."""
    plan = decide(resolved)
    sources = sources_file(Sources(), downloads_of(plan), store.addresses)
    with tempfile.TemporaryDirectory() as scratch:
        for name, data in (plan_files(plan) | {SOURCES: sources}).items():
            Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
            Path(scratch, name).write_bytes(data)
        settings = resolved.packages.settings
        arguments = _arguments(store.root / FOLDER, resolved.name, settings, plan.nix.platform)
        arguments |= {"library": str(LIBRARY), "root": str(store.root), "folder": scratch}
        try:
            return nix.build(f"a: {_STAGED}", arguments | {"id": id, "attribute": attribute}, doing)
        except BuildFailedError as error:
            node = resolved.packages.nodes[id]
            # Nix puts the derivation's name before each line. Another's failure tells nothing.
            lines = re.findall(rf"(?m)^{re.escape(node.name)}(?:-\d\S*)?> (.*)", error.log)
            if not any(line.startswith("error: ") for line in lines):
                raise Gen2nixError(str(error)) from error
            raise BuildFailedError(str(error), "\n".join(lines)) from error


def decisions(folder: Path, name: str, settings: Environment, platform: str) -> dict[str, Any]:
    """Returns who supplies each CUDA wheel's libraries on the user's own nixpkgs."""
    root = folder.parent.parent
    if not os.environ.get("GEN2NIX_NIXPKGS"):  # The flake's own output knows of its overlays too.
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


def build_without_flake(root: Path, name: str, settings: Environment, *, shell: bool) -> Path:
    """Builds an environment, or its shell's profile, straight from the generated folder."""
    part = _LOADED.rstrip() + ".shells.${a.name}.profile" if shell else _ENVIRONMENT
    return _build_loaded(root, name, settings, part)


def _build_loaded(root: Path, name: str, settings: Environment, expression: str) -> Path:
    arguments = _arguments(root / FOLDER, name, settings, nix.HOST_PLATFORM)
    return nix.build_shown(f"a: {expression}", arguments, f"build {name}")


def build_part(root: Path, name: str, settings: Environment, part: str) -> Path:
    """Builds an attribute of an environment: if it can the flake's, with the overrides."""
    if (root / "flake.nix").is_file():
        with suppress(nix.NoOutputError):
            return nix.build_output(root, f"{name}.{part}", f"build {name}")
    if "overlay" in text_of(root / "flake.nix"):
        raise Gen2nixError(
            "the flake has an overlay, and does not give the environment that it applies to. Add "
            f"`packages.{name} = python.environments.{name};` to its outputs."
        )
    return _build_loaded(root, name, settings, f"{_ENVIRONMENT}.{part}")
