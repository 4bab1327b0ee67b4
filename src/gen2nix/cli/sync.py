"""`gen2nix sync`."""

import fcntl
import json
import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any, get_args

from gen2nix.cli import FINE
from gen2nix.cli.update import is_frozen, print_changes, update_if_needed
from gen2nix.model.constants import ASSETS, GENERATED, KEPT, Platform
from gen2nix.model.errors import Gen2nixError
from gen2nix.pipeline import stamp
from gen2nix.runtime.freshness import Snapshot
from gen2nix.tools import console

_OVERRIDES = ("*.nix", "*.patch", "nix/**/*.nix", "nix/**/*.patch", "patches/*")


def run(arguments: Namespace) -> int:
    root = Path(arguments.project)
    if arguments.after:
        plans = _update_after_uv(root, is_frozen(arguments))
    else:
        plans = update_if_needed(arguments, for_shell=True)
    if not arguments.json:
        for plan in plans:
            print_changes(plan)
    is_in_shell = os.environ.get("GEN2NIX_PROJECT_ROOT") == str(root)
    entered = os.environ.get("GEN2NIX_SHELL") if is_in_shell else None
    name = arguments.env or _usual_environment(root, entered)

    _fetch_models(root, name)
    before = root / KEPT / "shells" / name / "variables.json"
    variables = before.read_bytes() if before.exists() else None
    profile, obstacle = _build_and_link(root, name, "inexact" if arguments.inexact else "exact")
    if obstacle and name != entered:
        raise Gen2nixError(f"{obstacle} again.")
    if obstacle:  # The shell has its packages, and that was what `uv add` asked for.
        console.warn(obstacle)
    if name == entered and variables not in (None, (profile / "variables.json").read_bytes()):
        console.say("note: the shell's variables changed, and a running shell keeps its old ones")

    venv = None if obstacle else str(root / ".venv")
    if arguments.json:
        built = str((profile / "environment").resolve())
        console.print_json({"plans": plans, "environment": name, "path": built, "venv": venv})
    elif plans or not arguments.if_changed:
        print(f"{'.venv' if venv else 'The dev shell'} is up to date.")
    return FINE


def _update_after_uv(root: Path, frozen: bool) -> list[dict[str, Any]]:
    """Starts up while the shell's `uv add` locks, which saves 0.9 s. Any input says to go on."""
    from gen2nix.pipeline import update

    generated = update.read_ahead(root)
    if not sys.stdin.read():
        sys.exit(FINE)
    request = update.read_request(root, None, frozen=frozen, generated=generated)
    return update.update(request, for_shell=True)


def _usual_environment(root: Path, entered: str | None) -> str:
    names, _ = stamp.load(str(root))
    if not names:
        from gen2nix.project import settings

        names = list(settings.load(root))
    if entered in names:
        return entered
    return "default" if "default" in names else names[0]


def _fetch_models(root: Path, name: str) -> None:
    """Nix would fetch the public ones too, but shows no progress, and resumes no cut download."""
    if any((root / GENERATED / name).glob(f"*/{ASSETS}")):
        from gen2nix.gather.assets import fetch_model
        from gen2nix.output.directory import Generated

        for model, pinned in next(Generated(root).assets_of(name)).models.items():
            fetch_model(model, pinned, list(pinned.files))


def _observe_sources(root: Path, name: str) -> dict[str, Any]:
    """Returns the state of what the shell's profile is built from, besides the plan's inputs."""
    inputs = [f"bytes:{KEPT}/shells/{name}.origin", "tracked:flake.nix", f"glob:{GENERATED}/**"]
    for depth, directory in enumerate((root, *root.parents)):
        up = "../" * depth
        if not depth or (directory / "flake.nix").exists():
            inputs.append(f"bytes:{up}flake.lock")
            inputs += [f"glob:{up}{pattern}" for pattern in _OVERRIDES]
        if (directory / ".git").exists():
            break
    return Snapshot(str(root)).observe(inputs)


def _note_synced(root: Path, name: str, planned: stamp.Stamp, sources: dict[str, Any]) -> None:
    """While all of this holds, the shell's `uv run` does not start gen2nix."""
    links = [f"bytes:{KEPT}/shells/{name}.txt", "bytes:.venv/pyvenv.cfg"]
    inputs = planned["inputs"] | sources | Snapshot(str(root)).observe(links)
    (root / KEPT / "shells" / f"{name}.synced").write_text(json.dumps(planned | {"inputs": inputs}))


def _build_and_link(root: Path, name: str, exactness: str) -> tuple[Path, str]:
    """Returns the profile, and what keeps `.venv` from following it."""
    from gen2nix.project.tree import visible_to_nix
    from gen2nix.tools import process

    while True:
        written = stamp.written(str(root))
        sources = _observe_sources(root, name)
        _, stamps = stamp.load(str(root))
        with visible_to_nix(root, stamps[name]["untracked"] if name in stamps else ()) as flake:
            profile = _build(root, flake, name)
        with (root / KEPT / "sync.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if stamp.written(str(root)) != written:
                continue  # A later update has overtaken this build, and the last plan wins.
            linked = process.run([profile / "libexec/link", root, exactness])
            if linked.returncode:
                raise Gen2nixError(f"{linked.stderr.strip().removeprefix('gen2nix: ')}.")
            if name in stamps:
                _note_synced(root, name, stamps[name], sources)
        if linked.stderr:
            console.say(linked.stderr.rstrip())
        return profile, linked.stdout


def _build(checkout: Path, root: Path, name: str) -> Path:
    """Builds the shell that was last entered if it can, since that has the user's overrides.

    `root` is the checkout, or a copy of it that a flake can take.
    """
    from gen2nix.pipeline import outputs
    from gen2nix.project import settings
    from gen2nix.tools import nix
    from gen2nix.tools.textfiles import text_of

    source, *overlay = text_of(checkout / KEPT / "shells" / f"{name}.origin").split() or ["flake"]
    if source == "no-flake" and (profile := outputs.build_from_shell_nix(checkout, name, overlay)):
        return profile
    if profile := outputs.build_from_flake(root, "shell", name, overlay=overlay):
        return profile
    chosen = settings.load(root)[name]
    if nix.HOST_PLATFORM not in get_args(Platform):
        raise Gen2nixError(
            f"gen2nix builds for {', '.join(get_args(Platform))}, and this is {nix.HOST_PLATFORM}. "
            "On a Mac with Apple silicon, install gen2nix with a Python for Arm."
        )
    if nix.HOST_PLATFORM not in chosen.platforms:
        raise Gen2nixError(
            f"{name} is not for this machine. Add {nix.HOST_PLATFORM} to `platforms`."
        )
    line = f"devShells.{name} = python.shells.{name};"
    outputs.refuse_hidden_overlay(root, name, f"the shell that it applies to. Add `{line}`")
    return outputs.build_without_flake(root, name, chosen, shell=True)
