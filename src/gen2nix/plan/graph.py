"""Every package of one plan: the environment's, the dev shell's, and those that build them."""

import os
from collections.abc import Sequence
from pathlib import Path

from gen2nix import knowledge
from gen2nix.decide.inputs import Node
from gen2nix.fetch.files import Files
from gen2nix.inspection import folder, source
from gen2nix.inspection.facts import Facts
from gen2nix.lock.project import Project
from gen2nix.lock.select import Package
from gen2nix.programs import git
from gen2nix.settings import Environment


class Graph:
    def __init__(
        self, project: Project, settings: Environment, files: Files, platform: str
    ) -> None:
        self._project = project
        self._settings = settings
        self._files = files
        self._platform = platform
        self._by_identity: dict[object, Node] = {}
        self.nodes: dict[str, Node] = {}
        self.folders: dict[str, folder.Folder] = {}  # of local packages that the flake can see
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
        root, path = self._files.root, self._absolute(package.path)
        found = source.inspect_folder(path, package.name, include=())
        others = [self._absolute(other) for other in self._project.local_folders()]
        described = folder.describe(root, path, package.name, others, rules.sources)
        if described.include is None or found.languages:
            found = source.inspect_folder(path, package.name)
        if path.is_relative_to(root) or path.is_relative_to(git.top(root) or root):
            self.folders[id] = described
        else:
            package = package.model_copy(update={"sha256": self._files.snapshot(path)})
        return Node(id, package, Facts(file=package.name, source=found), rules)

    def _absolute(self, path: str | Path) -> Path:
        return Path(os.path.normpath(self._project.folder / path))
