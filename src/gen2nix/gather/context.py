"""What the gathering starts from, and the objects through which it has its effects."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gen2nix.fetch.store import Store
from gen2nix.gather.local_builds import LocalPackages
from gen2nix.model.facts import Facts
from gen2nix.model.settings import Environment
from gen2nix.output.directory import Generated
from gen2nix.project.checkouts import Checkouts
from gen2nix.project.uv_project import Project


@dataclass(frozen=True)
class Request:
    """The user asks for the chosen ones of the project's environments."""

    root: Path
    environments: dict[str, Environment]
    chosen: dict[str, Environment]
    frozen: bool
    generated: Generated
    renamed: dict[str, str]  # Each new name has the one that its plans are stored as.
    # These globs name the pins to renew, and an empty list names all.
    upgrade: Sequence[str] | None = field(default=None, kw_only=True)
    # These packages take newer build requirements and crates, and an empty list names all.
    upgrade_build: Sequence[str] | None = field(default=None, kw_only=True)

    def renews_build_of(self, package: str) -> bool:
        if self.upgrade_build is None:
            return False
        return not self.upgrade_build or package in self.upgrade_build

    def stored_name(self, name: str) -> str:
        """Returns the name that the environment is stored as, so a renamed one keeps its pins."""
        return self.renamed.get(name, name)


@dataclass(frozen=True)
class Context(Request):
    """The plans of one environment share this context."""

    name: str
    settings: Environment
    project: Project
    store: Store
    facts: dict[str, Facts]
    checkouts: Checkouts
    local: LocalPackages

    @property
    def takes_outlines(self) -> bool:
        """Tells whether `update` learns which wheels are replaced. On nixpkgs only Nix does."""
        return self.settings.system == "pinned"
