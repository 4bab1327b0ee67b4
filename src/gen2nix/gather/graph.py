"""Every package of one plan: the environment's, the dev shell's, and those that build them."""

from collections.abc import Collection, Sequence

from gen2nix.data import knowledge
from gen2nix.gather.context import Context
from gen2nix.model.artifacts import Artifact, Folder, facts_key
from gen2nix.model.facts import Facts
from gen2nix.model.packages import Node


class Graph:
    def __init__(self, context: Context, platform: str, staying: Collection[str]) -> None:
        """Of the toolkit's wheels, only the `staying` hashes count with more than an outline."""
        self._context, self._platform, self._staying = context, platform, staying
        self._by_identity: dict[object, Node] = {}
        self.nodes: dict[str, Node] = {}
        self.dependencies = context.project.dependencies()

    def add(self, artifacts: Sequence[Artifact], *, plain_names: bool = True) -> list[Node]:
        """Returns the artifacts' nodes. A file that several selections share is one node."""
        context, nodes = self._context, []
        for artifact in artifacts:
            if not isinstance(artifact, Folder):
                key, suffix = facts_key(artifact, self._platform), artifact.sha256
                facts = context.facts[key]
                # Another environment may have had it opened, and that must not change this plan.
                if context.takes_outlines and knowledge.is_toolkit_wheel(artifact):
                    facts = facts if artifact.sha256 in self._staying else facts.outline()
            elif artifact.virtual:
                continue
            else:
                key, suffix = artifact.path, "local"
                site = context.checkouts.site(context.project, artifact.path)
                facts = Facts(file=artifact.name, source=site.source, clues=site.facts.clues)
            if (artifact.name, key) not in self._by_identity:
                versioned = f"{artifact.name}-{artifact.version}"
                ids = [artifact.name] * plain_names + [versioned, f"{versioned}-{suffix}"]
                id = next(id for id in ids if id not in self.nodes)
                node = knowledge.node(id, artifact, facts, context.settings)
                self._by_identity[artifact.name, key] = self.nodes[id] = node
            nodes.append(self._by_identity[artifact.name, key])
        return nodes
