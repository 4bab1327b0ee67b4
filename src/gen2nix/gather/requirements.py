"""Locks and pins what uv.lock does not name: build requirements and our own tools."""

import os
import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gen2nix import data
from gen2nix.builders.install import archives
from gen2nix.fetch.store import store_path, with_hash
from gen2nix.gather.context import Context
from gen2nix.inspect.artifacts import inspect
from gen2nix.model.artifacts import (
    Artifact,
    Download,
    File,
    GitTree,
    GitUrl,
    LocalDirectory,
    downloads,
)
from gen2nix.model.credentials import redact_urls
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.packages import Node, Target
from gen2nix.model.record import lock_key
from gen2nix.model.text import short_hash
from gen2nix.project import build_requirements, select
from gen2nix.project.build_requirements import SourcesTable, join_sources, sources_table
from gen2nix.runtime.freshness import file_digest
from gen2nix.tools.textfiles import read_toml

# A resolver locks requirements, with more flags for uv.
_Resolver = Callable[[Sequence[str], Sequence[str]], select.Pylock]
_ROUTED = "from sources"


def _key(requirements: Sequence[str], terms: Sequence[str]) -> str:
    return lock_key(", ".join([*sorted(set(requirements)), *terms]))


def _unrouted(key: str) -> str:
    return key.partition(f", {_ROUTED} ")[0]


def _files(artifacts: Sequence[Artifact]) -> list[File]:
    return [artifact for artifact in artifacts if isinstance(artifact, File)]


class Requirements:
    def __init__(
        self, context: Context, target: Target, earlier: Mapping[str, tuple[Artifact, ...]] = {}
    ) -> None:
        self._context = context
        self._store = context.store
        self._target = target
        self._known = dict(earlier)
        self._renewed: set[str] = set()
        self.used: dict[str, tuple[Artifact, ...]] = {}
        self.paths: set[Path] = set()  # Requirements are taken from these files and directories.

    def tools(self, requirements: Sequence[str]) -> list[File]:
        def resolver(listed: Sequence[str], flags: Sequence[str]) -> select.Pylock:
            return build_requirements.for_tools(self._context.project, self._target, listed, flags)

        return _files(self._lock(requirements, [], resolver))

    def step_tools(self) -> list[File]:
        """Returns the wheels that the build steps import, less those that this Python lacks."""
        table = data.system()
        required = [*table.tools, *table.tools_added.get(self._target.flavour, [])]
        if _key(required, []) not in self._known:
            try:
                return self.tools([*required, *table.optional_tools])
            except Gen2nixError as error:
                if not isinstance(error, select.NoFileError) and "No solution" not in str(error):
                    raise
        return self.tools(required)

    def tool(self, requirement: str) -> File:
        return self.tools([requirement])[0]

    def for_build(
        self, node: Node, requirements: Sequence[str], own: set[str], extra: set[str]
    ) -> tuple[Artifact, ...]:
        """Locks a build's requirements. The package names `own` itself, and the user `extra`."""
        context = self._context
        project = context.project
        sources = BuildSources.of(context, node, own, extra)
        self.paths.update(sources.paths())

        def resolver(listed: Sequence[str], flags: Sequence[str]) -> select.Pylock:
            table = sources.table(context)
            self._store.client.credentials.learn(table)
            return build_requirements.for_build(project, self._target, listed, flags, table)

        def is_allowed(artifact: Artifact) -> bool:
            forbidding = "no-binary" if artifact.source == "wheel" else "no-build"
            return not project.uv_flag_for(forbidding, artifact.name)

        terms = [f"with {text}" for text in sorted(build_requirements.build_constraints(project))]
        digest = sources.digest(project.directory)
        routed = [f"{_ROUTED} {digest}"] if digest else []
        # Builds with the same requirements share their pins, until one is upgraded alone.
        own_terms = [*terms, f"for {node.name}", *routed]
        is_named = node.name in (context.upgrade_build or ())
        has_own = context.upgrade_build != [] and _key(requirements, own_terms) in self._known
        terms = own_terms if is_named or has_own else [*terms, *routed]
        key = _key(requirements, terms)
        if requirements and context.renews_build_of(node.name) and key not in self._renewed:
            self._known[key] = tuple(self._resolve(resolver, requirements, "--refresh"))
            self._renewed.add(key)
        locked = self._lock(requirements, terms, resolver, is_allowed)
        build_requirements.check_hashes(project, requirements, locked)
        return locked

    def _lock(
        self,
        requirements: Sequence[str],
        terms: Sequence[str],
        resolver: _Resolver,
        is_allowed: Callable[[Artifact], bool] = lambda _: True,
    ) -> tuple[Artifact, ...]:
        if not requirements:
            return ()
        key = _key(requirements, terms)
        locked: Sequence[Artifact] | None = self._known.get(key)
        if locked is None or not all(map(is_allowed, locked)):
            self._store.require_fetching(f"the requirements {key} are new")
            # A change of the sources alone is no reason for newer versions.
            alike = [other for other in self._known if _unrouted(other) == _unrouted(key)]
            locked = self._resolve_near(
                resolver, requirements, self._known[alike[0]] if alike else ()
            )
        elif self._store.may_fetch and self._lack_urls(locked):
            resolved = self._resolve_near(resolver, requirements, locked)
            files = {file.file: file for file in _files(locked)}
            for download in downloads(resolved):
                if download.label in files:
                    self._store.note_url(files[download.label].sha256, download.url)
            if self._lack_urls(locked):  # The index has other files now.
                locked = resolved
        context = self._context
        locked = inspect(
            self._store,
            context.facts,
            locked,
            self._target.platform,
            remote_metadata=context.takes_remote_metadata,
        )
        self.used[key] = self._known[key] = locked
        return locked

    def _lack_urls(self, artifacts: Sequence[Artifact]) -> bool:
        return any(download.sha256 not in self._store.urls for download in downloads(artifacts))

    def _resolve_near(
        self, resolver: _Resolver, wanted: Sequence[str], earlier: Sequence[Artifact]
    ) -> list[Artifact]:
        """Keeps the earlier versions if they can still be had."""
        if pins := [f"{file.name}=={file.version}" for file in _files(earlier)]:
            with tempfile.NamedTemporaryFile("w", suffix=".txt") as file, suppress(Gen2nixError):
                print(*pins, sep="\n", file=file, flush=True)
                return self._resolve(resolver, wanted, f"--constraints={file.name}")
        return self._resolve(resolver, wanted)

    def _resolve(self, resolver: _Resolver, wanted: Sequence[str], *flags: str) -> list[Artifact]:
        pylock = resolver(wanted, flags)
        artifacts = select.select(self._context.project, pylock, self._target, lambda _: False)
        return [with_hash(artifact, []) for artifact in artifacts]


