"""`gen2nix sync`."""

import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from gen2nix import console
from gen2nix.cli import FINE
from gen2nix.cli.update import print_changes, update_if_needed
from gen2nix.constants import KEPT
from gen2nix.errors import Gen2nixError
from gen2nix.programs import nix, process
from gen2nix.state import stamp


def run(arguments: Namespace) -> int:
    root = Path(arguments.project)
    plans = _update_after_uv(root) if arguments.after else update_if_needed(arguments)
    for plan in [] if arguments.json else plans:
        print_changes(plan)
    names, _ = stamp.valid_stamps(str(root))
    is_here = os.environ.get("GEN2NIX_PROJECT_ROOT") == str(root)
    entered = os.environ.get("GEN2NIX_SHELL") if is_here else None
    name = arguments.env or next(it for it in (entered, "default", *names) if it and it in names)

    before = root / KEPT / "shells" / name / "variables.json"
    variables = before.read_bytes() if before.exists() else None
    profile = _build(root, name)
    linked = process.run([profile / "libexec/link", root])
    if linked.returncode:
        raise Gen2nixError(f"{linked.stderr.strip().removeprefix('gen2nix: ')}.")
    if linked.stdout and name != entered:
        raise Gen2nixError(f"{linked.stdout} again.")
    if linked.stdout:  # The shell has its packages, and that was what `uv add` asked for.
        console.warn(linked.stdout)
    if name == entered and variables not in (None, (profile / "variables.json").read_bytes()):
        console.say("note: the shell's variables changed, and a running shell keeps its old ones")

    venv = None if linked.stdout else str(root / ".venv")
    if arguments.json:
        built = str((profile / "environment").resolve())
        console.print_json({"plans": plans, "environment": name, "path": built, "venv": venv})
    else:
        print(f"{'.venv' if venv else 'The dev shell'} is up to date.")
    return FINE


def _update_after_uv(root: Path) -> list[dict[str, Any]]:
    """Starts up while the shell's `uv add` locks, which saves 0.9 s. Any input says to go on."""
    from gen2nix import update

    generated = update.read_ahead(root)
    if not sys.stdin.read():
        sys.exit(FINE)
    return update.update(update.read_request(root, None, frozen=False, generated=generated))


def _build(root: Path, name: str) -> Path:
    """Builds the flake's own shell where it can, since that has the user's overrides."""
    for output in dict.fromkeys((name, "default")) if (root / "flake.nix").is_file() else ():
        try:
            attribute = f"devShells.{nix.HOST_PLATFORM}.{output}.profile"
            profile = nix.build_output(root, attribute, f"build the dev shell of {name}")
        except nix.NoOutputError:
            continue
        if profile.name.partition("-")[2] == f"{name}-profile":
            return profile
    from gen2nix import settings
    from gen2nix.resolve import probe
    from gen2nix.textfiles import text_of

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
