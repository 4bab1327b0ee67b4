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
from gen2nix.gather import probe, selecting
from gen2nix.gather.backends import Backends
from gen2nix.gather.builds import BuildPlanner, Graph
from gen2nix.gather.context import Context, Request
from gen2nix.gather.local_builds import LocalPackages
from gen2nix.gather.requirements import Requirements
from gen2nix.inspect.artifacts import inspect
from gen2nix.model.artifacts import Download
from gen2nix.model.packages import Packages, Selection
from gen2nix.model.plan import Gathered, Resolved
from gen2nix.model.record import Record
from gen2nix.pipeline import stamp
from gen2nix.project import digests
from gen2nix.project.checkouts import Checkouts
from gen2nix.project.inputs import ProjectFiles
from gen2nix.project.uv_project import Project
from gen2nix.providers import PROVIDERS, Provider
from gen2nix.tools import nix, uv_variables


def gather(request: Request, store: Store, checkouts: Checkouts) -> Gathered:
    facts, resolved = request.generated.facts(), list[Resolved]()
    with LocalPackages(request.root, store) as local:
        shared = partial(Context, store=store, facts=facts, checkouts=checkouts, local=local)
        for name, settings in request.chosen.items():
            directory = Path(os.path.normpath(request.root / settings.project))
            project = Project(directory, checkouts.flake.is_shared)
            project.check()
            context = shared(**vars(request), name=name, settings=settings, project=project)
            plans = _environment(context)
            # uv's cache hides an edit of a requirements file that `cache-keys` does not name. A
            # refresh resolves the whole lock again, so it waits until a trial has shown one.
            changed = _with_new_dependencies(plans[0])
            is_hidden = changed and store.may_fetch and not request.frozen
            resolved += _environment(context, changed) if is_hidden else plans
    kept = request.generated.kept(request.environments.keys() - request.chosen.keys())
    writer = None if request.frozen or uv_variables.shaping() else stamp.own_digest()
    return Gathered(resolved, facts, store.urls, kept, writer)


def _environment(context: Context, refresh: Sequence[str] = ()) -> list[Resolved]:
    """Resolves each platform, this machine's first, since the others borrow its answers."""
    project, selections = selecting.select(context, refresh)
    context, plans = replace(context, project=project), list[Resolved]()
    context.store.client.learn_from_project(project.directory, project.local_directories())
    if selections and not refresh:
        probe.check_nixpkgs_python(context, selections[0].target)
    for selection in selections:
        plans.append(resolve(context, selection, plans[0] if plans else None))
    return plans


def _with_new_dependencies(resolved: Resolved) -> list[str]:
    """Names the local packages whose dynamic dependencies differ from the earlier plan's."""
    before, after = (
        {id: it.reads.requires_dist for id, it in answers.items() if it.reads}
        for answers in ((resolved.earlier or resolved).answers, resolved.answers)
    )
    changed = (id for id, it in after.items() if before.get(id) not in (None, it))
    return [resolved.packages.nodes[id].name for id in changed]


def resolve(context: Context, selection: Selection, borrowed: Resolved | None) -> Resolved:
    """Gathers one plan. If it cannot be built here, `borrowed` is another platform's."""
    store, target = context.store, selection.target
    generated, stored_name = context.generated, context.stored_name(context.name)
    stored = generated.record(stored_name, target.platform)
    same = stored if stored and stored.python == target.python else None
    requirements = Requirements(context, target, same.locked if same else {})
    backends = Backends(context, target.platform, stored, same, borrowed)
    pins = generated.pins(stored_name, target.platform)
    lock_tool = Requirements(context, target).tool
    system = PROVIDERS[context.settings.system](target, store, pins, lock_tool, context.upgrade)
    files = ProjectFiles(context)
    selection = _fetch_ahead(context, selection, stored, requirements, system)

    staying = set[str]()  # The system could not replace the toolkit's wheels with these hashes.
    while True:
        requirements.used.clear()
        tools = requirements.tools(data.system().tools_for(target.flavour))
        packages = _packages(context, selection, requirements, backends, staying)
        found = needs.find(packages)
        offer = system.offer(found)
        if unopened := cuda.with_only_remote_metadata(packages, offer):
            inspect(store, context.facts, unopened, target.platform)
            staying.update(it.sha256 for it in unopened)
            continue
        local = backends.sources(packages)
        resolved = Resolved(
            name=context.name,
            settings_digest=digests.of_settings(context.root, context.name),
            inputs=files.for_nix(backends.crates.overruling_files(packages)),
            selection=selection,
            packages=packages,
            tools=tools,
            locked=dict(requirements.used),
            answers=backends.current(packages),
            local=local,
            needs=found,
            offer=offer,
            nix_can_fetch=store.nix_can_fetch,
            earlier=generated.record(context.name, target.platform),
            watched=[
                files.watched(packages, requirements.paths),
                *backends.watched(packages, local),
            ],
            warnings=[*backends.warnings(packages, local), *files.warnings(packages)],
            failures=list(backends.failures(packages)),
            compiled=backends.compiled(packages),
            project_name=Project(context.root).pyproject.get("project", {}).get("name"),
            with_credentials=files.with_credentials(),
        )
        if store.may_fetch and target.platform == nix.HOST_PLATFORM:
            store.ensure(plan.artifacts(resolved))
        if not backends.ask_next(resolved):
            return resolved


def _packages(
    context: Context,
    selection: Selection,
    requirements: Requirements,
    backends: Backends,
    staying: set[str],
) -> Packages:
    target, graph = selection.target, Graph(context, selection.target.platform, staying)
    environment, shell = graph.add(selection.environment), graph.add(selection.shell)
    installed = list(graph.nodes.values())[::-1]  # Of two with one name, the environment's is last.
    (uv,) = graph.add([requirements.tool(data.system().uv)], plain_names=False)
    known = backends.answers, backends.trials.learnt, backends.crates
    builds = BuildPlanner(
        context.project, target, graph, requirements, installed, *known
    ).plan_all()
    return Packages(context.settings, target, environment, shell, uv, builds, graph.dependencies)


def _fetch_ahead(
    context: Context,
    selection: Selection,
    stored: Record | None,
    requirements: Requirements,
    system: Provider,
) -> Selection:
    """Returns the selection with every hash, once the facts of all its files are known."""
    tools = data.system().tools_for(selection.target.flavour), [data.system().uv]
    pool = ThreadPoolExecutor()
    inspecting = pool.submit(_inspect, context, selection, stored.downloads() if stored else [])
    locking = pool.map(requirements.tools, tools)
    pool.shutdown(wait=False)
    system.prepare()  # This thread gets the interrupt, so that its large temporary files go.
    hashed, _ = inspecting.result(), list(locking)
    return hashed


def _inspect(context: Context, selection: Selection, earlier: Sequence[Download]) -> Selection:
    store, target, parts = context.store, selection.target, (selection.environment, selection.shell)
    # The shell has most of the environment's files too, and none is to be fetched twice.
    distinct = {repr(it): it for part in parts for it in part}
    valid = still_valid(store, list(distinct.values()), earlier)
    known = [with_hash(it, valid) for it in distinct.values()]
    found = inspect(
        store, context.facts, known, target.platform, remote_metadata=context.takes_remote_metadata
    )
    note_validators(store, found, valid)
    hashed = dict(zip(distinct, found, strict=True))
    return Selection(target, *(tuple(hashed[repr(it)] for it in part) for part in parts))
