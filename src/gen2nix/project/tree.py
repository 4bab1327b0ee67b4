"""A checkout, and which of its files a flake sees. Paths are text, from the checkout's root."""

import os
import posixpath
import re
import shutil
import tempfile
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Literal

from gen2nix.runtime.freshness import is_tool_output
from gen2nix.tools import git, process

# A "linked" file lies behind a link that leads out of the checkout.
Status = Literal["tracked", "untracked", "ignored", "submodule", "linked"]

# Nix makes a URL of a repository's path. Some versions refuse other characters, or end it at them.
_SAFE_PATH = re.compile(r"[\w/.+@~-]+", re.ASCII)


def ancestry(path: str) -> list[str]:
    """Returns the path and each directory above it, up to "."."""
    paths = []
    while path.strip("/") not in (".", ""):  # A link's target may be absolute.
        paths.append(path)
        path = posixpath.dirname(path)
    return [*paths, "."]


def with_ancestors(paths: Iterable[str]) -> set[str]:
    found = set()
    for path in paths:
        found.update(ancestry(path))
    return found


def is_below(path: str, directories: Container[str]) -> bool:
    """Tells whether the path is one of the directories or lies in one."""
    return any(ancestor in directories for ancestor in ancestry(path))


def join(directory: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(directory, name))


class Tree:
    """Without git, the tree is a plain directory, and a flake in it sees every file."""

    def __init__(self, root: Path, *, has_git: bool) -> None:
        self.root = root
        self.has_git = has_git
        modes = git.tracked(root) if has_git else {}
        others = git.untracked(root) if has_git else []
        self.submodules = {path for path, mode in modes.items() if mode == git.SUBMODULE}
        # git names a repository that was merely cloned in here as a directory.
        self.submodules |= {path.removesuffix("/") for path in others if path.endswith("/")}
        self.tracked = modes.keys() - self.submodules
        self.untracked = {path for path in others if not path.endswith("/")}
        self._submodule_trees: dict[str, Tree] = {}
        self._holding_tracked = with_ancestors(modes)

    def relative(self, path: Path) -> str:
        return os.path.relpath(path, self.root)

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
        for ancestor in reversed(ancestry(path)):
            if ancestor in self.submodules and ancestor != path:
                return self._submodule(ancestor).is_ignored(os.path.relpath(path, ancestor))
            if self.leads_out(ancestor):
                return not self._is_known_to_git(ancestor)
        return not self._is_known_to_git(path)

    def _is_known_to_git(self, path: str) -> bool:
        return path in self.tracked or path in self.untracked or path in self.submodules

    def _submodule(self, path: str) -> "Tree":
        if path not in self._submodule_trees:
            has_git = (self.root / path / ".git").exists()
            self._submodule_trees[path] = Tree(self.root / path, has_git=has_git)
        return self._submodule_trees[path]

    def is_shared(self, path: Path) -> bool:
        """Tells whether a file is in the flake, or will be once it is committed."""
        is_inside = path.is_relative_to(self.root)
        return is_inside and self.status(self.relative(path)) in ("tracked", "untracked")

    def look_again_at(self, path: Path) -> None:
        """Takes note of a file that was made since the tree was read."""
        name = self.relative(path)
        is_new = self.has_git and path.is_relative_to(self.root) and self.status(name) == "ignored"
        if is_new and not git.is_ignored(self.root, name):
            self.untracked.add(name)

    def holds_tracked(self, path: str) -> bool:
        return path in self._holding_tracked

    def is_link(self, path: str) -> bool:
        return os.path.islink(f"{self.root}/{path}")

    def leads_out(self, path: str) -> bool:
        """Tells whether the path is a link that would break in a copy of the tree."""
        if not self.is_link(path) or not os.path.exists(f"{self.root}/{path}"):
            return False
        return self.target(path).split("/")[0] in ("..", "")

    def target(self, link: str) -> str:
        return join(posixpath.dirname(link), os.readlink(self.root / link))

    def entries(self, directory: str) -> list[str]:
        """Returns the entries that are no tool's output. An unreadable directory has none."""
        try:
            paths = [join(directory, name) for name in sorted(os.listdir(self.root / directory))]
        except OSError:
            return []
        return list(filter(self._is_content, paths))

    def walk(self, directory: str) -> Iterator[str]:
        """Yields the files and links below a directory."""
        for path in self.entries(directory):
            if (self.root / path).is_dir() and not self.is_link(path):
                yield from self.walk(path)
            else:
                yield path

    def unignored(self, directory: str) -> list[str]:
        """Returns the files below a directory that git does not ignore."""
        if not self.has_git:
            return list(self.walk(directory))
        prefix = "" if directory == "." else f"{directory}/"
        paths = [path for path in (*self.tracked, *self.untracked) if path.startswith(prefix)]
        for submodule in self.submodules:
            if is_below(submodule, {directory}):
                paths += self.walk(submodule)
        return paths

    def without_tool_output(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if all(map(self._is_content, ancestry(path)[:-1]))]

    @cached_property
    def ignored(self) -> list[str]:
        """Returns the paths that git ignores. A directory stands for all that is in it."""
        return [path.removesuffix("/") for path in git.ignored(self.root)] if self.has_git else []

    @cached_property
    def exports(self) -> dict[str, set[str]]:
        """Returns the paths that have each attribute by which Nix may get another file."""
        names = ("export-ignore", "export-subst", "filter")  # Only the filter of LFS counts.
        if not any(posixpath.basename(path) == ".gitattributes" for path in self.tracked):
            return {name: set() for name in names}
        directories = [f"{path}/" for path in self._holding_tracked - self.tracked - {"."}]
        return git.with_attributes(self.root, [*self.tracked, *directories], *names)

    def _is_content(self, path: str) -> bool:
        if self.holds_tracked(path):
            return True
        absolute = f"{self.root}/{path}"
        is_plain = self.is_link(path) or os.path.isdir(absolute) or os.path.isfile(absolute)
        return is_plain and not is_tool_output(absolute)


