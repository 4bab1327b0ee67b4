"""Locks what uv.lock does not name: build requirements and our own tools. Keeps them pinned."""

import hashlib
from collections.abc import Sequence

from gen2nix import console, knowledge
from gen2nix.errors import Gen2nixError
from gen2nix.fetch.files import Files
from gen2nix.lock import select
from gen2nix.lock.project import Project
from gen2nix.lock.select import Package
from gen2nix.lock.target import Target
from gen2nix.programs import uv


class Requirements:
    def __init__(
        self,
        project: Project,
        target: Target,
        files: Files,
        earlier: dict[str, tuple[Package, ...]],
    ) -> None:
        self._project = project
        self._target = target
        self._files = files
        self._known = dict(earlier)
        self.used: dict[str, tuple[Package, ...]] = {}

    def lock(
        self, requirements: Sequence[str], constraints: Sequence[str] = (), *, ours: bool = False
    ) -> tuple[Package, ...]:
        if not requirements:
            return ()
        key = ", ".join([*sorted(set(requirements)), *(f"with {c}" for c in sorted(constraints))])
        packages: Sequence[Package] | None = self._known.get(key)
        if (
            public := console.redact_addresses(key)
        ) != key:  # A requirement's address has credentials.
            key = f"{public} #{hashlib.sha256(key.encode()).hexdigest()[:16]}"
            packages = self._known.get(key, packages)
        if packages is None:
            self._files.require_network(f"the requirements {key} are new")
            packages = self._resolve(requirements, constraints, [], ours=ours)
        elif not self._files.offline and any(self._lacks_address(p) for p in packages):
            pinned = [f"{p.name}=={p.version}" for p in packages if p.file]
            for found in self._resolve(pinned, [], ["--no-deps"], ours=ours):
                known = next((p for p in packages if p.file == found.file), None)
                if known and known.sha256 and found.address:
                    self._files.note_address(known.sha256, found.address)
            if any(self._lacks_address(p) for p in packages):  # the index has other files now
                packages = self._resolve(requirements, constraints, [], ours=ours)
        self._known[key] = tuple(self._files.inspect(packages, self._target.platform))
        self.used[key] = self._known[key]
        return self.used[key]

    def patchelf(self) -> Package:
        return self.lock([knowledge.system().patchelf_wheel], ours=True)[0]

    def _lacks_address(self, package: Package) -> bool:
        return package.sha256 is not None and package.sha256 not in self._files.addresses

    def _resolve(
        self,
        requirements: Sequence[str],
        constraints: Sequence[str],
        flags: list[str],
        *,
        ours: bool,
    ) -> list[Package]:
        target, folder = self._target, self._project.folder
        flags += target.uv_flags
        flags += ["--exclude-newer=false", "--only-binary=:all:"] if ours else []
        try:
            pylock = uv.resolve(folder, requirements, constraints, flags)
        except Gen2nixError:
            if not ours:
                raise
            # A private index need not mirror our tools, and a project's overrides are not for them.
            pylock = uv.resolve(folder, requirements, constraints, flags, public=True)
        packages = select.select(self._project, pylock, target, lambda _: False)
        return [self._files.identify(package, []) for package in packages]
