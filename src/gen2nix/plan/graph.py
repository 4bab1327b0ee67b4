"""Every package of one plan: the environment's, the dev shell's, and those that build them."""

from collections.abc import Sequence

from gen2nix import knowledge
from gen2nix.decide.inputs import Node
from gen2nix.fetch.files import Files
from gen2nix.inspection.facts import Facts
from gen2nix.local.checkouts import Checkouts
from gen2nix.local.site import Site
from gen2nix.lock.project import Project
from gen2nix.lock.select import Package
from gen2nix.settings import Environment


class Graph:
    def __init__(
        self,
        project: Project,
        settings: Environment,
        files: Files,
        checkouts: Checkouts,
        platform: str,
    ) -> None:
        self._project = project
        self._settings = settings
        self._files = files
        self._checkouts = checkouts
        self._platform = platform
        self._by_identity: dict[object, Node] = {}
        self.nodes: dict[str, Node] = {}
        self.sites: dict[str, Site] = {}  # of the local packages
        self.dependencies = project.dependencies()

    def add(self, packages: Sequence[Package], *, plain_names: bool = True) -> list[Node]:
        """A file that several selections share is one node."""
        nodes = []
        for package in packages:
            identity = (package.name, package.sha256, package.subdirectory, package.path)
            if package.virtual:
                continue
            if identity not in self._by_identity:
                node = self._node(package, self._free_id(package, plain_names))
                self._by_identity[identity] = self.nodes[node.id] = node
            nodes.append(self._by_identity[identity])
        return nodes

    def _free_id(self, package: Package, plain_names: bool) -> str:
        versioned = f"{package.name}-{package.version}"
        ids = [package.name] * plain_names + [versioned, f"{versioned}-{package.sha256}"]
        return next(id for id in ids if id not in self.nodes)

    def _node(self, package: Package, id: str) -> Node:
        rules = knowledge.rules(package.name, self._settings)
        if package.path is None:
            return Node(id, package, self._files.facts_of(package, self._platform), rules)
        self.sites[id] = site = self._checkouts.site(self._project, package.path)
        return Node(id, package, Facts(file=package.name, source=site.source), rules)
