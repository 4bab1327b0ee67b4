"""Runs the stages for one environment on one platform: fetch, inspect, decide, ask, render."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from gen2nix import console, knowledge
from gen2nix.decide.decision import decide
from gen2nix.errors import Gen2nixError, StaleError
from gen2nix.fetch.files import Files, store_path
from gen2nix.generated import FORMAT, inputs, layout
from gen2nix.generated.folder import Generated, Sources
from gen2nix.generated.record import Asked, Record
from gen2nix.generated.stamp import SOURCES
from gen2nix.local import folder
from gen2nix.local.checkouts import Checkouts
from gen2nix.local.packages import Answer, LocalPackages
from gen2nix.lock.project import Project
from gen2nix.lock.select import Package
from gen2nix.lock.selection import Selection
from gen2nix.lock.target import HOST_PLATFORM
from gen2nix.plan import explain, probe, render
from gen2nix.plan.builds import BuildPlanner
from gen2nix.plan.draft import Draft
from gen2nix.plan.graph import Graph
from gen2nix.plan.requirements import Requirements
from gen2nix.programs import git, nix
from gen2nix.settings import Environment
from gen2nix.system import pinning


@dataclass(frozen=True)
class Plan:
    draft: Draft
    record: Record
    earlier: Record | None
    contents: layout.Contents
    answers: list[Answer]  # of the local packages' backends
    store_paths: list[Path]  # what a build on this machine starts from
    is_watchable: bool  # No file of it can change at an address without a change of the lock.


@dataclass(frozen=True)
class Context:
    """What the plans of one environment share."""

    name: str
    stored_as: str  # the name that its earlier plans have
    settings: Environment
    project: Project
    generated: Generated
    files: Files
    checkouts: Checkouts
    local: LocalPackages


class Planner:
    def __init__(self, context: Context, selection: Selection) -> None:
        self._context = context
        self._settings = settings = context.settings
        self._files = files = context.files
        self._target = target = selection.target
        known = knowledge.system().pythons
        if settings.system == "pinned" and target.series not in known:
            raise Gen2nixError(
                f"the pinned system has Python {known[0]} to {known[-1]}, not {target.series}. "
                "Change the `python` setting or .python-version."
            )
        earlier = context.generated.record(context.stored_as, target.platform)
        self._pins = context.generated.pins(context.stored_as, target.platform)
        same = earlier if earlier and earlier.python == target.python else None
        self._recorded = same.asked if same else {}
        self._asked = dict(self._recorded)
        self._answers: dict[str, Answer] = {}
        self._folders: dict[str, folder.Folder] = {}
        self._requirements = Requirements(
            context.project, target, files, same.locked if same else {}
        )

        selected = [*selection.environment, *selection.shell]
        self._is_watchable = not any(p.is_replaceable and p.is_remote for p in selected)
        before = files.still_valid(selected, earlier.everything() if earlier else [])
        self._environment, self._shell = (
            files.inspect([files.identify(p, before) for p in packages], target.platform)
            for packages in (selection.environment, selection.shell)
        )
        files.note_validators([*self._environment, *self._shell], before)

    def plan(self, answers: dict[str, Asked]) -> Plan:
        """A backend names some requirements only when it runs, so this goes round until all have.

        `answers` are those of another platform, for a plan that this machine cannot build.
        """
        is_native = self._target.platform == HOST_PLATFORM
        self._asked |= {} if is_native else answers
        draft = self._draft()
        while is_native and (ready := self._ready_to_ask(draft)):
            for id in ready:
                self._ask(draft, id)
            is_changed = any(self._asked[id].requires != draft.builds[id].answer for id in ready)
            draft = self._draft() if is_changed else draft
        return self._finish(draft)

    def _answered(self, draft: Draft) -> dict[str, Asked]:
        known = ((id, self._asked.get(id)) for id in sorted(draft.builds))
        return {id: it for id, it in known if it and it.question == draft.builds[id].question}

    def _ready_to_ask(self, draft: Draft) -> list[str]:
        builds = draft.builds
        waiting = builds.keys() - self._answered(draft).keys()
        waiting |= draft.sites.keys() - self._answers.keys()
        return sorted(id for id in waiting if not waiting & {n.id for n in builds[id].requires})

    def _ask(self, draft: Draft, id: str) -> None:
        build = draft.builds[id]
        if id not in draft.sites:
            self._files.require_network(f"the build of {id} changed")
            console.say(f"Asking for the build requirements of {id}")
            requires = probe.requirements(self._staged(draft), id)
            self._asked[id] = Asked(question=build.question, requires=requires)
            return
        tools = partial(self._trial_tools, draft, id)
        earlier = self._recorded.get(id)
        answer = self._context.local.ask(draft.nodes[id], draft.sites[id], build, earlier, tools)
        self._asked[id] = answer.asked
        if answer.asked.reads:
            self._answers[id] = answer
            self._folders.pop(id, None)

    def _trial_tools(self, draft: Draft, id: str) -> dict[str, Any]:
        for answer in self._answers.values():  # This build may need those packages.
            self._context.checkouts.mark(answer.unmarked)
        try:
            return probe.trial_tools(self._staged(draft), id)
        except Gen2nixError as error:
            if self._files.offline:
                raise StaleError(
                    f"{id} has files that git does not track, and this machine cannot yet try "
                    "whether its wheel takes them"
                ) from error
            raise

    def _staged(self, draft: Draft) -> probe.Staged:
        plan, context = self._finish(draft), self._context
        shared = layout.shared_files(plan.contents, {}, self._files.addresses, Sources())
        place = (context.name, self._target.platform)
        return probe.Staged(self._files.root, *place, self._settings, plan.contents | shared)

    def _draft(self) -> Draft:
        settings, target, system = self._settings, self._target, knowledge.system()
        project, requirements = self._context.project, self._requirements
        requirements.used.clear()
        graph = Graph(project, settings, self._files, self._context.checkouts, target.platform)
        environment, shell = graph.add(self._environment), graph.add(self._shell)
        installed = list(graph.nodes.values())[::-1]  # where two share a name, the environment's
        tools = requirements.lock(system.tools, ours=True)
        (uv,) = graph.add(requirements.lock([system.uv], ours=True), plain_names=False)
        planner = BuildPlanner(project, target, graph, requirements, installed, self._asked)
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
            settings_digest=inputs.of_settings(self._files.root, self._context.name),
            target=target,
            nodes=graph.nodes,
            environment=environment,
            shell=shell,
            uv=uv,
            tools=tools,
            sites=graph.sites,
            folders={},
            builds=builds,
            decision=decision,
            pins=self._pins if settings.system == "pinned" else None,
        )

    def _patchelf_wheel(self) -> Package:
        return Requirements(self._context.project, self._target, self._files, {}).patchelf()

    def _finish(self, draft: Draft) -> Plan:
        asked = self._answered(draft)
        is_native = self._target.platform == HOST_PLATFORM
        for id in draft.sites.keys() - self._folders.keys():
            is_settled = id in self._answers or (not is_native and id in asked)
            self._folders[id] = folder.describe(
                id,
                draft.sites[id],
                asked[id].reads if is_settled else None,
                offline=self._files.offline,
                is_final=is_settled or not is_native,
            )
        draft = replace(draft, folders=dict(self._folders))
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
            asked=asked,
            libraries=explain.library_rows(draft),
        )
        name, platform = self._context.name, draft.target.platform
        return Plan(
            draft=draft,
            record=record,
            earlier=self._context.generated.record(name, platform),
            contents=layout.plan_files(
                f"{name}/{platform}", render.plan(draft), record, draft.pins
            ),
            answers=list(self._answers.values()),
            store_paths=[] if self._files.offline else self._store(draft),
            is_watchable=self._is_watchable,
        )

    def _store(self, draft: Draft) -> list[Path]:
        files = self._files
        if draft.pins:
            pinning.find_addresses(draft.pins, files, self._patchelf_wheel)
        copies = [
            nix.store_path("source", f.copy, tree=True) for f in draft.folders.values() if f.copy
        ]
        if draft.target.platform != HOST_PLATFORM:
            return copies
        # Where nixpkgs decides, the wheel may turn out to be needed: Nix then fetches it, if it
        # can see the addresses.
        lazy = {id for id, choice in draft.decision.components.items() if choice.supplier == "open"}
        if lazy and git.is_ignored(files.root, str(self._context.generated.path / SOURCES)):
            lazy = set()
        packages = [
            node.package
            for id, node in draft.nodes.items()
            if node.package.sha256 and not draft.is_replaced(id) and id not in lazy
        ]
        packages += draft.tools
        files.ensure(packages)
        system = pinning.bring_into_store(draft.pins, files) if draft.pins else []
        return [*map(store_path, packages), *system, *copies]
