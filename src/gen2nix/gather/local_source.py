"""Finds the files of its checkout that a local package is built from.

The right wheel is the one that the backend makes from the whole checkout, as under uv. We build it
again from the files that it seems to come from, and add more until the two wheels are equal: the
rest of the package's directory, and then of the repository. An ignored file is never added unless
the `sources` setting names it.
"""

import os
import posixpath
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Literal, get_args

from gen2nix.gather.scratch_checkout import survey, survey_whole
from gen2nix.inspect.hints import is_code
from gen2nix.model.record import Extent
from gen2nix.project.build_scripts import BuildScripts, may_be_taken, may_hold_secrets
from gen2nix.project.checkouts import LocalPackage
from gen2nix.project.tree import ancestry, is_below, join
from gen2nix.runtime.freshness import file_digest

# A flake sees a "plain" file as it is. Only a copy in the store can supply a "copy".
Kind = Literal["plain", "copy", "untracked", "ignored"]

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "hatch.toml", "MANIFEST.in")


@dataclass(frozen=True)
class SourceChoice:
    """The files that gave the right wheel. Paths start from the repository's root."""

    files: list[str]
    scope: list[str]  # The wheel, the build's settings or its scripts point to these paths.
    extent: Extent
    shipped: list[str] = field(default_factory=list)  # The wheel holds these of the files.
    ignored: list[str] = field(default_factory=list)  # The wheel depends on these files too.
    differing: list[str] = field(default_factory=list)  # No choice gave these files of the wheel.


@dataclass(frozen=True)
class _Step:
    files: set[str]
    extent: Extent = "entries"
    scope: set[str] = field(default_factory=set)


def is_named_by(package: LocalPackage, path: str, patterns: Iterable[str]) -> bool:
    """Tells whether a glob of a package's setting matches the path or a directory above it."""
    for name in ancestry(os.path.relpath(path, package.subdirectory)):
        if any(fnmatchcase(name, pattern) for pattern in patterns):
            return True
    return False


