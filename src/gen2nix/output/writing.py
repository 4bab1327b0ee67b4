"""Replaces our files in nix/generated all at once or not at all, and marks them for git."""

import ctypes
import errno
import fcntl
import os
import shlex
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from gen2nix.model.constants import FLAKE_FILES, GENERATED, KEPT, SOURCES, STATE, WARM
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.plan import Plan
from gen2nix.output import flake
from gen2nix.output.directory import Generated
from gen2nix.project.checkouts import Checkouts
from gen2nix.tools import console, git

_AT_FDCWD = -100
_RENAME_EXCHANGE = 2
_BESIDE = ".gen2nix-staging"  # Staging moves into nix/ if that is on another file system.

_MOST_FILES = 40


def make_state_directory(root: Path) -> Path:
    (root / KEPT).mkdir(parents=True, exist_ok=True)
    (root / STATE / ".gitignore").write_text("*\n")
    return root / KEPT


@contextmanager
def locked(generated: Generated, *, wait: bool) -> Iterator[None]:
    kept = make_state_directory(generated.root)
    with (kept / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            other = f"another `gen2nix update` is running in {generated.root}"
            if not wait:
                raise Gen2nixError(f"{other}. Let it finish, then run this again.") from None
            console.say(f"Waiting, since {other}")
            fcntl.flock(lock, fcntl.LOCK_EX)
            generated.read_again()
        scratches = (kept / "staging", generated.path.with_name(_BESIDE))
        for directory in scratches:
            replaced = directory / "replaced"
            if replaced.is_dir() and not generated.path.exists():
                replaced.rename(generated.path)
        try:
            yield
        finally:
            for directory in scratches:
                shutil.rmtree(directory, ignore_errors=True)


def replace(generated: Generated, contents: Mapping[str, bytes]) -> None:
    generated.check_can_write(contents)
    try:
        _replace(generated, contents, generated.root / KEPT / "staging")
    except OSError as error:
        if error.errno == errno.EBUSY:
            raise Gen2nixError(
                f"{generated.path} is a mount point, so it cannot be replaced. Mount nix/ instead."
            ) from error
        if error.errno != errno.EXDEV:
            raise
        _replace(generated, contents, generated.path.with_name(_BESIDE))


def _replace(generated: Generated, contents: Mapping[str, bytes], scratch: Path) -> None:
    target = generated.path
    staging = scratch / "new"
    shutil.rmtree(scratch, ignore_errors=True)
    staging.mkdir(parents=True)
    (scratch / ".gitignore").write_text("*\n")
    if target.exists():
        _carry_over(target, staging, {target / name for name in generated.own_files()})
        shutil.copymode(target, staging)
    for name, data in contents.items():
        (staging / name).parent.mkdir(parents=True, exist_ok=True)
        (staging / name).write_bytes(data)
        if (target / name).is_file() and (target / name).read_bytes() == data:
            before = (target / name).stat()  # direnv reloads when a file's date changes.
            os.utime(staging / name, ns=(before.st_atime_ns, before.st_mtime_ns))

    target.parent.mkdir(exist_ok=True)
    if not target.exists():
        staging.rename(target)
    elif not _exchange(staging, target):
        target.rename(scratch / "replaced")  # `locked` puts it back after a crash.
        staging.rename(target)


def _carry_over(directory: Path, staging: Path, ours: set[Path]) -> None:
    """Copies the user's files, links and directories. A directory that held only our files goes."""
    for entry in directory.iterdir():
        if entry.is_symlink() or (entry.is_file() and entry not in ours):
            shutil.copy2(entry, staging / entry.name, follow_symlinks=False)
        elif entry.is_dir() and entry.name != "__pycache__":
            (staging / entry.name).mkdir()
            _carry_over(entry, staging / entry.name, ours)
            shutil.copymode(entry, staging / entry.name)
            if any(entry.iterdir()) and not any((staging / entry.name).iterdir()):
                (staging / entry.name).rmdir()


def _exchange(first: Path, second: Path) -> bool:
    """Swaps two directories in one step. Returns False where the file system cannot."""
    swap = getattr(ctypes.CDLL(None, use_errno=True), "renameat2", None)
    if swap and swap(_AT_FDCWD, bytes(first), _AT_FDCWD, bytes(second), _RENAME_EXCHANGE) == 0:
        return True
    if swap and ctypes.get_errno() not in (errno.EINVAL, errno.ENOSYS):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(second))
    return False


def move_warm_pins(generated: Generated, renamed: Mapping[str, str]) -> list[Path]:
    """Lets a renamed environment keep its warm caches, and returns the files' new places."""
    moved = []
    for new, old in renamed.items():
        for file in sorted((generated.path / old).glob(f"*/{WARM}")):
            directory = generated.path / new / file.parent.name
            if directory.is_dir():
                moved.append(file.rename(directory / WARM))
                with suppress(OSError):  # The user may have files of their own there.
                    os.removedirs(file.parent)
    return moved


def files_to_mark(root: Path, generated: Iterable[str]) -> list[Path]:
    """Returns the files to mark, even ignored ones: `lib/` or `*.json` is not meant for them."""
    paths = [root / GENERATED / name for name in generated if name != SOURCES]
    if not keeps_urls_out(root):
        paths.append(root / GENERATED / SOURCES)
    return paths + [path for path in [root / "flake.nix"] if flake.is_as_written(path)]


def files_nix_needs(root: Path, plans: Iterable[Plan]) -> list[Path]:
    """Returns the user's files that Nix reads for these plans."""
    paths = _flake_files(root)
    for plan in plans:
        paths += map(Path, plan.resolved.needs_tracking)
    return paths


def _flake_files(root: Path) -> list[Path]:
    names = list(FLAKE_FILES)
    if git.is_ignored(root, "flake.lock"):
        names.remove("flake.lock")
    return [root / name for name in names]


def keeps_urls_out(root: Path) -> bool:
    """Tells whether the project ignores sources.json on purpose, by its name."""
    return (git.ignoring_pattern(root, f"{GENERATED}/{SOURCES}") or "").endswith(SOURCES)


def request_to_add(checkouts: Checkouts, untracked: list[str]) -> str:
    """Returns a message that ends in the command for the user to run."""
    tree = checkouts.flake
    paths = [os.path.relpath(tree.root / name) for name in untracked]
    if len(paths) > _MOST_FILES:
        paths = sorted({os.path.dirname(path) or path for path in paths})
    words = ["git", "add"]
    if any(tree.status(name) == "ignored" for name in untracked):
        words.append("--force")
    command = shlex.join(words + [f"./{path}" if path[0] in "-:" else path for path in paths])
    return (
        "git does not track some files that Nix needs, so Nix cannot see them. Unless one of them "
        f"is a secret, run:\n  {command}"
    )


def marking_note(checkouts: Checkouts) -> str:
    return (
        f"Marked {len(checkouts.marked)} new files of gen2nix as intended for adding (git add -N), "
        "since a flake sees only what git knows."
    )
