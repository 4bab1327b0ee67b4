"""Finds the files that git must know, since a flake sees no others. We mark only our own."""

import os
import shlex
from collections.abc import Iterable
from pathlib import Path

from gen2nix.model.constants import FLAKE_FILES, FOLDER, SOURCES
from gen2nix.model.plan import Plan
from gen2nix.output import flake
from gen2nix.project.checkouts import Checkouts
from gen2nix.tools import git

_MOST_FILES = 40


def ours(root: Path, generated: Iterable[str]) -> list[Path]:
    """Returns the files to mark, even ignored ones: `lib/` or `*.json` is not meant for them."""
    paths = [root / FOLDER / name for name in generated if name != SOURCES]
    if not keeps_addresses_out(root):
        paths.append(root / FOLDER / SOURCES)
    return paths + [path for path in _of_the_flake(root) if flake.is_as_written(path)]


def needed(root: Path, plans: Iterable[Plan]) -> list[Path]:
    """Returns the user's files that Nix reads for these plans."""
    paths = _of_the_flake(root)
    for plan in plans:
        paths += map(Path, plan.resolved.needs_tracking)
    return paths


def _of_the_flake(root: Path) -> list[Path]:
    names = [it for it in FLAKE_FILES if it != "flake.lock" or not git.is_ignored(root, it)]
    return [root / name for name in names]


def keeps_addresses_out(root: Path) -> bool:
    """Tells whether the project ignores sources.json on purpose, by its name."""
    return (git.ignoring_pattern(root, f"{FOLDER}/{SOURCES}") or "").endswith(SOURCES)


def request_to_add(checkouts: Checkouts, untracked: list[str]) -> str:
    """Returns a message that ends in the command for the user to run."""
    tree = checkouts.flake
    paths = [os.path.relpath(tree.top / name) for name in untracked]
    if len(paths) > _MOST_FILES:
        paths = sorted({os.path.dirname(path) or path for path in paths})
    force = ["--force"] if any(tree.status(name) == "ignored" for name in untracked) else []
    command = shlex.join(["git", "add", *force, *(f"./{p}" if p[0] in "-:" else p for p in paths)])
    return (
        "git does not track some files that Nix needs, so Nix cannot see them. Unless one of them "
        f"is a secret, run:\n  {command}"
    )


def account(checkouts: Checkouts) -> str:
    return (
        f"Marked {len(checkouts.marked)} new files of gen2nix as intended for adding (git add -N), "
        "since a flake sees only what git knows."
    )
