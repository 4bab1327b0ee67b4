"""The checkouts that the flake and its local packages lie in, and where each package lies."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import cast

from gen2nix import data
from gen2nix.inspect import source
from gen2nix.model.constants import GENERATED
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.facts import Facts, Source
from gen2nix.model.record import SourceFiles
from gen2nix.model.text import short_hash
from gen2nix.project.tree import Tree, is_below, join, tree_of
from gen2nix.project.uv_project import Project
from gen2nix.tools import git
from gen2nix.tools.textfiles import read_toml, text_of

_FLAKE_PATHS = ("flake.lock", "flake.nix", GENERATED)


@dataclass(frozen=True)
class LocalPackage:
    """A package in a directory of this machine. Its paths start from the root of `tree`."""

    tree: Tree  # The innermost checkout around the package may be a submodule of the flake's.
    flake: Tree
    flake_root: Path
    subdirectory: str
    neighbours: frozenset[str]  # Other local packages, the lock and the flake's files lie here.

    @property
    def directory(self) -> Path:
        return self.tree.root / self.subdirectory

    @property
    def is_in_flake(self) -> bool:
        return self.tree.root.is_relative_to(self.flake.root)

    @property
    def outermost(self) -> Path:
        """Returns the root of its checkout, or for a submodule of the flake's checkout."""
        return self.flake.root if self.is_in_flake else self.tree.root

    @cached_property
    def flake_paths(self) -> frozenset[str]:
        """Returns the flake's own files, which are no part of any package."""
        return frozenset(self.tree.relative(self.flake_root / name) for name in _FLAKE_PATHS)

    @cached_property
    def is_ignored(self) -> bool:
        """Tells whether git ignores the whole package, which says nothing of any one file."""
        manifests = [join(self.subdirectory, name) for name in ("pyproject.toml", "setup.py")]
        return self.tree.has_git and all(self.tree.status(path) == "ignored" for path in manifests)

    @cached_property
    def nested(self) -> frozenset[str]:
        """Returns the parts of its directory that are not its own, so that no edit rebuilds it."""
        others = self.neighbours - {self.subdirectory}
        return frozenset(path for path in others if is_below(path, {self.subdirectory}))

    def is_own(self, path: str) -> bool:
        return is_below(path, {self.subdirectory}) and not is_below(path, self.nested)

    def taken(self, files: SourceFiles) -> set[str]:
        """Returns the paths that the wheel comes from, from the top of the tree."""
        return {*files.outside, *(join(self.subdirectory, entry) for entry in files.entries)}

    def inside(self, paths: Iterable[str]) -> list[str]:
        """Returns the paths relative to the package's directory."""
        return sorted(os.path.relpath(path, self.subdirectory) for path in paths)

    def input_name(self, kind: str, path: str) -> str:
        """Names a path as an input of runtime/freshness.py."""
        return f"{kind}:{os.path.relpath(self.tree.root / path, self.flake_root)}"

    @cached_property
    def files(self) -> list[str]:
        """Returns its own files that git does not ignore."""
        if self.is_ignored:
            paths = list(self.tree.walk(self.subdirectory))
        else:
            paths = self.tree.unignored(self.subdirectory)
        present = [path for path in paths if os.path.lexists(f"{self.tree.root}/{path}")]
        return self.tree.without_tool_output(filter(self.is_own, present))

    @cached_property
    def facts(self) -> Facts:
        files = self.inside(self.files)
        label = str(self.directory)
        return source.inspect_directory(
            self.tree.root, self.directory, label, files, self.outermost
        )

    @cached_property
    def build_settings(self) -> list[tuple[str, str]]:
        """Returns the dotted keys that steer its backend, with their values as text."""
        keys = data.read("inputs.toml")
        documents = {}
        for name, prefix in (("pyproject.toml", ""), ("hatch.toml", "tool.hatch")):
            if (self.directory / name).is_file():
                documents[prefix] = read_toml(self.directory / name)

        # The table of a tool that we do not know counts whole, if the build requires that tool.
        watched = list(keys["build"])
        requires = str(cast(Source, self.facts.source).requires)
        for tool in documents.get("", {}).get("tool", {}):
            is_known = any(_is_within(key, [f"tool.{tool}"]) for key in keys["build"])
            if tool in requires and not is_known:
                watched.append(f"tool.{tool}")

        settings = []
        for prefix, document in documents.items():
            for key, value in _leaves(prefix, document):
                if _is_within(key, watched) and not _is_within(key, keys["except"]):
                    settings.append((key, value))
        return sorted(settings)

    @cached_property
    def source(self) -> Source:
        scripts = [text_of(self.directory / name) for name in ("setup.py", "setup.cfg")]
        fingerprint = short_hash(repr((self.build_settings, scripts)))
        return cast(Source, self.facts.source).model_copy(update={"fingerprint": fingerprint})


class Checkouts:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.flake = tree_of(root)
        self.marked: set[str] = set()
        self._trees = {self.flake.root: self.flake}
        self._packages: dict[tuple[Path, str], LocalPackage] = {}

    def package(self, project: Project, path: str) -> LocalPackage:
        key = project.directory, path
        if key not in self._packages:
            self._packages[key] = self._find(project, (project.directory / path).resolve())
        return self._packages[key]

    def untracked(self, paths: Iterable[Path]) -> list[str]:
        """Returns those of the files that the flake's git could track and does not."""
        names = set()
        for path in paths:
            if (path.is_file() or path.is_symlink()) and path.is_relative_to(self.flake.root):
                names.add(self.flake.relative(path))
        names -= self.marked
        return sorted(name for name in names if self.flake.status(name) in ("untracked", "ignored"))

    def mark(self, paths: Iterable[Path]) -> None:
        """Runs `git add --intent-to-add` for those that git does not track."""
        if names := self.untracked(paths):
            git.intend_to_add(self.flake.root, names)
            self.marked.update(names)

    def forget_line_ends(self, paths: Iterable[Path]) -> None:
        """Keeps git from calling a file modified that it checked out with CRLF and we wrote."""
        if self.flake.has_git:
            git.refresh(self.flake.root, set(map(self.flake.relative, paths)))

    def check_flake_is_visible(self) -> None:
        if not self.flake.has_git and (repository := git.repository_root(self.root)):
            raise Gen2nixError(
                f"the git repository at {repository} ignores this project, so `nix build` sees "
                f"none of it. Run `git init` in {self.root}, then `gen2nix update`."
            )

    def _find(self, project: Project, directory: Path) -> LocalPackage:
        if not directory.is_dir():
            raise Gen2nixError(f"{directory} is not there. Put it back, or run `uv lock`.")
        tree = self._tree_around(directory)
        paths = [path.resolve() for path in (*project.local_directories(), project.lock_path)]
        paths += [self.root / name for name in _FLAKE_PATHS]
        neighbours = frozenset(
            tree.relative(path) for path in paths if path.is_relative_to(tree.root)
        )
        return LocalPackage(tree, self.flake, self.root, tree.relative(directory), neighbours)

    def _tree_around(self, directory: Path) -> Tree:
        flake = self.flake
        is_inside = directory.is_relative_to(flake.root)
        if is_inside and (not flake.has_git or git.repository_root(directory) == flake.root):
            return flake
        tree = tree_of(directory)
        return self._trees.setdefault(tree.root, tree)


def _is_within(key: str, tables: Iterable[str]) -> bool:
    return any(f"{key}.".startswith(f"{table}.") for table in tables)


def _leaves(key: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _leaves(f"{key}.{name}" if key else name, item)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(key, item)
    else:
        yield key, value if isinstance(value, str) else str(value).lower()
