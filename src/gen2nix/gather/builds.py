"""Collects every package of one plan, and works out what each source is built with."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from gen2nix import data
from gen2nix.gather.context import Context
from gen2nix.gather.crates import CratePinner
from gen2nix.gather.requirements import Requirements
from gen2nix.model.artifacts import Artifact, File, LocalDirectory, facts_key
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.facts import Facts, Source
from gen2nix.model.packages import Build, Node, Target, reachable
from gen2nix.model.record import BackendResult, TrialResult
from gen2nix.project.uv_project import Project
from gen2nix.tools import uv_settings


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
            if not isinstance(artifact, LocalDirectory):
                key, suffix = facts_key(artifact, self._platform), artifact.sha256
                facts = context.facts[key]
                # Another environment may have had it opened, and that must not change this plan.
                if context.takes_remote_metadata and data.is_toolkit_wheel(artifact):
                    facts = facts if artifact.sha256 in self._staying else facts.remote_metadata()
            elif artifact.virtual:
                continue
            else:
                key, suffix = artifact.path, "local"
                site = context.checkouts.site(context.project, artifact.path)
                facts = Facts(file=artifact.name, source=site.source, hints=site.facts.hints)
            if (artifact.name, key) not in self._by_identity:
                versioned = f"{artifact.name}-{artifact.version}"
                ids = [artifact.name] * plain_names + [versioned, f"{versioned}-{suffix}"]
                id = next(id for id in ids if id not in self.nodes)
                node = data.node(id, artifact, facts, context.settings)
                self._by_identity[artifact.name, key] = self.nodes[id] = node
            nodes.append(self._by_identity[artifact.name, key])
        return nodes


@dataclass
class BuildPlanner:
    project: Project
    target: Target
    graph: Graph
    requirements: Requirements
    installed: Sequence[Node]
    answers: Mapping[str, BackendResult]
    learnt: Mapping[str, TrialResult]
    crates: CratePinner

    def plan_all(self) -> dict[str, Build]:
        builds: dict[str, Build] = {}

        def visit(node: Node, waiting: list[str]) -> None:
            if node.id in waiting:
                raise Gen2nixError(
                    f"each of {', '.join([*waiting, node.id])} needs the next to build. "
                    "Lock a version of one of them that has a wheel."
                )
            if node.facts.source and node.id not in builds:
                build = self._plan(node, node.facts.source)
                for other in build.requires:
                    visit(other, [*waiting, node.id])
                builds[node.id] = build

        for node in self.installed:
            visit(node, [])
        return builds

    def _plan(self, node: Node, source: Source) -> Build:
        name, project = node.name, self.project
        if project.uv_flag_for("no-build", name) and node.artifact.source != "workspace":
            raise Gen2nixError(
                f"{name} has no wheel for {self.target}, and uv's no-build or no-build-package "
                "forbids building it. Lock a version that has a wheel, or allow the build."
            )
        extra = project.uv_setting_for("extra-build-dependencies", name) or []
        declared = [*source.requires, *node.rules.build_requires]
        declared += [item if isinstance(item, str) else item["requirement"] for item in extra]
        matched: set[str] = {
            canonicalize_name(Requirement(item["requirement"]).name)
            for item in extra
            if not isinstance(item, str) and item.get("match-runtime")
        }
        matched |= {other.name for other in self.installed if other.rules.match_runtime}
        declared += sorted(matched & set(source.imports))
        if "cuda" in source.languages:
            declared += sorted({r for other in self.installed for r in other.rules.build_with})

        env = dict.fromkeys(source.force_build, "TRUE")
        env |= project.uv_setting_for("extra-build-variables", name) or {}
        env |= node.rules.env
        special = project.uv_setting_for("config-settings-package", name) or {}
        general = project.uv_settings.get("config-settings", {})
        config = uv_settings.merged(special, general, as_list=True)
        shared = project.uv_flag_for("no-build-isolation", name)

        version = node.artifact.version if isinstance(node.artifact, File) else None
        editable = isinstance(node.artifact, LocalDirectory) and node.artifact.editable
        cache_key = repr((source.fingerprint, version, declared, env, config, shared, editable))
        cache_key = hashlib.sha256(cache_key.encode()).hexdigest()[:16]
        known = self.answers.get(node.id)
        answer = known.requires if known and known.cache_key == cache_key else ()
        wanted = self._applicable(name, [*declared, *answer])
        own = self._applicable(name, [*source.requires, *answer])
        requires = self._environment(node, wanted, _names(own), matched, shared)
        learnt = self._learnt(node, cache_key)
        if learnt.permissive:  # To setuptools, CFLAGS stands in place of Python's own flags.
            env = {"CPPFLAGS" if "setuptools" in source.backend else "CFLAGS": "-fpermissive"} | env
        crates, names = self.crates.current(node, env), self.crates.names(node)
        return Build(source, requires, env, config, cache_key, answer, learnt, crates, names)

    def _learnt(self, node: Node, cache_key: str) -> TrialResult:
        rules = node.rules
        files = "" if isinstance(node.artifact, LocalDirectory) else node.artifact.sha256
        asked = repr((cache_key, files, rules.build_inputs, rules.system_libraries, rules.without))
        empty = TrialResult(cache_key=hashlib.sha256(asked.encode()).hexdigest()[:16])
        known = self.learnt.get(node.id, empty)
        return known if known.cache_key == empty.cache_key else empty

    def _applicable(self, package: str, texts: list[str]) -> list[Requirement]:
        try:
            requirements = [Requirement(text) for text in texts]
        except InvalidRequirement as error:
            raise Gen2nixError(
                f"{package} has a build requirement that is not valid: {error}\n"
                "Lock another version."
            ) from error
        applicable = [r for r in requirements if self.target.accepts(r.marker)]
        for requirement in applicable:
            requirement.marker = None
        return applicable

    def _environment(
        self, node: Node, wanted: list[Requirement], own: set[str], matched: set[str], shared: bool
    ) -> list[Node]:
        """Takes the lock's own packages where they must be the same, and locks the rest anew."""
        installed = {other.name: other for other in self.installed if other is not node}
        matched = matched | {
            n for n, it in installed.items() if isinstance(it.artifact, LocalDirectory)
        }
        names = {canonicalize_name(requirement.name): requirement for requirement in wanted}
        reused: set[str] = {name for name in names if name in matched and name in installed}
        if shared:
            reused = {name for name in installed if self._comes_before(installed[name], node)}
        rest = [r for r in wanted if canonicalize_name(r.name) not in reused]
        routed = _names(rest) & own, _names(rest) - own
        found = self.requirements.for_build(node, list(map(str, rest)), *routed)
        locked = self.graph.add(found, plain_names=False)

        closure = reused | {d for name in reused for d in reachable(name, self.graph.dependencies)}
        taken = reused if shared else closure & installed.keys()
        chosen = {name: installed[name] for name in taken}
        for other in locked:
            if other.name in names or other.name not in chosen:
                chosen[other.name] = other
        return sorted(chosen.values(), key=lambda other: other.id)

    def _comes_before(self, other: Node, node: Node) -> bool:
        """Tells whether `other` is installed by the time `node` builds without isolation."""
        if other.facts.source is None:
            return True
        is_shared = self.project.uv_flag_for("no-build-isolation", other.name)
        if not isinstance(other.artifact, LocalDirectory) and not is_shared:
            return True
        edges = self.graph.dependencies
        is_dependency = other.name in reachable(node.name, edges)
        return is_dependency and node.name not in reachable(other.name, edges)


def _names(requirements: Sequence[Requirement]) -> set[str]:
    return {canonicalize_name(requirement.name) for requirement in requirements}
