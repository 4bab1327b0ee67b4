"""Locks and pins what uv.lock does not name: build requirements and our own tools."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gen2nix.builders.install import archives
from gen2nix.fetch import store
from gen2nix.fetch.store import store_path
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
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.packages import Node, Target
from gen2nix.pipeline import stamp
from gen2nix.project import build_requirements, select
from gen2nix.project import build_requirements as from_uv
from gen2nix.project.build_requirements import SourcesTable
from gen2nix.tools import console
from gen2nix.tools.textfiles import read_toml

# It locks requirements, with more flags for uv.
_Resolver = Callable[[Sequence[str], Sequence[str]], select.Pylock]
_ROUTED = "from sources"


def _key(requirements: Sequence[str], terms: Sequence[str]) -> str:
    key = ", ".join([*sorted(set(requirements)), *terms])
    public = console.redact_urls(key)
    if public == key:
        return key
    # A requirement's URL has credentials, and a change of those must count too.
    return f"{public} #{hashlib.sha256(key.encode()).hexdigest()[:16]}"


def _unrouted(key: str) -> str:
    return key.partition(f", {_ROUTED} ")[0]


class Requirements:
    def __init__(
        self, context: Context, target: Target, earlier: Mapping[str, tuple[Artifact, ...]] = {}
    ) -> None:
        self._context, self._store, self._target = context, context.store, target
        self._known = dict(earlier)
        self._renewed: set[str] = set()
        self.used: dict[str, tuple[Artifact, ...]] = {}
        self.paths: set[Path] = set()  # Requirements are taken from these files and directories.

    def tools(self, requirements: Sequence[str]) -> list[File]:
        def resolver(listed: Sequence[str], flags: Sequence[str]) -> select.Pylock:
            return from_uv.for_tools(self._context.project, listed, flags)

        return [it for it in self._lock(requirements, [], resolver) if isinstance(it, File)]

    def tool(self, requirement: str) -> File:
        return self.tools([requirement])[0]

    def for_build(
        self, node: Node, requirements: Sequence[str], own: set[str], extra: set[str]
    ) -> tuple[Artifact, ...]:
        """Locks a build's requirements. The package names `own` itself, and the user `extra`."""
        context, project = self._context, self._context.project
        routes = BuildSources.of(context, node, own, extra)
        self.paths.update(routes.paths())

        def resolver(listed: Sequence[str], flags: Sequence[str]) -> select.Pylock:
            table = routes.table(context)
            self._store.client.credentials.learn(table)
            return from_uv.for_build(project, listed, flags, table)

        def is_allowed(artifact: Artifact) -> bool:
            forbidding = "no-binary" if artifact.source == "wheel" else "no-build"
            return not project.uv_flag_for(forbidding, artifact.name)

        terms = [f"with {it}" for it in sorted(from_uv.build_constraints(project))]
        routed = [f"{_ROUTED} {it}" for it in [routes.digest(project.directory)] if it]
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
        # Format 1 stored a requirement's credentials in the key.
        earlier = self._known.get(", ".join([*sorted(set(requirements)), *terms]))
        locked: Sequence[Artifact] | None = self._known.get(key, earlier)
        if locked is None or not all(map(is_allowed, locked)):
            self._store.require_fetching(f"the requirements {key} are new")
            # A change of the routes alone is no reason for newer versions.
            alike = (v for k, v in self._known.items() if _unrouted(k) == _unrouted(key))
            locked = self._resolve_near(resolver, requirements, next(alike, ()))
        elif self._store.may_fetch and self._lack_addresses(locked):
            found = self._resolve_near(resolver, requirements, locked)
            files = {it.file: it for it in locked if isinstance(it, File)}
            for download in (it for it in downloads(found) if it.label in files):
                self._store.note_url(files[download.label].sha256, download.url)
            if self._lack_addresses(locked):  # The index has other files now.
                locked = found
        context, platform = self._context, self._target.platform
        locked = inspect(
            self._store,
            context.facts,
            locked,
            platform,
            remote_metadata=context.takes_remote_metadata,
        )
        self.used[key] = self._known[key] = locked
        return locked

    def _lack_addresses(self, artifacts: Sequence[Artifact]) -> bool:
        return any(it.sha256 not in self._store.urls for it in downloads(artifacts))

    def _resolve_near(
        self, resolver: _Resolver, wanted: Sequence[str], earlier: Sequence[Artifact]
    ) -> list[Artifact]:
        """Keeps the earlier versions if they can still be had."""
        if pins := [f"{it.name}=={it.version}" for it in earlier if isinstance(it, File)]:
            with tempfile.NamedTemporaryFile("w", suffix=".txt") as file, suppress(Gen2nixError):
                print(*pins, sep="\n", file=file, flush=True)
                return self._resolve(resolver, wanted, f"--constraints={file.name}")
        return self._resolve(resolver, wanted)

    def _resolve(self, resolver: _Resolver, wanted: Sequence[str], *flags: str) -> list[Artifact]:
        pylock = resolver(wanted, [*flags, *self._target.locking_flags])
        artifacts = select.select(self._context.project, pylock, self._target, lambda _: False)
        return [store.with_hash(artifact, []) for artifact in artifacts]


