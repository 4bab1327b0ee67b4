"""Finds the user's environments and shells among the outputs of their flake, and builds them."""

import os
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from gen2nix.gather import probe
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.settings import Environment
from gen2nix.output import flake, render
from gen2nix.output.directory import Generated
from gen2nix.project.tree import tree_of, visible_to_nix
from gen2nix.tools import library, nix

_OUTPUTS = {"shell": ["devShells"], "environment": ["packages", "legacyPackages"]}
_DERIVATION = "path: import (/. + path)"
_NOTHING_SET = "none"  # An origin has this in place of the packages that its overlay sets.


def _finder(
    wanted: Mapping[str, str],
    overlay: Sequence[str],
    attribute: Sequence[str],
    *,
    only_by_name: bool,
) -> str:
    """Returns a Nix function of a set of outputs. A pure evaluation could not import its file."""
    code = (library.nix_directory() / "find-output.nix").read_text(encoding="utf-8")
    request = {"wanted": wanted, "overlay": overlay, "attribute": attribute}
    return f"({code}) null {render.to_nix(request | {'onlyByName': only_by_name})}"


def _from_flakes(
    root: Path, kind: str, name: str, attribute: Sequence[str], overlay: Sequence[str] = ()
) -> Any:
    """Evaluates an attribute of the "shell" or "environment" that a flake gives.

    Of several, the one counts whose overlay is most like `overlay`. Returns None if there is none.
    """
    project = tree_of(root).relative(root)
    wanted = {"kind": kind, "environment": name, "project": "" if project == "." else project}
    best = None
    for directory, outputs in product(flake.directories(root), _OUTPUTS[kind]):
        # That set may be all of nixpkgs.
        function = _finder(wanted, overlay, attribute, only_by_name=outputs == "legacyPackages")
        found = nix.apply_to_output(directory, outputs, function, f"evaluate the {kind} {name}")
        if found and (best is None or found["rank"] > best["rank"]):
            best = found
        if best and (best["rank"] or not overlay):
            break
    return best and best["value"]


def evaluate_part(
    directory: Path, name: str, settings: Environment, platform: str, *part: str
) -> Any:
    """Evaluates an attribute of an environment: if it can the flake's, with the overrides."""
    root = directory.parent.parent
    if not os.environ.get("GEN2NIX_NIXPKGS") and platform == nix.HOST_PLATFORM:
        with visible_to_nix(root) as visible:
            if (value := _from_flakes(visible, "environment", name, part)) is not None:
                return value
    request = probe.attribute_request(root, settings, platform, "environments", name, *part)
    with nix.query("attribute") as function:
        return nix.evaluate(function, request, f"evaluate {name}")


def output_path(directory: Path, name: str, settings: Environment, platform: str) -> Path:
    # Without git, a flake or a plain evaluation would copy the whole directory into the store.
    if tree_of(directory.parent.parent).has_git:
        return Path(evaluate_part(directory, name, settings, platform, "outPath"))
    with visible_to_nix(directory.parent.parent) as root, nix.query("attribute") as function:
        request = probe.attribute_request(root, settings, platform, "environments", name, "outPath")
        return Path(nix.evaluate(function, request, f"evaluate {name}", "--read-only"))


def build_without_flake(root: Path, name: str, settings: Environment, *, shell: bool) -> Path:
    """Builds an environment, or its shell's profile, straight from the generated directory."""
    attribute = ("shells", name, "profile") if shell else ("environments", name)
    return _build_loaded(root, name, settings, *attribute)


def build_from_flake(
    root: Path, kind: str, name: str, *attribute: str, overlay: Sequence[str] = ()
) -> Path | None:
    """Builds the profile of a "shell", or a part of an "environment", if a flake gives that."""
    derivation = _from_flakes(root, kind, name, [*attribute, "drvPath"], overlay)
    if derivation is None:
        return None
    return _build_shown(root, name, _DERIVATION, derivation, f"build the {kind} {name}")


def build_from_shell_nix(root: Path, name: str, overlay: Sequence[str]) -> Path | None:
    """Builds the profile of a shell that was entered without a flake.

    Returns None if no shell.nix gives that shell, and it has no overlay that would be lost.
    """
    wanted = {"kind": "shell", "environment": name, "project": str(root)}
    function = f"""file: let shell = import (/. + file);
      in {_finder(wanted, overlay, ["drvPath"], only_by_name=True)} {{
        default = if builtins.isFunction shell then shell {{ }} else shell;
      }}"""
    for directory in flake.directories(root, "shell.nix"):
        if found := nix.evaluate(function, str(directory / "shell.nix"), "evaluate shell.nix"):
            return _build_shown(root, name, _DERIVATION, found["value"], f"build the shell {name}")
    if _NOTHING_SET in overlay:
        return None
    raise Gen2nixError(
        "the shell that was last entered has an overlay, and comes from neither a flake nor a "
        "shell.nix. Move it into one of those, and enter it again."
    )


def build_part(root: Path, name: str, settings: Environment, *part: str) -> Path:
    """Builds an environment or an attribute of it: if it can the flake's, with the overrides."""
    if built := build_from_flake(root, "environment", name, *part):
        return built
    line = f"packages.{name} = python.environments.{name};"
    refuse_hidden_overlay(root, name, f"the environment that it applies to. Add `{line}`")
    return _build_loaded(root, name, settings, "environments", name, *part)


def _build_loaded(root: Path, name: str, settings: Environment, *attribute: str) -> Path:
    request = probe.attribute_request(root, settings, nix.HOST_PLATFORM, *attribute)
    with nix.query("attribute") as function:
        return _build_shown(root, name, function, request, f"build {name}")


def _build_shown(root: Path, name: str, expression: str, argument: object, doing: str) -> Path:
    """A build with nvcc takes as many jobs as the free memory allows, so two must not overlap."""
    record = Generated(root).record(name, nix.HOST_PLATFORM)
    side_by_side = record is None or record.nvcc_builds < 2
    return nix.build_shown(expression, argument, doing, side_by_side=side_by_side)


def refuse_hidden_overlay(root: Path, name: str, remedy: str) -> None:
    """Stops a build that would pass over the flake, if that has an overlay."""
    if probe.overridden(root, Generated(root).contents(), [], name):
        raise Gen2nixError(f"the flake has an overlay, and does not give {remedy} to its outputs.")
