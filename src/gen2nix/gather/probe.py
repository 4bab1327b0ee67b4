"""Runs the builds and evaluations that `update` and `why` need the result of."""

import json
import os
import re
import tempfile
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import Any

from gen2nix.decide.plan import decide
from gen2nix.fetch.store import Store
from gen2nix.gather import nixpkgs
from gen2nix.model.artifacts import Folder
from gen2nix.model.constants import FOLDER, SOURCES
from gen2nix.model.errors import BuildFailedError, Gen2nixError
from gen2nix.model.record import Sources
from gen2nix.model.resolved import Resolved
from gen2nix.model.settings import Environment
from gen2nix.output.render import downloads_of, entry_point, plan_files, sources_file
from gen2nix.project import visible
from gen2nix.project.checkouts import Checkouts
from gen2nix.tools import library, nix
from gen2nix.tools.textfiles import text_of


def _request(root: Path, settings: Environment, platform: str, *attribute: str) -> dict[str, Any]:
    return {
        "directory": str(root / FOLDER),
        "system": platform,
        "nixpkgs": nixpkgs.path(root) if settings.system == "nixpkgs" else None,
        "attribute": attribute,
    }


def build(store: Store, resolved: Resolved, id: str, attribute: str, doing: str) -> Path:
    """Builds an attribute of a package, from a plan of what is known so far."""
    plan = decide(resolved)
    sources = sources_file(Sources(), downloads_of(plan), store.addresses)
    with tempfile.TemporaryDirectory() as scratch, _root_for(store.root, resolved) as root:
        files = plan_files(plan) | {SOURCES: sources} | library.bundle()
        files["default.nix"] = entry_point(files, root=str(root))
        for name, data in files.items():
            Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
            Path(scratch, name).write_bytes(data)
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
    request = _request(root, settings, platform, "environments", name, "decisions")
    with nix.query("attribute") as function:
        return dict(nix.evaluate(function, request, f"evaluate {name}"))


def output_path(folder: Path, name: str, settings: Environment, platform: str) -> Path:
    with visible.to_nix(folder.parent.parent) as root, nix.query("attribute") as function:
        request = _request(root, settings, platform, "environments", name, "outPath")
        # Without git, a plain evaluation would copy the project's whole folder into the store.
        return Path(nix.evaluate(function, request, f"evaluate {name}", "--read-only"))


def build_without_flake(root: Path, name: str, settings: Environment, *, shell: bool) -> Path:
    """Builds an environment, or its shell's profile, straight from the generated folder."""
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
