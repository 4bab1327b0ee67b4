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
from gen2nix.project.checkouts import Checkouts
from gen2nix.project.tree import visible_to_nix
from gen2nix.tools import console, library, nix


def build_attribute(
    store: Store, resolved: Resolved, package_id: str, attribute: str, doing: str
) -> Path:
    """Builds an attribute of a package, from a plan of what is known so far."""
    settings = resolved.packages.settings
    path = ("environments", resolved.name, "packageSet", package_id, attribute)
    request = attribute_request(store.root, settings, resolved.packages.target.platform, *path)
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


def attribute_request(
    root: Path, settings: Environment, platform: str, *attribute: str
) -> dict[str, Any]:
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
    return overridden(context.root, files, untracked, context.name)


def overridden(
    root: Path, generated: Mapping[str, bytes], untracked: Sequence[str], environment: str
) -> set[str]:
    """Evaluates the flakes' outputs on a generated directory that reports what an overlay sets.

    Each environment may have an overlay of its own, so an output of its name is asked first.
    """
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
            names = json.loads(listed.stdout) if listed.returncode == 0 else []
            for name in sorted(names, key=lambda name: name != environment):
                log = nix.run("eval", *flags, f'{outputs}."{name}".drvPath', cwd=cwd).stderr
                if reports := re.findall(r"gen2nix-overlay: (\[.*\])", log):
                    return set(json.loads(reports[0]))
    return set()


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