class SourceFinder:
    def __init__(
        self,
        package: LocalPackage,
        surveyed: Mapping[str, bool],
        named: Collection[str],
        without: Collection[str],
    ) -> None:
        """`surveyed` is the whole checkout, and the `sources` setting gives the `named` paths."""
        self._package = package
        self._tree = package.tree
        self._named = set(named)
        self._without = without
        self._scripts = BuildScripts(package)
        self.checkout = dict(surveyed)
        if not self._tree.holds_tracked(package.subdirectory):
            self.checkout |= survey(self._tree, package.subdirectory)
        mentioned = [path for path in self._scripts.mentioned if (self._tree.root / path).is_file()]
        self._add_whole([*named, *self._tree.without_tool_output(mentioned)])

    def _add_whole(self, paths: Iterable[str]) -> None:
        for path in paths:
            self.checkout |= survey_whole(self._tree, path)
        unwanted = _below(self.checkout, self._package.flake_paths)
        for path in self.checkout if self._without else ():
            is_refused = is_named_by(self._package, path, self._without)
            if is_refused and self._kind(path) == "ignored" and not is_below(path, self._named):
                unwanted.add(path)
        for path in unwanted:
            del self.checkout[path]
        inside = _below(self.checkout, {self._package.subdirectory})
        self._own = inside - _below(inside, self._package.nested)

    def complete(self, wheel: Mapping[str, str]) -> bool:
        """Lifts the limits on what the wheel comes from. Tells whether that adds anything."""
        before = dict(self.checkout)
        outermost = set()
        for path in self._shipped(wheel):
            if path not in self._tree.tracked and self._kind(path) != "ignored":
                untracked = [above for above in ancestry(path) if self._is_abridged(above)]
                outermost.add(untracked[-1] if untracked else path)
        self._add_whole(outermost)
        return self.checkout != before

    def _is_abridged(self, path: str) -> bool:
        is_untracked = self._tree.leads_out(path) or not self._tree.holds_tracked(path)
        return is_untracked and may_be_taken(self._package, path)

    def without_a_wheel(self) -> SourceChoice:
        """Returns the best guess for a package whose trial build fails."""
        scope = self._scope(set())
        files = self._select(self._own | self._in(scope), "plain", "copy") | self._in(self._named)
        return SourceChoice(sorted(files), sorted(scope), "directory")

    def choose(
        self,
        wheel: Mapping[str, str],
        earlier: Collection[str],
        differing_with: Callable[[Mapping[str, bool]], list[str]],
    ) -> SourceChoice:
        """Tries ever more files. `differing_with` builds from some, and compares with the wheel.

        An `earlier` plan took some paths outside the package.
        """
        shipped = self._shipped(wheel)
        scope = self._scope(shipped)
        files = self._likely_files(shipped, scope)
        extent: Extent = "directory" if self._is_compiled else "entries"
        first = SourceChoice(sorted(files), sorted(scope), extent, sorted(shipped & files))

        steps = self._steps(shipped, set(scope), earlier)
        drafts = {path for path in shipped & self._in(scope) if self._kind(path) == "untracked"}
        while differing := differing_with({path: self.checkout[path] for path in files}):
            # An untracked file that the wheel still lacks is needed, unlike one that a build made.
            lacking = {path for path in drafts - files if _endings(path) & set(differing)}
            if lacking:
                files |= lacking
                continue
            step = next((step for step in steps if not step.files <= files), None)
            if step is None:
                break
            files |= step.files
            scope |= step.scope
            extent = max(extent, step.extent, key=get_args(Extent).index)
        if not differing:
            return SourceChoice(sorted(files), sorted(scope), extent, sorted(shipped & files))
        left_out = self.checkout.keys() - files
        if left_out and not differing_with(self.checkout):
            return replace(first, ignored=self._to_blame(left_out, shipped, differing))
        return replace(first, differing=differing)

    def _likely_files(self, shipped: set[str], scope: set[str]) -> set[str]:
        files = self._select(self._in(scope), "plain")
        if self._is_compiled:
            # Leaving out the other modules shows that an edit of one need not compile anything.
            modules = {path for path in self._own if path.endswith(".py")}
            files |= self._select(self._own, "plain")
            files -= modules - self._scripts.texts.keys()
        named = self._in(self._named)
        for path in (shipped & self._in(scope)) | named:
            kinds = ("plain", "copy", "untracked") if path in named else ("plain", "copy")
            is_asked_for = path in self._named or (path in named and path in shipped)
            if is_asked_for or self._kind(path) in kinds:
                files.add(path)
        manifests = {join(self._package.subdirectory, name) for name in _MANIFESTS}
        return files | self._select(manifests & self._own, "untracked")

    def _steps(
        self, shipped: set[str], scope: set[str], earlier: Collection[str]
    ) -> Iterator[_Step]:
        """Yields more files to try: the likeliest first, and the most private last."""
        in_scope = self._in(scope)
        untracked = self._select(in_scope, "untracked")
        code = {path for path in untracked if is_code(path) or path.endswith(".rs")}
        links = set(filter(self._tree.is_link, untracked))
        yield _Step(untracked & (shipped | self._scripts.texts.keys() | code | links))
        yield _Step(untracked & (self._scripts.mentioned | scope))
        yield _Step(self._select(in_scope, "plain", "copy") | self._in(self._named))
        for outside in (set(earlier), self._settings_above()):
            yield _Step(self._select(self._in(outside), "plain"), scope=outside)
        yield _Step(self._select(self._own, "plain"), "directory")
        yield _Step(self._select(self.checkout, "plain"), "repository")
        yield _Step(self._select(self._own, "copy", "untracked"), "directory")
        yield _Step(self._select(self.checkout, "copy", "untracked"), "repository")
        yield _Step({path for path in self.checkout if self._kind(path) == "plain"}, "repository")

    def _settings_above(self) -> set[str]:
        """Returns what tools look for above the package: ignore files, and a cargo workspace."""
        names = [".gitignore"]
        paths = set()
        if "rust" in self._package.source.languages:
            names += ["Cargo.toml", "Cargo.lock", ".cargo"]
            manifests = [path for path in self._tree.tracked if path.endswith("/Cargo.toml")]
            paths = set(map(posixpath.dirname, manifests))
        for directory in ancestry(self._package.subdirectory)[1:]:
            paths |= {join(directory, name) for name in names}
        others = {path for path in paths if not self._package.is_own(path)}
        return {path for path in others if may_be_taken(self._package, path)}

    def _to_blame(self, left_out: set[str], shipped: set[str], differing: list[str]) -> list[str]:
        """Returns those of the files left out that the wheel most likely depends on."""
        own = left_out & self._own
        log = "\n".join(differing)
        in_log = {path for path in own if posixpath.basename(path) in log}
        for suspects in (left_out & shipped, left_out & self._scripts.mentioned, in_log, own):
            if suspects:
                return sorted(suspects)
        return sorted(left_out)

    def _shipped(self, wheel: Mapping[str, str]) -> set[str]:
        """Returns the files that the wheel seems to hold: by their path, or by their content."""
        hashes = set(wheel.values())
        shipped = set()
        for path in self._own | self._in(self._scope(set()) | self._link_targets(self._own)):
            file = self._tree.root / path
            has_the_path = any(ending in wheel for ending in _endings(path))
            # All empty files are equal, so their content says nothing.
            may_tell = self.checkout[path] and file.is_file() and file.stat().st_size > 0
            if has_the_path or (may_tell and file_digest(file) in hashes):
                shipped.add(path)
        return shipped

    def _scope(self, shipped: set[str]) -> set[str]:
        """Returns top-level entries of the package's directory, and paths outside it."""
        package = self._package
        paths = (shipped & self._own) | self._scripts.mentioned | self._named
        paths |= {
            *self._scripts.texts,
            *(join(package.subdirectory, name) for name in (*_MANIFESTS, ".gitignore")),
        }
        if self._is_compiled:
            paths |= {path for path in package.files if is_code(path) or path.endswith(".rs")}
        scope: set[str] = set()
        while new := set(map(self._entry_of, paths)) - scope:
            scope |= new
            paths = self._link_targets(self._in(new))
        return scope

    def _entry_of(self, path: str) -> str:
        package = self._package
        if not package.is_own(path):
            return path
        return join(package.subdirectory, os.path.relpath(path, package.subdirectory).split("/")[0])

    def _link_targets(self, paths: Iterable[str]) -> set[str]:
        links = filter(self._tree.is_link, paths)
        targets = {self._tree.target(link) for link in links if self._kind(link) != "ignored"}
        return {target for target in targets if may_be_taken(self._package, target)}

    def _in(self, paths: Collection[str]) -> set[str]:
        """Returns the files at or below the paths. An own path does not lead into a neighbour."""
        outside = {path for path in paths if not self._package.is_own(path)}
        return _below(self._own, paths) | _below(self.checkout, outside)

    def _select(self, paths: Iterable[str], *kinds: Kind) -> set[str]:
        return {path for path in paths if self._kind(path) in kinds and not may_hold_secrets(path)}

    def _kind(self, path: str) -> Kind:
        tree = self._tree
        if self._package.is_ignored and self._package.is_own(path):
            return "plain"
        if path in tree.tracked and not tree.is_link(path):
            return "copy" if is_below(path, tree.exports["export-ignore"]) else "plain"
        if tree.is_ignored(path):
            return "ignored"
        kinds: dict[str, Kind] = {"tracked": "plain", "untracked": "untracked"}
        return kinds.get(tree.status(path), "copy")

    @property
    def _is_compiled(self) -> bool:
        return "c" in self._package.source.languages


def _endings(path: str) -> set[str]:
    """Returns the names that a wheel may have for the file."""
    parts = path.split("/")
    return {"/".join(parts[start:]) for start in range(len(parts))}


def _below(files: Iterable[str], paths: Collection[str]) -> set[str]:
    if "." in paths:
        return set(files)
    prefixes = tuple(f"{path}/" for path in paths)
    return {file for file in files if file in paths or file.startswith(prefixes)}
