"""Runs the stages for one environment on one platform: select, fetch, inspect, decide, render."""

import json
from dataclasses import dataclass
from pathlib import Path

from gen2nix import console, knowledge
from gen2nix.decide.decision import decide
from gen2nix.errors import Gen2nixError
from gen2nix.fetch.files import Files, store_path
from gen2nix.generated import FORMAT, layout
from gen2nix.generated.folder import Generated, library_files
from gen2nix.generated.record import Asked, Record
from gen2nix.generated.stamp import SOURCES
from gen2nix.lock import select
from gen2nix.lock.project import Project
from gen2nix.lock.select import Package, Pylock
from gen2nix.lock.target import HOST_PLATFORM
from gen2nix.plan import explain, probe, render
from gen2nix.plan.builds import BuildPlanner
from gen2nix.plan.draft import Draft
from gen2nix.plan.graph import Graph
from gen2nix.plan.requirements import Requirements
from gen2nix.programs import git
from gen2nix.settings import Environment
from gen2nix.system import pinning


@dataclass(frozen=True)
class Plan:
    draft: Draft
    record: Record
    contents: layout.Contents
    store_paths: list[Path]  # what a build on this machine starts from


class Planner:
    def __init__(
        self,
        name: str,
        settings: Environment,
        platform: str,
        project: Project,
        pylocks: tuple[Pylock, Pylock],  # of the environment and of its dev shell
        generated: Generated,
        files: Files,
    ) -> None:
        self._name = name
        self._settings = settings
        self._project = project
        self._generated = generated
        self._files = files
        self._target = target = select.choose_target(project, pylocks, settings, platform)
        known = knowledge.system().pythons
        if settings.system == "pinned" and target.series not in known:
            raise Gen2nixError(
                f"the pinned system has Python {known[0]} to {known[-1]}, not {target.series}. "
                "Change the `python` setting or .python-version."
            )
        self.earlier = generated.record(name, platform)
        self._pins = generated.pins(name, platform)
        same = self.earlier if self.earlier and self.earlier.python == target.python else None
        self._asked = dict(same.asked) if same else {}
        self._requirements = Requirements(project, target, files, same.locked if same else {})

        before = self.earlier.everything() if self.earlier else []
        self._environment, self._shell = (
            files.inspect(
                [files.identify(p, before) for p in select.from_lock(project, pylock, target)],
                platform,
            )
            for pylock in pylocks
        )

    def plan(self, answers: dict[str, Asked]) -> Plan:
        """A backend names some requirements only when it runs, so this goes round until all have.

        `answers` are those of another platform, for a plan that this machine cannot build.
        """
        is_native = self._target.platform == HOST_PLATFORM
        self._asked |= {} if is_native else answers
        while True:
            plan = self._finish(self._draft())
            builds = plan.draft.builds
            waiting = {id for id, build in builds.items() if not build.is_asked}
            ready = sorted(
                id for id in waiting if not waiting & {n.id for n in builds[id].requires}
            )
            if not ready or not is_native:
                return plan
            self._files.require_network(f"the build of {console.some(ready)} changed")
            console.say(f"Asking for the build requirements of {console.some(ready)}")
            sources = json.dumps({"format": FORMAT, "addresses": self._files.addresses}).encode()
            contents = plan.contents | layout.entry_point(plan.contents) | {SOURCES: sources}
            staged = self._generated.stage(contents | library_files())
            for id in ready:
                requires = probe.ask(staged, self._name, self._settings, self._target, id)
                self._asked[id] = Asked(question=builds[id].question, requires=requires)

    def _draft(self) -> Draft:
        settings, target, system = self._settings, self._target, knowledge.system()
        requirements = self._requirements
        requirements.used.clear()
        graph = Graph(self._project, settings, self._files, target.platform)
        environment, shell = graph.add(self._environment), graph.add(self._shell)
        installed = list(graph.nodes.values())[::-1]  # where two share a name, the environment's
        tools = requirements.lock(system.tools, ours=True)
        (uv,) = graph.add(requirements.lock([system.uv], ours=True), plain_names=False)
        planner = BuildPlanner(self._project, target, graph, requirements, installed, self._asked)
        builds = planner.plan_all()

        scopes = [environment, shell, [uv], *(build.requires for build in builds.values())]
        decision = decide(scopes, graph.dependencies, settings, target.series, None)
        if settings.system == "pinned":
            glibc = pinning.glibc_for(target, list(graph.nodes.values()))
            pinner = pinning.Pinner(self._files, target, glibc, self._pins)
            pinner.pin_python(self._patchelf_wheel)
            self._pins = pinner.pin_rest(decision, graph.nodes, settings)
            decision = decide(
                scopes, graph.dependencies, settings, target.series, self._pins.offer()
            )
        return Draft(
            settings=settings,
            target=target,
            nodes=graph.nodes,
            environment=environment,
            shell=shell,
            uv=uv,
            tools=tools,
            folders=graph.folders,
            builds=builds,
            decision=decision,
            pins=self._pins if settings.system == "pinned" else None,
        )

    def _patchelf_wheel(self) -> Package:
        return Requirements(self._project, self._target, self._files, {}).patchelf()

    def _finish(self, draft: Draft) -> Plan:
        in_environment = {(p.name, p.version, p.sha256) for p in self._environment}
        record = Record(
            format=FORMAT,
            system=draft.settings.system,
            python=draft.target.python,
            glibc=draft.target.glibc,
            cuda=draft.decision.cuda,
            jit=draft.decision.jit,
            packages=tuple(self._environment),
            shell=tuple(
                p for p in self._shell if (p.name, p.version, p.sha256) not in in_environment
            ),
            locked=dict(sorted(self._requirements.used.items())),
            asked={id: self._asked[id] for id, it in sorted(draft.builds.items()) if it.is_asked},
            libraries=explain.library_rows(draft),
        )
        folder = f"{self._name}/{draft.target.platform}"
        contents = layout.plan_files(folder, render.plan(draft), record, draft.pins)
        return Plan(draft, record, contents, [] if self._files.offline else self._store(draft))

    def _store(self, draft: Draft) -> list[Path]:
        files = self._files
        if draft.pins:
            pinning.find_addresses(draft.pins, files, self._patchelf_wheel)
        if draft.target.platform != HOST_PLATFORM:
            return []
        # Where nixpkgs decides, the wheel may turn out to be needed: Nix then fetches it, if it
        # can see the addresses.
        lazy = {id for id, choice in draft.decision.components.items() if choice.supplier == "open"}
        if lazy and git.is_ignored(files.root, str(self._generated.path / SOURCES)):
            lazy = set()
        packages = [
            node.package
            for id, node in draft.nodes.items()
            if node.package.sha256 and not draft.is_replaced(id) and id not in lazy
        ]
        packages += draft.tools
        files.ensure(packages)
        system = pinning.bring_into_store(draft.pins, files) if draft.pins else []
        return [*map(store_path, packages), *system]
