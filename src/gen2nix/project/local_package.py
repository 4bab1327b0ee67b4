"""Says where a local package lies: in which checkout, and how the flake stands to that."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import cast

from gen2nix.inspect import source
from gen2nix.model.facts import Facts, Source
from gen2nix.project import digests
from gen2nix.project.tree import Tree, is_below, join
from gen2nix.tools.textfiles import text_of


@dataclass(frozen=True)
class LocalPackage:
    tree: Tree  # This is the innermost checkout around the package.
    flake: Tree
    flake_root: Path
    place: str  # This path, like the others, starts from the top of `tree`.
    neighbours: frozenset[str]  # These are the other local packages and the flake's own files.

    @property
    def directory(self) -> Path:
        return self.tree.top / self.place

    @property
    def is_in_flake(self) -> bool:
        return self.tree.top.is_relative_to(self.flake.top)

    @property
    def outermost(self) -> Path:
        """Returns the top of its checkout, or for a submodule of the flake's checkout."""
        return self.flake.top if self.is_in_flake else self.tree.top

    @cached_property
    def is_ignored(self) -> bool:
        """Tells whether git ignores the whole package, which says nothing of any one file."""
        names = (join(self.place, name) for name in ("pyproject.toml", "setup.py"))
        return all(self.tree.status(name) == "ignored" for name in names) and self.tree.has_git

    @cached_property
    def nested(self) -> frozenset[str]:
        """Returns the parts of its directory that are not its own, whose edits must not rebuild it."""
        return frozenset(it for it in self.neighbours - {self.place} if is_below(it, {self.place}))

    def is_own(self, path: str) -> bool:
        return is_below(path, {self.place}) and not is_below(path, self.nested)

    def is_of_a_neighbour(self, path: str) -> bool:
        return is_below(path, {p for p in self.neighbours if not is_below(self.place, {p})})

    def inside(self, paths: Iterable[str]) -> list[str]:
        """Returns the paths relative to the package's directory."""
        return sorted(os.path.relpath(path, self.place) for path in paths)

    @cached_property
    def files(self) -> list[str]:
        found = self.tree.walk(self.place) if self.is_ignored else self.tree.unignored(self.place)
        present = (p for p in found if self.is_own(p) and os.path.lexists(f"{self.tree.top}/{p}"))
        return self.tree.without_tool_output(present)

    @cached_property
    def facts(self) -> Facts:
        files, label = self.inside(self.files), str(self.directory)
        return source.inspect_directory(self.tree.top, self.directory, label, files, self.outermost)

    @cached_property
    def build_settings(self) -> list[digests.Leaf]:
        return digests.build_settings(self.directory, cast(Source, self.facts.source).requires)

    @cached_property
    def source(self) -> Source:
        found = cast(Source, self.facts.source)
        texts = [text_of(self.directory / name) for name in ("setup.py", "setup.cfg")]
        settings = (self.build_settings, texts)
        fingerprint = hashlib.sha256(repr(settings).encode()).hexdigest()[:16]
        return found.model_copy(update={"fingerprint": fingerprint})
