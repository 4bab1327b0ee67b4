"""Finds which of gen2nix's files git must be told of, since a flake sees only what git knows."""

from collections.abc import Iterable
from pathlib import Path

from gen2nix.constants import FLAKE_FILES, FOLDER, SOURCES
from gen2nix.local.checkouts import OF_THE_FLAKE, Checkouts
from gen2nix.local.tree import is_below
from gen2nix.model.plan import Plan
from gen2nix.programs import git
from gen2nix.text import some


def needed(root: Path, generated: Iterable[str], plans: Iterable[Plan]) -> list[Path]:
    """Returns the files to mark, even ignored ones: `lib/` or `*.json` is not meant for them."""
    paths = [root / FOLDER / name for name in generated if name != SOURCES]
    paths += [root / name for name in FLAKE_FILES if name != "flake.lock"]
    paths += [root / FOLDER / SOURCES] * (not keeps_addresses_out(root))
    paths += [root / "flake.lock"] * (not git.is_ignored(root, "flake.lock"))
    return paths + [Path(p) for plan in plans for it in plan.resolved.watched for p in it.unmarked]


def keeps_addresses_out(root: Path) -> bool:
    """Tells whether the project ignores sources.json on purpose, by its name."""
    return (git.ignoring_pattern(root, f"{FOLDER}/{SOURCES}") or "").endswith(SOURCES)


def account(root: Path, checkouts: Checkouts) -> str:
    text = (
        f"Marked {len(checkouts.marked)} new files as intended for adding (git add -N), since a "
        "flake sees only what git knows."
    )
    ours = {checkouts.flake.relative(root / name) for name in OF_THE_FLAKE}
    outside = (path for path in checkouts.marked if not is_below(path, ours))
    if theirs := sorted(path for path in outside if not path.endswith("uv.lock")):
        text += (
            f" Of yours: {some(theirs, 8)}. Commit them before a `git restore` or "
            "`git reset --hard`, which discards a marked file."
        )
    return text
