"""Runs the builds and evaluations whose results gen2nix needs, also on the user's nixpkgs."""

import json
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import product
from pathlib import Path
from typing import Any

from gen2nix import data
from gen2nix.decide.plan import decide
from gen2nix.fetch.store import Store
from gen2nix.gather.context import Context
from gen2nix.model.artifacts import LocalDirectory
from gen2nix.model.constants import FLAKE_FILES, GENERATED, INPUTS, MAC, REGISTRY, SOURCES
from gen2nix.model.errors import BuildFailedError, Gen2nixError
from gen2nix.model.packages import Target
from gen2nix.model.plan import Resolved
from gen2nix.model.settings import Environment
from gen2nix.model.text import numbers
from gen2nix.output import flake, migrate, render
from gen2nix.output.directory import Generated
from gen2nix.project.checkouts import Checkouts
from gen2nix.project.tree import tree_of, visible_to_nix
from gen2nix.tools import console, library, nix

_OUTPUTS = {"shell": ["devShells"], "environment": ["packages", "legacyPackages"]}
_DERIVATION = "path: import (/. + path)"
_NOTHING_SET = "none"  # An origin has this in place of the packages that its overlay sets.


def build_attribute(
    store: Store, resolved: Resolved, package_id: str, attribute: str, doing: str
) -> Path:
    """Builds an attribute of a package, from a plan of what is known so far."""
    settings = resolved.packages.settings
    path = ("environments", resolved.name, "packageSet", package_id, attribute)
    request = _request(store.root, settings, resolved.packages.target.platform, *path)
    with tempfile.TemporaryDirectory() as staged, _root_for(store.root, resolved) as root:
        files = _staged_files(store, resolved)
        files["default.nix"] = render.entry_point(files, root=str(root))
        for name, content in files.items():
            Path(staged, name).parent.mkdir(parents=True, exist_ok=True)
            Path(staged, name).write_bytes(content)
        try:
            with nix.query("attribute") as function:
                return nix.build(function, request | {"directory": staged}, doing)
        except BuildFailedError as error:
            name = re.escape(resolved.packages.nodes[package_id].name)
            # Nix puts the derivation's name before each line. Another's failure tells nothing.
            lines = re.findall(rf"(?m)^{name}(?:-\d\S*)?> (.*)", error.log)
            if not any(line.startswith("error: ") for line in lines):
                raise Gen2nixError(str(error)) from error
            raise BuildFailedError(str(error), "\n".join(lines), package_id) from error


def _staged_files(store: Store, resolved: Resolved) -> dict[str, bytes]:
    """Trials take the same bundle as `nix build`, so that both get equal derivations."""
    plan = decide(resolved)
    sources = render.sources_file(render.downloads_of(plan), store.urls)
    return render.plan_files(plan) | {SOURCES: sources} | library.bundle()


def _request(root: Path, settings: Environment, platform: str, *attribute: str) -> dict[str, Any]:
    is_on_nixpkgs = settings.on(platform).system == "nixpkgs"
    return {
        "directory": str(root / GENERATED),
        "system": platform,
        "nixpkgs": nixpkgs_path(root, platform) if is_on_nixpkgs else None,
        "attribute": attribute,
    }


def _root_for(root: Path, resolved: Resolved) -> AbstractContextManager[Path]:
    """Nix reads the checkout here only for a local package that another is built with."""
    for build in resolved.packages.builds.values():
        if any(isinstance(node.artifact, LocalDirectory) for node in build.requires):
            untracked = Checkouts(root).untracked(map(Path, resolved.needs_tracking))
            return visible_to_nix(root, untracked)
    return nullcontext(root)


def overridden_in_plan(context: Context, resolved: Resolved) -> set[str]:
    """Returns the packages that the flake's overlay would set in a plan that is not written yet."""
    others = context.generated.kept(context.environments.keys() - {context.name}).contents
    files = dict(others) | _staged_files(context.store, resolved)
    untracked = context.checkouts.untracked(map(Path, resolved.needs_tracking))
    return _overridden(context.root, files, untracked)


def refuse_hidden_overlay(root: Path, remedy: str) -> None:
    """Stops a build that would pass over the flake, if that has an overlay."""
    if _overridden(root, Generated(root).contents(), []):
        raise Gen2nixError(f"the flake has an overlay, and does not give {remedy} to its outputs.")


