"""Locks and pins what uv.lock does not name: build requirements and our own tools."""

import hashlib
from collections.abc import Mapping, Sequence

from gen2nix import console
from gen2nix.errors import Gen2nixError
from gen2nix.inspection.artifacts import inspect
from gen2nix.lock import select
from gen2nix.model.artifacts import Artifact, File, downloads
from gen2nix.model.target import Target
from gen2nix.programs import uv
from gen2nix.resolve.context import Context
from gen2nix.store import identity


class Requirements:
    def __init__(
        self, context: Context, target: Target, earlier: Mapping[str, tuple[Artifact, ...]] = {}
    ) -> None:
        self._context, self._store, self._target = context, context.store, target
        self._known = dict(earlier)
        self.used: dict[str, tuple[Artifact, ...]] = {}

    def tools(self, requirements: Sequence[str]) -> list[File]:
        return [it for it in self.lock(requirements, ours=True) if isinstance(it, File)]

    def tool(self, requirement: str) -> File:
        return self.tools([requirement])[0]

    def lock(
        self, requirements: Sequence[str], constraints: Sequence[str] = (), *, ours: bool = False
    ) -> tuple[Artifact, ...]:
        if not requirements:
            return ()
        key = ", ".join([*sorted(set(requirements)), *(f"with {c}" for c in sorted(constraints))])
        locked: Sequence[Artifact] | None = self._known.get(key)
        public = console.redact_addresses(key)
        if public != key:  # A requirement's address has credentials.
            key = f"{public} #{hashlib.sha256(key.encode()).hexdigest()[:16]}"
            locked = self._known.get(key, locked)
        if locked is None:
            self._store.require_fetching(f"the requirements {key} are new")
        elif self._store.may_fetch and self._lack_addresses(locked):
            files = {it.file: it for it in locked if isinstance(it, File)}
            pinned = [f"{it.name}=={it.version}" for it in files.values()]
            for found in downloads(self._resolve(pinned, [], ["--no-deps"], ours=ours)):
                if found.label in files:
                    self._store.note_address(files[found.label].sha256, found.address)
            if self._lack_addresses(locked):  # The index has other files now.
                locked = None
        if locked is None:
            locked = self._resolve(requirements, constraints, [], ours=ours)
        locked = inspect(self._store, self._context.facts, locked, self._target.platform)
        self.used[key] = self._known[key] = locked
        return locked

    def _lack_addresses(self, artifacts: Sequence[Artifact]) -> bool:
        return any(it.sha256 not in self._store.addresses for it in downloads(artifacts))

    def _resolve(
        self, requirements: Sequence[str], constraints: Sequence[str], flags: list[str], ours: bool
    ) -> list[Artifact]:
        target, folder = self._target, self._context.project.folder
        flags += target.uv_flags
        flags += ["--exclude-newer=false", "--only-binary=:all:"] if ours else []
        try:
            pylock = uv.resolve(folder, requirements, constraints, flags)
        except Gen2nixError:
            if not ours:
                raise
            # A private index need not mirror our tools, and a project's overrides are not for them.
            pylock = uv.resolve(folder, requirements, constraints, flags, public=True)
        artifacts = select.select(self._context.project, pylock, target, lambda _: False)
        return [identity.with_hash(artifact, []) for artifact in artifacts]
