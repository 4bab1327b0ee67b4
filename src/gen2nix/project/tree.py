"""A checkout, and which of its files a flake sees. Paths are text, from the checkout's top."""

import os
import posixpath
import re
import shutil
import tempfile
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Literal

from gen2nix.project.tool_output import is_tool_output
from gen2nix.tools import git, process

Status = Literal["tracked", "untracked", "ignored", "submodule", "linked"]

# Nix makes a URL of a repository's path. Some versions refuse other characters, or end it at them.
_SAFE_PATH = re.compile(r"[\w/.+@~-]+", re.ASCII)


def ancestry(path: str) -> Iterator[str]:
    """Yields the path and each directory above it, up to "."."""
    while path.strip("/") not in (".", ""):  # A link's target may be absolute.
        yield path
        path = posixpath.dirname(path) or "."
    yield "."


def is_below(path: str, directories: Container[str]) -> bool:
    return any(it in directories for it in ancestry(path))


def join(directory: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(directory, name))


class Tree:
    """Without git, the tree is a plain directory, and a flake in it sees every file."""

    def __init__(self, top: Path, *, has_git: bool) -> None:
        self.top = top
        self.has_git = has_git
        modes = git.tracked(top) if has_git else {}
        others = git.untracked(top) if has_git else []
        self.submodules = {path for path, mode in modes.items() if mode == git.SUBMODULE}
        # git names a repository that was merely cloned in here as a directory.
        self.submodules |= {path.removesuffix("/") for path in others if path.endswith("/")}
        self.tracked = modes.keys() - self.submodules
        self.untracked = {path for path in others if not path.endswith("/")}
        self._inner: dict[str, Tree] = {}
        self._holding_tracked = {it for path in modes for it in ancestry(path)}

    def relative(self, path: Path) -> str:
        return os.path.relpath(path, self.top)

    def status(self, path: str) -> Status:
        if any(map(self.leads_out, ancestry(path))):
            return "linked"
        if path in self.tracked or not self.has_git:
            return "tracked"
        if is_below(path, self.submodules):
            return "submodule"
        return "untracked" if path in self.untracked else "ignored"

    def is_ignored(self, path: str) -> bool:
        """Unlike `status`, this also looks at a link that leads out, and into a submodule."""
        if not self.has_git:
            return False
        module = next((it for it in list(ancestry(path))[1:] if it in self.submodules), None)
        if module is None:
            link = next(filter(self.leads_out, list(ancestry(path))[::-1]), path)
            return all(link not in it for it in (self.tracked, self.untracked, self.submodules))
        if module not in self._inner:
            has_git = (self.top / module / ".git").exists()
            self._inner[module] = Tree(self.top / module, has_git=has_git)
        return self._inner[module].is_ignored(os.path.relpath(path, module))

    def is_shared(self, path: Path) -> bool:
        """Tells whether a file is in the flake, or will be once it is committed."""
        is_inside = path.is_relative_to(self.top)
        return is_inside and self.status(self.relative(path)) in ("tracked", "untracked")

    def look_again_at(self, path: Path) -> None:
        """Takes note of a file that was made since the tree was read."""
        name = self.relative(path)
        is_new = self.has_git and path.is_relative_to(self.top) and self.status(name) == "ignored"
        if is_new and not git.is_ignored(self.top, name):
            self.untracked.add(name)

    def holds_tracked(self, path: str) -> bool:
        return path in self._holding_tracked

    def leads_out(self, path: str) -> bool:
        """Tells whether the path is a link that would break in a copy of the tree."""
        link = f"{self.top}/{path}"
        if not os.path.islink(link) or not os.path.exists(link):
            return False
        return self.target(path).split("/")[0] in ("..", "")

    def target(self, link: str) -> str:
        return join(posixpath.dirname(link), os.readlink(self.top / link))

    def entries(self, directory: str) -> list[str]:
        """Returns the entries that are not litter. A directory that cannot be read has none."""
        try:
            paths = [join(directory, name) for name in sorted(os.listdir(self.top / directory))]
        except OSError:
            return []
        return list(filter(self._is_content, paths))

    def walk(self, directory: str) -> Iterator[str]:
        """Yields the files and links below a directory."""
        for path in self.entries(directory):
            if (self.top / path).is_dir() and not (self.top / path).is_symlink():
                yield from self.walk(path)
            else:
                yield path

    def unignored(self, directory: str) -> list[str]:
        """Returns the files below a directory that git does not ignore."""
        if not self.has_git:
            return list(self.walk(directory))
        start = "" if directory == "." else f"{directory}/"
        paths = [path for path in (*self.tracked, *self.untracked) if path.startswith(start)]
        inner = (it for it in self.submodules if is_below(it, {directory}))
        return [*paths, *(path for it in inner for path in self.walk(it))]

    def without_tool_output(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if all(map(self._is_content, list(ancestry(path))[:-1]))]

    @cached_property
    def ignored(self) -> list[str]:
        """Returns the paths that git ignores. A directory stands for all that is in it."""
        return [path.removesuffix("/") for path in git.ignored(self.top)] if self.has_git else []

    @cached_property
    def exports(self) -> dict[str, set[str]]:
        """Returns the paths that have each attribute by which Nix may get another file."""
        names = ("export-ignore", "export-subst", "filter")  # Only the filter of LFS counts.
        if not any(posixpath.basename(path) == ".gitattributes" for path in self.tracked):
            return {name: set() for name in names}
        directories = (f"{path}/" for path in self._holding_tracked - self.tracked - {"."})
        return git.with_attributes(self.top, [*self.tracked, *directories], *names)

    def _is_content(self, path: str) -> bool:
        if self.holds_tracked(path):
            return True
        full = f"{self.top}/{path}"
        is_plain = os.path.islink(full) or os.path.isdir(full) or os.path.isfile(full)
        return is_plain and not is_tool_output(full)


def tree_of(directory: Path) -> Tree:
    """Returns the directory's checkout, passing over a repository (of dotfiles) that ignores it."""
    top = git.top(directory)
    if top is None or (top != directory and git.is_ignored(directory, "pyproject.toml")):
        return Tree(directory, has_git=False)
    return Tree(top, has_git=True)


@contextmanager
def visible_to_nix(root: Path, untracked: Sequence[str] = ()) -> Iterator[Path]:
    """Yields the flake's directory, where Nix sees what git tracks and the `untracked` files.

    A build takes its files by their content, so it gives the same store paths in a copy.
    """
    # An editable reads these from the checkout, and they would lie in the store for all to read.
    untracked = [path for path in untracked if not os.path.basename(path).startswith(".env")]
    if _SAFE_PATH.fullmatch(str(root)) and not untracked:
        yield root
        return
    tree = tree_of(root)
    paths = {*(tree.tracked if tree.has_git else tree.walk(".")), *untracked}
    with process.run_directory():
        copy = Path(tempfile.mkdtemp(), "source")
        present = [path for path in paths if os.path.lexists(tree.top / path)]
        for path in present:
            (copy / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(tree.top / path, copy / path, follow_symlinks=False)
        if tree.has_git:
            git.init(copy)
            git.intend_to_add(copy, present)
        yield copy / root.relative_to(tree.top)
