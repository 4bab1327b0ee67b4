"""What the gathering starts from, and the objects through which it has its effects."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from gen2nix.fetch.store import Store
from gen2nix.gather.local_builds import LocalBuilds
from gen2nix.model.artifacts import LocalDirectory
from gen2nix.model.constants import MAC
from gen2nix.model.facts import Facts
from gen2nix.model.packages import Target
from gen2nix.model.record import Record
from gen2nix.model.settings import Environment
from gen2nix.model.text import numbers
from gen2nix.output.directory import Generated
from gen2nix.project.checkouts import Checkouts, LocalPackage
from gen2nix.project.uv_project import Project, allowed_pythons
from gen2nix.providers import pinned
from gen2nix.runtime.freshness import Snapshot


@dataclass(frozen=True)
class Request:
    """The user asks for the chosen ones of the project's environments."""

    root: Path
    only: str | None  # `--env` names this environment.
    environments: dict[str, Environment]
    chosen: dict[str, Environment]
    frozen: bool
    generated: Generated
    renamed: dict[str, str]  # Each new name has the one that its plans are stored as.
    snapshot: Snapshot  # Each input is observed here before it is planned from.
    # These globs name the pins to renew, and an empty list names all.
    upgrade: Sequence[str] | None = field(default=None, kw_only=True)
    # These packages take newer build requirements and crates, and an empty list names all.
    upgrade_build: Sequence[str] | None = field(default=None, kw_only=True)
    # These models and data files are pinned anew, and an empty list names all.
    upgrade_models: Sequence[str] | None = field(default=None, kw_only=True)
    is_for_shell: bool = field(default=False, kw_only=True)

    def renews_asset(self, name: str) -> bool:
        return _is_named(name, self.upgrade_models)

    def renews_build_of(self, package: str) -> bool:
        return _is_named(package, self.upgrade_build)

    def stored_name(self, name: str) -> str:
        """Returns the name that the environment is stored as, so a renamed one keeps its pins."""
        return self.renamed.get(name, name)


def _is_named(name: str, upgraded: Sequence[str] | None) -> bool:
    return upgraded is not None and (not upgraded or name in upgraded)


@dataclass(frozen=True)
class Context(Request):
    """The plans of one environment share this context."""

    name: str
    settings: Environment
    project: Project
    store: Store
    facts: dict[str, Facts]
    checkouts: Checkouts
    local_builds: LocalBuilds

    @property
    def takes_remote_metadata(self) -> bool:
        """Tells whether `update` learns which wheels are replaced. On nixpkgs only Nix does."""
        return self.settings.system == "pinned"

    def on(self, platform: str) -> "Context":
        return replace(self, settings=self.settings.on(platform))

    def newest_python(self) -> str:
        """Returns the newest that all platforms have, or "" if that is not known.

        A new release on the channel moves no environment that has a plan.
        """
        stored = self.generated.newest_python(self.stored_name(self.name))
        platforms = self.settings.platforms
        is_pinned = all(self.settings.on(platform).system == "pinned" for platform in platforms)
        if not stored and is_pinned and self.store.may_fetch:
            return min(map(pinned.newest_python, platforms), key=numbers)
        return stored

    def local_package(self, artifact: LocalDirectory) -> LocalPackage:
        return self.checkouts.package(self.project, artifact.path)


def find_renamed(
    root: Path, environments: dict[str, Environment], generated: Generated
) -> dict[str, str]:
    """Returns the stored name of each renamed environment, which keeps its pins."""
    stored = generated.environments()
    renamed = {}
    for new in sorted(environments.keys() - stored):
        fitting = []
        for old in sorted(stored - environments.keys()):
            if any(_fits(record, root, environments[new]) for record in generated.records(old)):
                fitting.append(old)
        if len(fitting) == 1:
            renamed[new] = fitting[0]
    return renamed


def _fits(record: Record, root: Path, settings: Environment) -> bool:
    project = posixpath.normpath(settings.project)
    system = settings.on(MAC).system if record.macos else settings.system
    if record.system != system or record.project not in (None, project):
        return False
    allowed = allowed_pythons(
        Project(root / project), settings.python, lambda: record.python, is_locked=False
    )
    flavours = {Target(python, "", "").flavour for python in allowed}
    return Target(record.python, "", "").flavour in flavours
