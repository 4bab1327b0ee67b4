"""A flake sees only the files that git knows."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from gen2nix.programs import process


def _ask(folder: Path, *arguments: str) -> str | None:
    if shutil.which("git") is None:
        return None
    result = process.run(["git", "--literal-pathspecs", *arguments], cwd=folder)
    return None if result.returncode else result.stdout


def top(folder: Path) -> Path | None:
    answer = _ask(folder, "rev-parse", "--show-toplevel")
    return Path(answer.removesuffix("\n")) if answer else None


def is_ignored(folder: Path, path: str) -> bool:
    if shutil.which("git") is None:
        return False
    return process.run(["git", "check-ignore", "-q", "--", path], cwd=folder).returncode == 0


def intend_to_add(
    folder: Path, paths: Sequence[str], endings: tuple[str, ...] = ("",)
) -> list[str]:
    """Marks the untracked files among the paths, and returns them. Stages no content."""
    listed = _ask(folder, "ls-files", "-z", "--others", "--exclude-standard", "--", *paths) or ""
    new = [name for name in listed.split("\0") if name and name.endswith(endings)]
    return new if new and _ask(folder, "add", "--intent-to-add", "--", *new) is not None else []
