"""Everything that is known and decided of one plan."""

from dataclasses import dataclass

from gen2nix.decide.decision import Decision
from gen2nix.decide.inputs import Node
from gen2nix.local.folder import Folder
from gen2nix.local.site import Site
from gen2nix.lock.select import Package
from gen2nix.lock.target import Target
from gen2nix.plan.builds import Build
from gen2nix.settings import Environment
from gen2nix.system.pins import Pins


@dataclass(frozen=True)
class Draft:
    settings: Environment
    settings_digest: str
    target: Target
    nodes: dict[str, Node]
    environment: list[Node]
    shell: list[Node]
    uv: Node
    tools: tuple[Package, ...]
    sites: dict[str, Site]  # of the local packages
    folders: dict[str, Folder]  # of the same, once their backends have been tried
    builds: dict[str, Build]
    decision: Decision
    pins: Pins | None

    def is_replaced(self, id: str) -> bool:
        """The system supplies it for certain."""
        choice = self.decision.components.get(id)
        return choice is not None and choice.supplier == "system"
