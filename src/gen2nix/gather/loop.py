"""Gathers for each environment and platform, until no source, backend or provider asks for more."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from gen2nix import data
from gen2nix.decide import cuda, needs, plan
from gen2nix.fetch.store import Store, note_validators, still_valid, with_hash
from gen2nix.gather import locking, probe
from gen2nix.gather.assets import AssetPins
from gen2nix.gather.backends import Backends
from gen2nix.gather.builds import BuildPlanner, Graph
from gen2nix.gather.context import Context, Request
from gen2nix.gather.inputs import ProjectInputs
from gen2nix.gather.local_builds import LocalBuilds
from gen2nix.gather.requirements import Requirements
from gen2nix.inspect.artifacts import inspect
from gen2nix.model.packages import Packages, Selection
from gen2nix.model.plan import Gathered, Resolved
from gen2nix.project.checkouts import Checkouts
from gen2nix.project.uv_project import Project
from gen2nix.providers import PROVIDERS
from gen2nix.runtime import uv_variables
from gen2nix.tools import nix


def gather(request: Request, store: Store, checkouts: Checkouts) -> Gathered:
    facts = request.generated.facts(to_plan_from=True)
    resolved: list[Resolved] = []
    asset_pins = AssetPins(request, store)
    with LocalBuilds(request.root, store, request.snapshot) as local_builds:
        for name, settings in request.chosen.items():
            directory = Path(os.path.normpath(request.root / settings.project))
            context = Context(
                **vars(request),
                name=name,
                settings=settings,
                project=Project(directory, checkouts.flake.is_shared),
                store=store,
                facts=facts,
                checkouts=checkouts,
                local_builds=local_builds,
            )
            plans = _gather_environment(context)
            # uv's cache hides an edit of a requirements file that `cache-keys` does not name. A
            # refresh resolves the whole lock again, so it waits until a trial has shown one.
            changed = _with_new_dependencies(plans[0])
            if changed and store.may_fetch and not request.frozen:
                plans = _gather_environment(context, refresh=changed)
            assets = asset_pins.of(name, settings)
            earlier = next(request.generated.assets_of(name), None)
            resolved += [replace(plan, assets=assets, earlier_assets=earlier) for plan in plans]
    kept = request.generated.kept(request.environments.keys() - request.chosen.keys())
    is_locked = not request.frozen and not uv_variables.affecting_the_lock()
    return Gathered(resolved, facts, store.urls, kept, is_locked)


def _gather_environment(context: Context, refresh: Sequence[str] = ()) -> list[Resolved]:
    """Gathers for each platform. One that cannot be built here borrows from those before it."""
    project, selections = locking.select(context, refresh)
    context = replace(context, project=project)
    context.store.client.learn_from_project(project.directory, project.local_directories())
    plans: list[Resolved] = []
    for selection in sorted(selections, key=partial(_turn, context)):
        on_platform = context.on(selection.target.platform)
        if not refresh and (not plans or selection.target.is_mac):
            probe.check_nixpkgs_python(on_platform, selection.target)
        plans.append(_PlanLoop(on_platform, selection, tuple(plans)).run())
    return [replace(plan, absent_modules=_absent_modules(plan, plans)) for plan in plans]


def _turn(context: Context, selection: Selection) -> tuple[bool, bool, bool, str]:
    """Puts the platforms first that have the most to lend."""
    platform = selection.target.platform
    is_new = context.generated.record(context.stored_name(context.name), platform) is None
    return platform != nix.HOST_PLATFORM, not context.store.builds_for(platform), is_new, platform


def _absent_modules(plan: Resolved, plans: Sequence[Resolved]) -> set[str]:
    """Returns the modules of those packages that the lock gives only the other platforms."""
    present = {node.name for node in plan.packages.environment}
    modules: set[str] = set()
    for other in plans:
        for node in other.packages.environment:
            if node.name not in present:
                modules.update(node.modules)
    for node in plan.packages.environment:
        modules.difference_update(node.modules)
    return modules


def _with_new_dependencies(resolved: Resolved) -> list[str]:
    """Names the local packages whose dynamic dependencies differ from the earlier plan's."""
    names = []
    for package_id, earlier in resolved.earlier.backends.items() if resolved.earlier else ():
        result = resolved.backends.get(package_id)
        before = earlier.files.requires_dist if earlier.files else None
        if before is not None and result and result.files and result.files.requires_dist != before:
            names.append(resolved.packages.nodes[package_id].name)
    return names


