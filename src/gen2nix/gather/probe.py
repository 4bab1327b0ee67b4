"""Runs the builds and evaluations whose results gen2nix needs, also on the user's nixpkgs."""

import json
import os
import re
import tempfile
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import Any

from gen2nix import data
from gen2nix.decide.plan import decide
from gen2nix.fetch.store import Store
from gen2nix.gather.context import Context
from gen2nix.model.artifacts import LocalDirectory
from gen2nix.model.constants import GENERATED, SOURCES
from gen2nix.model.errors import BuildFailedError, Gen2nixError
from gen2nix.model.packages import Target
from gen2nix.model.plan import Resolved
from gen2nix.model.record import Sources
from gen2nix.model.settings import Environment
from gen2nix.output import flake
from gen2nix.output.render import downloads_of, entry_point, plan_files, sources_file
from gen2nix.project import tree
from gen2nix.project.checkouts import Checkouts
from gen2nix.tools import console, library, nix
from gen2nix.tools.textfiles import text_of


def _request(root: Path, settings: Environment, platform: str, *attribute: str) -> dict[str, Any]:
    return {
        "directory": str(root / GENERATED),
        "system": platform,
        "nixpkgs": nixpkgs_path(root) if settings.system == "nixpkgs" else None,
        "attribute": attribute,
    }


def build_attribute(store: Store, resolved: Resolved, id: str, attribute: str, doing: str) -> Path:
    """Builds an attribute of a package, from a plan of what is known so far."""
    plan = decide(resolved)
    sources = sources_file(Sources(), downloads_of(plan), store.urls)
    with tempfile.TemporaryDirectory() as scratch, _root_for(store.root, resolved) as root:
        files = plan_files(plan) | {SOURCES: sources} | library.bundle()
        files["default.nix"] = entry_point(files, root=str(root))
        for name, content in files.items():
            Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
            Path(scratch, name).write_bytes(content)
        path = ("environments", resolved.name, "packageSet", id, attribute)
        request = _request(store.root, resolved.packages.settings, plan.nix.platform, *path)
        try:
            with nix.query("attribute") as function:
                return nix.build(function, request | {"directory": scratch}, doing)
        except BuildFailedError as error:
            node = resolved.packages.nodes[id]
            # Nix puts the derivation's name before each line. Another's failure tells nothing.
            lines = re.findall(rf"(?m)^{re.escape(node.name)}(?:-\d\S*)?> (.*)", error.log)
            if not any(line.startswith("error: ") for line in lines):
                raise Gen2nixError(str(error)) from error
            raise BuildFailedError(str(error), "\n".join(lines)) from error


def _root_for(root: Path, resolved: Resolved) -> AbstractContextManager[Path]:
    """Nix reads the checkout here only for a local package that another is built with."""
    required = (
        node
        for build_attribute in resolved.packages.builds.values()
        for node in build_attribute.requires
    )
    if not any(isinstance(node.artifact, LocalDirectory) for node in required):
        return nullcontext(root)
    return tree.visible_to_nix(root, Checkouts(root).untracked(map(Path, resolved.needs_tracking)))


def decisions(directory: Path, name: str, settings: Environment, platform: str) -> dict[str, Any]:
    """Returns who supplies each CUDA wheel's libraries on the user's own nixpkgs."""
    root = directory.parent.parent
    if not os.environ.get("GEN2NIX_NIXPKGS"):  # The flake's own output knows of its overlays too.
        with tree.visible_to_nix(root) as flake:
            own = nix.run(
                "eval", "--json", "--no-write-lock-file", f".#{name}.decisions", cwd=flake
            )
        if own.returncode == 0:
            return dict(json.loads(own.stdout))
    request = _request(root, settings, platform, "environments", name, "decisions")
    with nix.query("attribute") as function:
        return dict(nix.evaluate(function, request, f"evaluate {name}"))


def output_path(directory: Path, name: str, settings: Environment, platform: str) -> Path:
    with tree.visible_to_nix(directory.parent.parent) as root, nix.query("attribute") as function:
        request = _request(root, settings, platform, "environments", name, "outPath")
        # Without git, a plain evaluation would copy the project's whole directory into the store.
        return Path(nix.evaluate(function, request, f"evaluate {name}", "--read-only"))


def build_without_flake(root: Path, name: str, settings: Environment, *, shell: bool) -> Path:
    """Builds an environment, or its shell's profile, straight from the generated directory."""
    attribute = ("shells", name, "profile") if shell else ("environments", name)
    return _build_loaded(root, name, settings, *attribute)


def _build_loaded(root: Path, name: str, settings: Environment, *attribute: str) -> Path:
    request = _request(root, settings, nix.HOST_PLATFORM, *attribute)
    with nix.query("attribute") as function:
        return nix.build_shown(function, request, f"build {name}")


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
    return _build_loaded(root, name, settings, "environments", name, *part.split("."))


def nixpkgs_path(root: Path) -> str:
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


def check_nixpkgs_python(context: Context, target: Target) -> None:
    """Warns if the environment is new to a Python that the user's nixpkgs lacks.

    It is no error, since the flake may pass a `python` of its own. An environment that keeps its
    Python is not checked, so that such a flake is warned once and `update` fetches no nixpkgs.
    """
    earlier = context.generated.record(context.stored_name(context.name), target.platform)
    is_new = earlier is None or (earlier.system, earlier.python) != ("nixpkgs", target.python)
    if context.settings.system != "nixpkgs" or not is_new or not context.store.may_fetch:
        return
    arguments: dict[str, object] = {"system": target.platform}
    arguments["pythons"] = data.system().pythons + data.system().free_threaded
    try:
        arguments["nixpkgs"] = nixpkgs_path(context.root)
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
