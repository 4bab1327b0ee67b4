"""Copies a checkout to where a build backend cannot change the user's files."""

import os
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

from gen2nix.inspect.hints import is_code
from gen2nix.project.tree import Tree, ancestry, is_below
from gen2nix.tools import git

# Checkouts hold data sets and models. Of a directory that git does not track, a copy gets at most
# so many files, and past these sizes it gets them empty.
_MANY_FILES = 10_000
_LARGE_FILE = 8 * 2**20
_LARGE_DIRECTORY = 32 * 2**20


class ScratchCheckout:
    """A directory that holds a chosen set of a checkout's files, and may have its history."""

    def __init__(self, tree: Tree, directory: Path, *, with_history: bool) -> None:
        self.tree = tree
        self.directory = directory
        self._with_history = with_history and tree.has_git
        self._copies: dict[str, tuple[bool, int]] = {}  # Each is empty or not, and has its ctime.
        self._committed: set[str] = set()
        directory.mkdir()
        if self._with_history:
            git.share_history(tree.root, directory, tree.ignored)

    def arrange(self, files: Mapping[str, bool], like: "ScratchCheckout | None" = None) -> None:
        """Leaves just these files, as the checkout has them. One that maps to False is empty.

        Files come from the copy `like` where they can, so that an edit cannot set the two apart.
        """
        unchanged = self.unchanged()
        kept = {path for path in unchanged if files.get(path) == self._copies[path][0]}
        self._remove_others(self.directory, kept)
        copied = like.unchanged() if like else set()
        for path in files.keys() - kept:
            source = like.directory if like and path in copied else self.tree.root
            self._copy(source / path, path, is_whole=files[path])
        if self._with_history:
            self._commit(files)

    def unchanged(self) -> set[str]:
        """Returns the copies that no backend has written to."""
        found = set()
        for path, (_, changed_at) in self._copies.items():
            with suppress(OSError):
                if os.lstat(f"{self.directory}/{path}").st_ctime_ns == changed_at:
                    found.add(path)
        return found

    @contextmanager
    def moved_to(self, root: Path) -> Iterator[None]:
        """Compilers write paths into their output, so all builds must run in one place."""
        self.directory.rename(root)
        try:
            yield
        finally:
            root.rename(self.directory)

    def _remove_others(self, directory: Path, kept: Collection[str]) -> None:
        for entry in list(os.scandir(directory)):
            path = entry.path.removeprefix(f"{self.directory}/")
            if path in kept or (path == ".git" and self._with_history):
                continue
            if not entry.is_dir(follow_symlinks=False):
                os.unlink(entry)
                continue
            os.chmod(entry, 0o755)
            self._remove_others(Path(entry), kept)
            with suppress(OSError):
                os.rmdir(entry)

    def _copy(self, source: Path, path: str, *, is_whole: bool) -> None:
        target = self.directory / path
        target.parent.mkdir(parents=True, exist_ok=True)
        # The user's own build could not read such a file either.
        with suppress(FileNotFoundError, PermissionError):
            if source.is_symlink() and not (self.tree.leads_out(path) and source.is_file()):
                target.symlink_to(os.readlink(source))
            elif is_whole:
                shutil.copy2(source, target)
                target.chmod(target.stat().st_mode | 0o200)
            else:
                target.touch()
            self._copies[path] = is_whole, target.lstat().st_ctime_ns

    def _commit(self, files: Collection[str]) -> None:
        tree = self.tree
        known = {path for path in files if path in tree.tracked or is_below(path, tree.submodules)}
        if known != self._committed:
            present = [path for path in known if os.path.lexists(self.directory / path)]
            git.pass_for_head(self.directory, present)
            self._committed = known


def survey(tree: Tree, directory: str) -> dict[str, bool]:
    """Returns the files below a directory, and whether each is to be copied with its content."""
    files = {}
    for path in tree.entries(directory):
        if not _is_directory(tree, path):
            files[path] = tree.holds_tracked(path) or _size(tree, path) <= _LARGE_FILE
        elif path in tree.submodules:
            files |= survey_whole(tree, path)
        elif tree.holds_tracked(path) and not tree.is_link(path):
            files |= survey(tree, path)
        else:
            files |= _survey_abridged(tree, path)
    return files


def survey_whole(tree: Tree, path: str) -> dict[str, bool]:
    """Returns the files at or below a path, with no limit. A link on the way hides them."""
    if any(tree.is_link(above) and not tree.leads_out(above) for above in ancestry(path)[1:]):
        return {}
    return dict.fromkeys(_walk(tree, path) if _is_directory(tree, path) else [path], True)


def _survey_abridged(tree: Tree, directory: str) -> dict[str, bool]:
    sizes = {path: _size(tree, path) for path in islice(_walk(tree, directory), _MANY_FILES)}
    is_small = len(sizes) < _MANY_FILES and sum(sizes.values()) <= _LARGE_DIRECTORY
    files = {}
    for path, size in sizes.items():
        is_wanted = is_small or path.endswith(".py") or is_code(path)
        files[path] = size == 0 or (is_wanted and size <= _LARGE_FILE)
    return files


def _is_directory(tree: Tree, path: str) -> bool:
    """A link that leads out of the checkout stands for what is behind it, unless that is a loop."""
    if not os.path.isdir(f"{tree.root}/{path}"):
        return False
    if not tree.is_link(path):
        return True
    target = (tree.root / path).resolve()
    above = [(tree.root / ancestor).resolve() for ancestor in ancestry(path)[1:]]
    return tree.leads_out(path) and not any(place.is_relative_to(target) for place in above)


def _walk(tree: Tree, directory: str) -> Iterator[str]:
    for path in tree.entries(directory):
        if _is_directory(tree, path):
            yield from _walk(tree, path)
        else:
            yield path


def _size(tree: Tree, path: str) -> int:
    absolute = f"{tree.root}/{path}"
    return os.path.getsize(absolute) if os.path.isfile(absolute) else 0