def tree_of(directory: Path) -> Tree:
    """Returns the directory's checkout, passing over a repository (of dotfiles) that ignores it."""
    root = git.repository_root(directory)
    if root is None or (root != directory and git.is_ignored(directory, "pyproject.toml")):
        return Tree(directory, has_git=False)
    return Tree(root, has_git=True)


@contextmanager
def visible_to_nix(
    root: Path, untracked: Sequence[str] = (), replaced: Mapping[str, bytes] = {}
) -> Iterator[Path]:
    """Yields the flake's directory, or a copy where Nix cannot take the checkout itself.

    Nix sees there what git tracks, the `untracked` files, and the `replaced` ones, whose paths
    start from the flake. A build takes its files by content, so a copy gives the same store paths.
    """
    # An editable reads these from the checkout, and they would lie in the store for all to read.
    untracked = [path for path in untracked if not os.path.basename(path).startswith(".env")]
    if _SAFE_PATH.fullmatch(str(root)) and not untracked and not replaced:
        yield root
        return
    tree = tree_of(root)
    paths = {*(tree.tracked if tree.has_git else tree.walk(".")), *untracked}
    with process.run_directory():
        copy = Path(tempfile.mkdtemp(), "source")
        present = [path for path in paths if os.path.lexists(tree.root / path)]
        for path in present:
            (copy / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(tree.root / path, copy / path, follow_symlinks=False)
        for name, content in replaced.items():
            path = tree.relative(root / name)
            (copy / path).parent.mkdir(parents=True, exist_ok=True)
            (copy / path).unlink(missing_ok=True)
            (copy / path).write_bytes(content)
            present.append(path)
        if tree.has_git:
            git.init(copy)
            git.intend_to_add(copy, present)
        yield copy / root.relative_to(tree.root)