@dataclass(frozen=True)
class BuildSources:
    """Says where `tool.uv.sources` sends some of one build's requirements."""

    local: SourcesTable  # The user's own files give these.
    fetched: Download | None = None  # This source gives more, but only a store that fetches has it.
    names: Collection[str] = ()

    @classmethod
    def of(cls, context: Context, node: Node, own: set[str], extra: set[str]) -> "BuildSources":
        """As in uv, the package sources its own requirements, and the project the extra ones."""
        directory = context.project.directory
        local = sources_table(directory, extra)
        if isinstance(node.artifact, LocalDirectory):
            own_table = sources_table((directory / node.artifact.path).resolve(), own)
            return cls(join_sources(own_table, local))
        names = own.intersection(node.facts.source.routed) if node.facts.source else set()
        return cls(local, node.artifact if names else None, names)

    def paths(self) -> list[Path]:
        return [Path(source["path"]) for _, source in _path_sources(self.local)]

    def digest(self, project: Path) -> str:
        """Returns a digest that every checkout shares, and that changes when a new lock is due."""
        if not self.local and not self.fetched:
            return ""
        text = redact_urls(repr(self.local.get("sources")))
        for path in sorted(self.paths(), reverse=True):
            text = text.replace(repr(str(path)), os.path.relpath(path, project.resolve()))
            text += _content(path)
        for index in self.local.get("index", []):
            url = index["url"]
            text += os.path.relpath(url, project) if url.startswith("/") else redact_urls(url)
        text += self.fetched.sha256 if self.fetched else ""
        return short_hash(text)

    def table(self, context: Context) -> SourcesTable:
        if self.fetched is None:
            return self.local
        context.store.ensure([self.fetched])
        with tempfile.TemporaryDirectory() as scratch:
            root = store_path(self.fetched)
            root = (
                root if root.is_dir() else archives.unpack(root, Path(scratch).resolve() / "tree")
            )
            own = sources_table(root / self.fetched.subdirectory, self.names, root)
        for name, source in _path_sources(own):
            source |= _inside(context, self.fetched, name, Path(source.pop("path")), root)
        return join_sources(own, self.local)


def _path_sources(table: SourcesTable) -> list[tuple[str, SourcesTable]]:
    found = []
    for name, sources in table.get("sources", {}).items():
        found += [(name, source) for source in sources if "path" in source and "git" not in source]
    return found


def _inside(context: Context, fetched: Download, name: str, path: Path, root: Path) -> SourcesTable:
    """Names a directory of a git source by that source's commit."""
    if isinstance(fetched, GitTree) and path.is_relative_to(root) and path.is_dir():
        url = GitUrl.parse(fetched.url or context.store.urls[fetched.sha256]).url
        source = {"git": context.store.client.credentials.added_to(url), "rev": fetched.rev}
        return source | {"subdirectory": str(path.relative_to(root))}
    raise Gen2nixError(
        f"{fetched.name} takes {name} from a path to build, which gen2nix can follow only to a "
        f"directory of a git source. Take {fetched.name} from git, from a local directory, or "
        "as a wheel."
    )


def _content(path: Path) -> str:
    if (path / "pyproject.toml").is_file():
        return repr(read_toml(path / "pyproject.toml").get("project", {}).get("dependencies"))
    return file_digest(path) or ""
