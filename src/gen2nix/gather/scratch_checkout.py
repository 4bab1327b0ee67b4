"""A mirror is a scratch copy of a checkout, so that a backend cannot touch the user's files."""

import os
import posixpath
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

from gen2nix.project.tree import Tree, ancestry, is_below
from gen2nix.tools import git

# Checkouts hold data sets and models. What exceeds these limits is copied only once a backend
# has reached for it: until then a file is empty, and so is a directory.
_LARGE_FILE = 8 * 2**20
_LARGE_DIRECTORY = 32 * 2**20
_MANY_FILES = 10_000


class ScratchCheckout:
    def __init__(self, tree: Tree, top: Path, left_out: Collection[str]) -> None:
        self.tree = tree
        self.top = top
        self.links: set[str] = set()
        self.left_out = left_out
        self._files: set[str] = set()
        self._empty_files: set[str] = set()
        self._empty_directories: set[str] = set()
        top.mkdir()
        if tree.has_git:
            git.share_history(tree.top, top, tree.ignored)
        self._add_directory(".", None)
        self._commit()

    def fill(self, read: Iterable[str], listed: Iterable[str] | None) -> bool:
        """Copies what was put off and is wanted after all. A `listed` of None wants every directory.

        Returns whether there was any.
        """
        files = self._empty_files.intersection(read)
        near = set(map(posixpath.dirname, files))
        siblings = (path for path in self._empty_files if posixpath.dirname(path) in near)
        files |= {path for path in siblings if self._size(path) <= _LARGE_FILE}
        directories = self._empty_directories & set(
            self._empty_directories if listed is None else listed
        )
        self._empty_files -= files
        self._empty_directories -= directories
        for path in files:
            self._copy(path)
        for path in directories:
            self._add_directory(path, 0)
        if files:
            self._commit()
        return bool(files or directories)

    @contextmanager
    def hiding(self, paths: Sequence[str]) -> Iterator[None]:
        aside = {path: self.top.with_name(f"hidden-{n}") for n, path in enumerate(paths)}
        for path, hidden in aside.items():
            (self.top / path).rename(hidden)
        yield
        self._remove(paths)
        for path, hidden in aside.items():
            hidden.rename(self.top / path)

    def _remove(self, paths: Iterable[str]) -> None:
        for path in paths:
            if (self.top / path).is_dir() and not (self.top / path).is_symlink():
                shutil.rmtree(self.top / path, ignore_errors=True)
            else:
                (self.top / path).unlink(missing_ok=True)

    def restore(self, changed: Collection[str]) -> None:
        """Undoes what a backend wrote, so that the next one starts from the checkout too."""
        self._remove(changed)
        starts = tuple(f"{path}/" for path in changed)
        for path in (*self._files, *self.links):
            if path in changed or path.startswith(starts):
                self._copy(path)

    def _add_directory(self, directory: str, largest: int | None) -> None:
        """Copies a directory's files up to the size `largest`. None lets each directory decide."""
        (self.top / directory).mkdir(exist_ok=True)
        for path in self.tree.entries(directory):
            source = self.tree.top / path
            if path in self.left_out:
                continue
            if source.is_symlink() and (not self.tree.leads_out(path) or self._is_loop(path)):
                self.links.add(path)
                self._copy(path)
            elif source.is_file():
                self._files.add(path)
                if self._size(path) > (_LARGE_FILE if largest is None else largest):
                    self._empty_files.add(path)
                self._copy(path)
            elif not source.is_dir():
                continue
            elif largest is not None or (self.tree.holds_tracked(path) and not source.is_symlink()):
                self._add_directory(path, largest)
            elif len(files := list(islice(self.tree.walk(path), _MANY_FILES))) < _MANY_FILES:
                is_small = sum(map(self._size, files)) <= _LARGE_DIRECTORY
                self._add_directory(path, _LARGE_FILE if is_small else 0)
            else:
                (self.top / path).mkdir()
                self._empty_directories.add(path)

    def _is_loop(self, link: str) -> bool:
        target = (self.tree.top / link).resolve()
        above = list(ancestry(link))[1:]
        return any((self.tree.top / it).resolve().is_relative_to(target) for it in above)

    def _size(self, path: str) -> int:
        return os.path.getsize(self.tree.top / path) if os.path.isfile(self.tree.top / path) else 0

    def _copy(self, path: str) -> None:
        target = self.top / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)
        if path in self.links:
            target.symlink_to(os.readlink(self.tree.top / path))
        elif path in self._empty_files:
            target.touch()
        else:
            with suppress(PermissionError):  # The user's own build could not read it either.
                shutil.copy2(self.tree.top / path, target)
                target.chmod(target.stat().st_mode | 0o200)

    def _commit(self) -> None:
        tree = self.tree
        if tree.has_git:
            paths = self._files | self.links
            known = [p for p in paths if p in tree.tracked or is_below(p, tree.submodules)]
            git.pass_for_head(self.top, [p for p in known if os.path.lexists(self.top / p)])
