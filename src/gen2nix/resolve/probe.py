"""Runs the builds and evaluations that `update` and `why` need the result of."""

import json
import os
import re
import tempfile
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import Any

from gen2nix.constants import FOLDER, SOURCES
from gen2nix.decide.plan import decide
from gen2nix.errors import BuildFailedError, Gen2nixError
from gen2nix.library import LIBRARY
from gen2nix.local import visible
from gen2nix.local.checkouts import Checkouts
from gen2nix.model.artifacts import Folder
from gen2nix.model.record import Sources
from gen2nix.model.resolved import Resolved
from gen2nix.model.settings import Environment
from gen2nix.programs import nix
from gen2nix.render.folder import downloads_of, plan_files, sources_file
from gen2nix.resolve import nixpkgs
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


def _arguments(folder: Path, name: str, settings: Environment, platform: str) -> dict[str, Any]:
    path = nixpkgs.path(folder.parent.parent) if settings.system == "nixpkgs" else None
    return {"folder": str(folder), "name": name, "system": platform, "nixpkgs": path}


def build(store: Store, resolved: Resolved, id: str, attribute: str, doing: str) -> Path:
    """Builds an attribute of a package, from a plan of what is known so far."""
    plan = decide(resolved)
    sources = sources_file(Sources(), downloads_of(plan), store.addresses)
    with tempfile.TemporaryDirectory() as scratch, _root_for(store.root, resolved) as root:
        for name, data in (plan_files(plan) | {SOURCES: sources}).items():
            Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
            Path(scratch, name).write_bytes(data)
        settings = resolved.packages.settings
        arguments = _arguments(store.root / FOLDER, resolved.name, settings, plan.nix.platform)
        arguments |= {"library": str(LIBRARY), "root": str(root), "folder": scratch}
        try:
            return nix.build(f"a: {_STAGED}", arguments | {"id": id, "attribute": attribute}, doing)
        except BuildFailedError as error:
            node = resolved.packages.nodes[id]
            # Nix puts the derivation's name before each line. Another's failure tells nothing.
            lines = re.findall(rf"(?m)^{re.escape(node.name)}(?:-\d\S*)?> (.*)", error.log)
            if not any(line.startswith("error: ") for line in lines):
                raise Gen2nixError(str(error)) from error
            raise BuildFailedError(str(error), "\n".join(lines)) from error


def _root_for(root: Path, resolved: Resolved) -> AbstractContextManager[Path]:
    """Nix reads the checkout here only for a local package that another is built with."""
    required = (node for build in resolved.packages.builds.values() for node in build.requires)
    if not any(isinstance(node.artifact, Folder) for node in required):
        return nullcontext(root)
    return visible.to_nix(root, Checkouts(root).untracked(map(Path, resolved.needs_tracking)))


def decisions(folder: Path, name: str, settings: Environment, platform: str) -> dict[str, Any]:
    """Returns who supplies each CUDA wheel's libraries on the user's own nixpkgs."""
    root = folder.parent.parent
    if not os.environ.get("GEN2NIX_NIXPKGS"):  # The flake's own output knows of its overlays too.
        with visible.to_nix(root) as flake:
            own = nix.run(
                "eval", "--json", "--no-write-lock-file", f".#{name}.decisions", cwd=flake
            )
        if own.returncode == 0:
            return dict(json.loads(own.stdout))
    arguments = _arguments(folder, name, settings, platform)
    return dict(nix.evaluate(f"a: {_ENVIRONMENT}.decisions", arguments, f"evaluate {name}"))


def output_path(folder: Path, name: str, settings: Environment, platform: str) -> Path:
    expression = f"a: {_ENVIRONMENT}.outPath"
    with visible.to_nix(folder.parent.parent) as root:
        arguments = _arguments(root / FOLDER, name, settings, platform)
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