def _overridden(root: Path, generated: Mapping[str, bytes], untracked: Sequence[str]) -> set[str]:
    """Evaluates the flakes' outputs on a generated directory that reports what an overlay sets."""
    if not flake.directories(root):
        return set()
    migrate.provide_stub(root)
    files = {**generated, "default.nix": render.entry_point(generated, reports_overlay=True)}
    files[INPUTS] = b"{}"  # A stale plan is refused before any overlay applies.
    files[REGISTRY] = flake.registry()
    replaced = {f"{GENERATED}/{name}": content for name, content in files.items()}
    for name in FLAKE_FILES:
        if (root / name).is_file():
            replaced[name] = (root / name).read_bytes()

    flags = ["--json", "--no-eval-cache", "--no-write-lock-file"]
    flags += ["--option", "allow-import-from-derivation", "false"]
    with visible_to_nix(root, untracked, replaced) as copy:
        for cwd, kind in product(flake.directories(copy), ("packages", "devShells")):
            outputs = f".#{kind}.{nix.HOST_PLATFORM}"
            listed = nix.run("eval", *flags, outputs, "--apply", "builtins.attrNames", cwd=cwd)
            for name in json.loads(listed.stdout) if listed.returncode == 0 else []:
                log = nix.run("eval", *flags, f'{outputs}."{name}".drvPath', cwd=cwd).stderr
                if reports := re.findall(r"gen2nix-overlay: (\[.*\])", log):
                    return set(json.loads(reports[0]))
    return set()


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
    request = _request(root, settings, platform, "environments", name, *part)
    with nix.query("attribute") as function:
        return nix.evaluate(function, request, f"evaluate {name}")


def output_path(directory: Path, name: str, settings: Environment, platform: str) -> Path:
    with visible_to_nix(directory.parent.parent) as root, nix.query("attribute") as function:
        request = _request(root, settings, platform, "environments", name, "outPath")
        # Without git, a plain evaluation would copy the project's whole directory into the store.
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
    refuse_hidden_overlay(root, f"the environment that it applies to. Add `{line}`")
    return _build_loaded(root, name, settings, "environments", name, *part)


def _build_loaded(root: Path, name: str, settings: Environment, *attribute: str) -> Path:
    request = _request(root, settings, nix.HOST_PLATFORM, *attribute)
    with nix.query("attribute") as function:
        return _build_shown(root, name, function, request, f"build {name}")


def _build_shown(root: Path, name: str, expression: str, argument: object, doing: str) -> Path:
    """A build with nvcc takes as many jobs as the free memory allows, so two must not overlap."""
    record = Generated(root).record(name, nix.HOST_PLATFORM)
    side_by_side = record is None or record.nvcc_builds < 2
    return nix.build_shown(expression, argument, doing, side_by_side=side_by_side)


def nixpkgs_path(root: Path, platform: str) -> str | None:
    """Returns GEN2NIX_NIXPKGS, or else the path of the flake's locked `nixpkgs` input.

    Without either, a Mac gets None, for which the library takes the nixpkgs that it pins.
    """
    if checkout := os.environ.get("GEN2NIX_NIXPKGS"):
        return os.path.abspath(checkout)
    lock = next(filter(None, map(flake.lock_with_nixpkgs, flake.directories(root))), None)
    if lock is None and platform == MAC:
        return None
    if lock is None:
        raise Gen2nixError(
            "this needs your nixpkgs, and flake.lock has no real input of that name. "
            "Give flake.nix one, pass it to `flakeOutputs`, and run `nix flake lock`. Or set "
            "GEN2NIX_NIXPKGS to a checkout."
        )
    with nix.query("lockedNixpkgs") as function:
        return str(nix.evaluate(function, lock, "fetch the flake's nixpkgs"))


def check_nixpkgs_python(context: Context, target: Target) -> None:
    """Warns if the environment is new to a Python that the user's nixpkgs lacks.

    That is no error, since the flake may pass a `python` of its own. An environment that keeps its
    Python is not checked, so that such a flake is warned once and `update` fetches no nixpkgs.
    """
    earlier = context.generated.record(context.stored_name(context.name), target.platform)
    is_new = earlier is None or (earlier.system, earlier.python) != ("nixpkgs", target.python)
    if context.settings.system != "nixpkgs" or not is_new or not context.store.may_fetch:
        return
    oldest = numbers(data.system().oldest_python)[1]
    newest = max(numbers(data.system().usual_python)[1], numbers(target.series)[1])
    series = [f"3.{minor}" for minor in range(oldest, newest + 1)]
    try:
        request = {
            "system": target.platform,
            "pythons": [*series, *(f"{version}t" for version in series)],
            "nixpkgs": nixpkgs_path(context.root, target.platform),
        }
        with nix.query("pythonsOfNixpkgs") as function:
            pythons = nix.evaluate(function, request, "list the Pythons of nixpkgs")
    except Gen2nixError:
        return  # A plan of wheels needs no nixpkgs, and whatever does need it reports this.
    if target.flavour not in pythons:
        console.warn(
            f"{context.name} is for Python {target.flavour}, which your nixpkgs lacks; it has "
            f"{', '.join(pythons) or 'none that gen2nix knows'}. Change the `python` setting, take "
            "a nixpkgs that has it, or pass `python` to `load`."
        )