@dataclass(frozen=True)
class BuildSources:
    local: SourcesTable  # The user's own files give these.
    fetched: Download | None = None  # This source gives more, but only a store that fetches has it.
    names: Collection[str] = ()

    @classmethod
    def of(cls, context: Context, node: Node, own: set[str], extra: set[str]) -> "BuildSources":
        """As in uv, the package routes its own requirements, and the project the extra ones."""
        directory, artifact = context.project.directory, node.artifact
        local = build_requirements.sources_table(directory, extra)
        if isinstance(artifact, LocalDirectory):
            return cls(
                build_requirements.join_sources(
                    build_requirements.sources_table((directory / artifact.path).resolve(), own),
                    local,
                )
            )
        names = own.intersection((node.facts.source and node.facts.source.routed) or ())
        return cls(local, artifact if names else None, names)

    def paths(self) -> list[Path]:
        listed = (it for all in self.local.get("sources", {}).values() for it in all)
        return [Path(it["path"]) for it in listed if "path" in it and "git" not in it]

    def digest(self, project: Path) -> str:
        """Is the same in every checkout, and changes when the requirements must be locked again."""
        if not self.local and not self.fetched:
            return ""
        text = console.redact_urls(repr(self.local.get("sources")))
        for path in sorted(self.paths(), reverse=True):
            text = text.replace(repr(str(path)), os.path.relpath(path, project.resolve()))
            text += _content(path)
        for url in (it["url"] for it in self.local.get("index", [])):
            is_directory = url.startswith("/")
            text += os.path.relpath(url, project) if is_directory else console.redact_urls(url)
        text += self.fetched.sha256 if self.fetched else ""
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def table(self, context: Context) -> SourcesTable:
        if self.fetched is None:
            return self.local
        context.store.ensure([self.fetched])
        with tempfile.TemporaryDirectory() as scratch:
            top = store_path(self.fetched)
            top = top if top.is_dir() else archives.unpack(top, Path(scratch).resolve() / "tree")
            own = build_requirements.sources_table(top / self.fetched.subdirectory, self.names, top)
        for name, listed in own.get("sources", {}).items():
            for source in (it for it in listed if "path" in it and "git" not in it):
                source |= _inside(context, self.fetched, name, Path(source.pop("path")), top)
        return build_requirements.join_sources(own, self.local)


def _inside(context: Context, fetched: Download, name: str, path: Path, top: Path) -> SourcesTable:
    """Names a directory of a git source by that source's commit."""
    if isinstance(fetched, GitTree) and path.is_relative_to(top) and path.is_dir():
        url = GitUrl.parse(fetched.url or context.store.urls[fetched.sha256]).url
        source = {"git": context.store.client.credentials.added_to(url), "rev": fetched.rev}
        return source | {"subdirectory": str(path.relative_to(top))}
    raise Gen2nixError(
        f"{fetched.name} takes {name} from a path to build, which gen2nix can follow only to a "
        f"directory of a git source. Take {fetched.name} from git, from a local directory, or as a wheel."
    )


def _content(path: Path) -> str:
    if (path / "pyproject.toml").is_file():
        return repr(read_toml(path / "pyproject.toml").get("project", {}).get("dependencies"))
    return stamp.digest(str(path)) or ""