class _PlanLoop:
    """Gathers one plan. The `others` are those of the platforms before it."""

    def __init__(self, context: Context, selection: Selection, others: Sequence[Resolved]) -> None:
        self._context = context
        self._selection = selection
        self._target = target = selection.target
        stored_name = context.stored_name(context.name)
        self._stored = stored = context.generated.record(stored_name, target.platform)
        same_python = stored if stored and stored.python == target.python else None
        self._requirements = Requirements(
            context, target, same_python.locked if same_python else {}
        )
        self._backends = Backends(context, target.platform, stored, same_python, others, self._plan)
        pins = context.generated.pins(stored_name, target.platform)
        lock_tool = Requirements(context, target).tool
        make_provider = PROVIDERS[context.settings.system]
        self._provider = make_provider(target, context.store, pins, lock_tool, context.upgrade)
        self._inputs = ProjectInputs(context)
        self._staying: set[str] = set()  # The provider cannot replace the wheels of these hashes.

    def run(self) -> Resolved:
        self._fetch_ahead()
        resolved = self._plan()
        while self._backends.take_next_steps():
            resolved = self._plan()
        excused, failures = self._backends.verdicts(resolved.packages)
        return replace(resolved, warnings=[*resolved.warnings, *excused], failures=failures)

    def _fetch_ahead(self) -> None:
        """Fetches the lock's files, our own tools and the provider's base side by side."""
        pool = ThreadPoolExecutor()
        inspecting = pool.submit(self._inspect_selection)
        step_tools = pool.submit(self._requirements.step_tools)
        uv = pool.submit(self._requirements.tool, data.system().uv)
        pool.shutdown(wait=False)
        self._provider.prepare()  # This thread gets the interrupt, so that its large files go.
        self._selection = inspecting.result()
        step_tools.result()
        uv.result()

    def _inspect_selection(self) -> Selection:
        """Returns the selection with every hash, once the facts of all its files are known."""
        context = self._context
        store = context.store
        selection = self._selection
        # The shell has most of the environment's files too, and none is to be fetched twice.
        distinct = {
            repr(artifact): artifact for artifact in (*selection.environment, *selection.shell)
        }
        earlier = self._stored.downloads() if self._stored else []
        valid = still_valid(store, list(distinct.values()), earlier)
        inspected = inspect(
            store,
            context.facts,
            [with_hash(artifact, valid) for artifact in distinct.values()],
            self._target.platform,
            remote_metadata=context.takes_remote_metadata,
        )
        note_validators(store, inspected, valid)
        hashed = dict(zip(distinct, inspected, strict=True))
        return Selection(
            self._target,
            tuple(hashed[repr(artifact)] for artifact in selection.environment),
            tuple(hashed[repr(artifact)] for artifact in selection.shell),
        )

    def _plan(self) -> Resolved:
        """Puts together all that is known so far."""
        context = self._context
        backends = self._backends
        while True:
            self._requirements.used.clear()
            tools = self._requirements.step_tools()
            packages = self._packages()
            dependencies = needs.find(packages)
            offer = self._provider.offer(dependencies)
            unopened = cuda.with_only_remote_metadata(packages, offer)
            if not unopened:
                break
            inspect(context.store, context.facts, unopened, self._target.platform)
            self._staying.update(download.sha256 for download in unopened)

        local = backends.sources(packages)
        watched = [self._inputs.watched(packages, self._requirements.paths)]
        watched += backends.watched(packages, local)
        resolved = Resolved(
            name=context.name,
            committed_inputs=self._inputs.committed(backends.crates.overruling_files(packages)),
            selection=self._selection,
            packages=packages,
            tools=tools,
            locked=dict(self._requirements.used),
            backends=backends.current(packages),
            local=local,
            needs=dependencies,
            offer=offer,
            nix_can_fetch=context.store.nix_can_fetch,
            earlier=context.generated.record(context.name, self._target.platform),
            watched=watched,
            warnings=[*backends.warnings(local), *self._inputs.warnings(packages)],
            compiled=backends.compiled(packages),
            project_name=Project(context.root).pyproject.get("project", {}).get("name"),
            metadata=context.project.pyproject.get("project", {}),
            with_credentials=self._inputs.with_credentials(),
        )
        for part in watched:
            context.snapshot.observe([*part.inputs, *part.untracked_inputs])
        if context.store.builds_for(self._target.platform):
            context.store.ensure(plan.artifacts(resolved))
        backends.trials.resolved = resolved
        return resolved

    def _packages(self) -> Packages:
        context = self._context
        graph = Graph(context, self._target.platform, self._staying)
        environment = graph.add(self._selection.environment)
        shell = graph.add(self._selection.shell)
        # Of two packages with one name, the environment's comes last.
        installed = list(reversed(graph.nodes.values()))
        (uv,) = graph.add([self._requirements.tool(data.system().uv)], plain_names=False)
        planner = BuildPlanner(
            context.project,
            self._target,
            graph,
            self._requirements,
            installed,
            self._backends.results,
            self._backends.trials.results,
            self._backends.crates,
        )
        builds = planner.plan_all()
        return Packages(
            context.settings, self._target, environment, shell, uv, builds, graph.dependencies
        )
