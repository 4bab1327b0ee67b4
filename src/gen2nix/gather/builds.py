"""Collects every package of one plan, and works out what each source is built with."""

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
from gen2nix.model.text import short_hash
from gen2nix.project.uv_project import Project
from gen2nix.tools import uv_settings


class Graph:
    def __init__(self, context: Context, platform: str, staying: Collection[str]) -> None:
        """Of the toolkit's wheels, only the `staying` hashes count beyond their metadata."""
        self._context = context
        self._platform = platform
        self._staying = staying
        self._by_identity: dict[tuple[str, str], Node] = {}
        self.nodes: dict[str, Node] = {}
        self.dependencies = context.project.dependencies()

    def add(self, artifacts: Sequence[Artifact], *, plain_names: bool = True) -> list[Node]:
        """Returns the artifacts' nodes. A file that several selections share is one node."""
        nodes = []
        for artifact in artifacts:
            if not isinstance(artifact, LocalDirectory):
                identity = artifact.name, facts_key(artifact, self._platform)
            elif artifact.virtual:
                continue
            else:
                identity = artifact.name, artifact.path
            if identity not in self._by_identity:
                package_id = self._free_id(artifact, plain_names)
                node = data.node(
                    package_id, artifact, self._facts(artifact), self._context.settings
                )
                self._by_identity[identity] = self.nodes[package_id] = node
            nodes.append(self._by_identity[identity])
        return nodes

    def _free_id(self, artifact: Artifact, plain_name: bool) -> str:
        if plain_name and artifact.name not in self.nodes:
            return artifact.name
        versioned = f"{artifact.name}-{artifact.version}"
        if versioned not in self.nodes:
            return versioned
        return f"{versioned}-{'local' if isinstance(artifact, LocalDirectory) else artifact.sha256}"

    def _facts(self, artifact: Artifact) -> Facts:
        context = self._context
        if isinstance(artifact, LocalDirectory):
            package = context.local_package(artifact)
            return Facts(file=artifact.name, source=package.source, hints=package.facts.hints)
        facts = context.facts[facts_key(artifact, self._platform)]
        # Another environment may have had the wheel opened, and that must not change this plan.
        may_be_replaced = context.takes_remote_metadata and data.is_toolkit_wheel(artifact)
        if may_be_replaced and artifact.sha256 not in self._staying:
            return facts.remote_metadata()
        return facts


