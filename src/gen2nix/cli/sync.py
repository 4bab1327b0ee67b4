"""`gen2nix sync`."""

import fcntl
import glob
import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from gen2nix.cli import FINE
from gen2nix.cli.update import is_frozen, print_changes, update_if_needed
from gen2nix.model.constants import KEPT
from gen2nix.model.errors import Gen2nixError
from gen2nix.pipeline import stamp
from gen2nix.tools import console


def run(arguments: Namespace) -> int:
    root = Path(arguments.project)
    if arguments.if_changed and _is_synced(root, arguments.env, is_frozen(arguments)):
        return FINE
    if arguments.after:
        plans = _update_after_uv(root, is_frozen(arguments))
    else:
        plans = update_if_needed(arguments, for_shell=True)
    for plan in [] if arguments.json else plans:
        print_changes(plan)
    is_here = os.environ.get("GEN2NIX_PROJECT_ROOT") == str(root)
    entered = os.environ.get("GEN2NIX_SHELL") if is_here else None
    names = _environments(root)
    name = arguments.env or next(it for it in (entered, "default", *names) if it and it in names)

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


def _environments(root: Path) -> list[str]:
    if names := stamp.valid_stamps(str(root))[0]:
        return names
    from gen2nix.project import settings

    return list(settings.load(root))


def _state(root: Path, name: str) -> str:
    """Returns a digest of what the shell's profile is built from, and of where its link leads."""
    _, stamps = stamp.valid_stamps(str(root))
    patterns = ("flake.lock", "*.nix", "nix/**/*.nix")
    subjects = [("glob", f"{glob.escape(str(root))}/{pattern}") for pattern in patterns]
    subjects += [("tracked", "flake.nix"), ("file", f"{root}/{KEPT}/shells/{name}.txt")]
    return f"{(stamps.get(name) or {}).get('state')} {stamp.observe(str(root), subjects)}"


def _is_synced(root: Path, name: str, frozen: bool) -> bool:
    """Spares `uv run` an evaluation, which takes a second or more."""
    noted = root / KEPT / "shells" / f"{name}.synced"
    is_noted = noted.exists() and noted.read_text() == _state(root, name)
    return is_noted and stamp.holding(str(root), name, frozen=frozen) is not None


def _build_and_link(root: Path, name: str, exactness: str) -> tuple[Path, str]:
    """Returns the profile, and what keeps `.venv` from following it."""
    from gen2nix.project import tree
    from gen2nix.tools import process

    while True:
        written, (_, stamps) = stamp.written(str(root)), stamp.valid_stamps(str(root))
        with tree.visible_to_nix(root, stamps.get(name, {}).get("untracked", ())) as flake:
            profile = _build(flake, name)
        with (root / KEPT / "sync.lock").open("w") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            if stamp.written(str(root)) != written:
                continue  # A later update has overtaken this build, and the last plan wins.
            linked = process.run([profile / "libexec/link", root, exactness])
            if linked.returncode:
                raise Gen2nixError(f"{linked.stderr.strip().removeprefix('gen2nix: ')}.")
            (root / KEPT / "shells" / f"{name}.synced").write_text(_state(root, name))
        if linked.stderr:
            console.say(linked.stderr.rstrip())
        return profile, linked.stdout


def _build(root: Path, name: str) -> Path:
    """Builds the flake's own shell where it can, since that has the user's overrides."""
    from gen2nix.tools import nix

    for output in dict.fromkeys((name, "default")) if (root / "flake.nix").is_file() else ():
        try:
            attribute = f"devShells.{nix.HOST_PLATFORM}.{output}.profile"
            profile = nix.build_output(root, attribute, f"build the dev shell of {name}")
        except nix.NoOutputError:
            continue
        if profile.name.partition("-")[2] == f"{name}-profile":
            return profile
    from gen2nix.gather import probe
    from gen2nix.project import settings
    from gen2nix.tools.textfiles import text_of

    chosen = settings.load(root)[name]
    if nix.HOST_PLATFORM not in chosen.platforms:
        raise Gen2nixError(
            f"{name} is not for this machine. Add {nix.HOST_PLATFORM} to `platforms`."
        )
    if "overlay" in text_of(root / "flake.nix"):
        raise Gen2nixError(
            "the flake has an overlay, and does not give the shell that it applies to. Add "
            f"`devShells.{name} = python.shells.{name};` to its outputs."
        )
    return probe.build_without_flake(root, name, chosen, shell=True)
