"""The checkouts that the flake and its local packages lie in."""

from collections.abc import Iterable
from pathlib import Path

from gen2nix.model.constants import GENERATED
from gen2nix.model.errors import Gen2nixError
from gen2nix.project.local_package import LocalPackage
from gen2nix.project.tree import tree_of
from gen2nix.project.uv_project import Project
from gen2nix.tools import git

OF_THE_FLAKE = ("flake.lock", "flake.nix", GENERATED)


class Checkouts:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.flake = tree_of(root)
        self.marked: set[str] = set()
        self._trees = {self.flake.top: self.flake}
        self._sites: dict[tuple[Path, str], LocalPackage] = {}

    def site(self, project: Project, path: str) -> LocalPackage:
        key = project.directory, path
        if key not in self._sites:
            self._sites[key] = self._find(project, (project.directory / path).resolve())
        return self._sites[key]

    def untracked(self, paths: Iterable[Path]) -> list[str]:
        """Returns those of the files that the flake's git could track and does not."""
        flake = self.flake
        files = (it for it in paths if it.is_file() or it.is_symlink())
        names = {flake.relative(it) for it in files if it.is_relative_to(flake.top)}
        found = (it for it in names - self.marked if flake.status(it) in ("untracked", "ignored"))
        return sorted(found)

    def mark(self, paths: Iterable[Path]) -> None:
        if names := self.untracked(paths):
            git.intend_to_add(self.flake.top, names)
            self.marked.update(names)

    def forget_line_ends(self, paths: Iterable[Path]) -> None:
        """Keeps git from calling a file modified that it checked out with CRLF and we wrote."""
        if self.flake.has_git:
            git.refresh(self.flake.top, set(map(self.flake.relative, paths)))

    def check_flake_is_visible(self) -> None:
        if not self.flake.has_git and (top := git.top(self.root)):
            raise Gen2nixError(
                f"the git repository at {top} ignores this project, so `nix build` sees none of "
                f"it. Run `git init` in {self.root}, then `gen2nix update`."
            )

    def _find(self, project: Project, directory: Path) -> LocalPackage:
        if not directory.is_dir():
            raise Gen2nixError(f"{directory} is not there. Put it back, or run `uv lock`.")
        flake = self.flake
        if directory.is_relative_to(flake.top) and (
            not flake.has_git or git.top(directory) == flake.top
        ):
            tree = flake
        else:
            tree = tree_of(directory)
            tree = self._trees.setdefault(tree.top, tree)
        paths = [it.resolve() for it in (*project.local_directories(), project.lock_path)]
        paths += [self.root / name for name in OF_THE_FLAKE]
        neighbours = (tree.relative(path) for path in paths if path.is_relative_to(tree.top))
        return LocalPackage(tree, flake, self.root, tree.relative(directory), frozenset(neighbours))