@dataclass
class BuildPlanner:
    project: Project
    target: Target
    graph: Graph
    requirements: Requirements
    installed: Sequence[Node]
    backends: Mapping[str, BackendResult]
    trial_results: Mapping[str, TrialResult]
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
        name = node.name
        project = self.project
        if project.uv_flag_for("no-build", name) and node.artifact.source != "workspace":
            raise Gen2nixError(
                f"{name} has no wheel for {self.target}, and uv's no-build or no-build-package "
                "forbids building it. Lock a version that has a wheel, or allow the build."
            )
        declared, matched = self._declared(node, source)
        env = dict.fromkeys(source.force_build, "TRUE")
        env |= project.uv_setting_for("extra-build-variables", name) or {}
        env |= node.rules.env
        own_config = project.uv_setting_for("config-settings-package", name) or {}
        general_config = project.uv_settings.get("config-settings", {})
        config = uv_settings.merged(own_config, general_config, as_list=True)
        is_unisolated = project.uv_flag_for("no-build-isolation", name)

        version = node.artifact.version if isinstance(node.artifact, File) else None
        editable = isinstance(node.artifact, LocalDirectory) and node.artifact.editable
        settings = source.fingerprint, version, declared, env, config, is_unisolated, editable
        cache_key = short_hash(repr(settings))
        recorded = self.backends.get(node.id)
        requested = recorded.requires if recorded and recorded.cache_key == cache_key else ()
        wanted = self._applicable(name, [*declared, *requested])
        own = self._applicable(name, [*source.requires, *requested])
        requires = self._environment(node, wanted, _names(own), matched, is_unisolated)
        trial = self._trial_result(node, cache_key)
        if trial.permissive:  # To setuptools, CFLAGS stands in place of Python's own flags.
            env = {"CPPFLAGS" if "setuptools" in source.backend else "CFLAGS": "-fpermissive"} | env
        crates = self.crates.current(node, env)
        crate_names = self.crates.names(node)
        return Build(
            source, requires, env, config, cache_key, requested, trial, crates, crate_names
        )

    def _declared(self, node: Node, source: Source) -> tuple[list[str], set[str]]:
        """Returns the known requirements, and the packages that must be the lock's own."""
        declared = [*source.requires, *node.rules.build_requires]
        matched = {other.name for other in self.installed if other.rules.match_runtime}
        for extra in self.project.uv_setting_for("extra-build-dependencies", node.name) or []:
            if isinstance(extra, str):
                declared.append(extra)
                continue
            declared.append(extra["requirement"])
            if extra.get("match-runtime"):
                matched.add(canonicalize_name(Requirement(extra["requirement"]).name))
        declared += sorted(matched & set(source.imports))
        if "cuda" in source.languages:
            for_cuda: set[str] = set()
            for other in self.installed:
                for_cuda.update(other.rules.build_with)
            declared += sorted(for_cuda)
        return declared, matched

    def _trial_result(self, node: Node, build_key: str) -> TrialResult:
        rules = node.rules
        files = "" if isinstance(node.artifact, LocalDirectory) else node.artifact.sha256
        settings = build_key, files, rules.build_inputs, rules.system_libraries, rules.without
        empty = TrialResult(cache_key=short_hash(repr(settings)))
        recorded = self.trial_results.get(node.id, empty)
        return recorded if recorded.cache_key == empty.cache_key else empty

    def _applicable(self, package: str, texts: list[str]) -> list[Requirement]:
        try:
            requirements = [Requirement(text) for text in texts]
        except InvalidRequirement as error:
            raise Gen2nixError(
                f"{package} has a build requirement that is not valid: {error}\n"
                "Lock another version."
            ) from error
        applicable = []
        for requirement in requirements:
            if self.target.accepts(requirement.marker):
                requirement.marker = None
                applicable.append(requirement)
        return applicable

    def _environment(
        self,
        node: Node,
        wanted: list[Requirement],
        own: set[str],
        matched: set[str],
        is_unisolated: bool,
    ) -> list[Node]:
        """Takes the lock's own packages where they must be the same, and locks the rest anew."""
        installed = {other.name: other for other in self.installed if other is not node}
        names = _names(wanted)
        reused = set()
        for name, other in installed.items():
            must_match = name in matched or isinstance(other.artifact, LocalDirectory)
            is_reused = (
                self._comes_before(other, node) if is_unisolated else must_match and name in names
            )
            if is_reused:
                reused.add(name)
        rest = [other for other in wanted if canonicalize_name(other.name) not in reused]
        artifacts = self.requirements.for_build(
            node, list(map(str, rest)), _names(rest) & own, _names(rest) - own
        )

        taken = set(reused)
        for name in () if is_unisolated else reused:
            taken.update(installed.keys() & reachable(name, self.graph.dependencies))
        chosen = {name: installed[name] for name in taken}
        for other in self.graph.add(artifacts, plain_names=False):
            if other.name in names or other.name not in chosen:
                chosen[other.name] = other
        return sorted(chosen.values(), key=lambda other: other.id)

    def _comes_before(self, other: Node, node: Node) -> bool:
        """Tells whether `other` is installed by the time `node` builds without isolation."""
        if other.facts.source is None:
            return True
        is_unisolated = self.project.uv_flag_for("no-build-isolation", other.name)
        if not isinstance(other.artifact, LocalDirectory) and not is_unisolated:
            return True
        edges = self.graph.dependencies
        is_dependency = other.name in reachable(node.name, edges)
        return is_dependency and node.name not in reachable(other.name, edges)


def _names(requirements: Sequence[Requirement]) -> set[str]:
    return {canonicalize_name(requirement.name) for requirement in requirements}
