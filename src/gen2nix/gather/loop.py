"""Gathers in one loop, until no source, backend or system names anything new."""

from gen2nix.data import knowledge
from gen2nix.decide import needs, plan
from gen2nix.decide.cuda import components
from gen2nix.gather import fetching
from gen2nix.gather.backends import Backends
from gen2nix.gather.builds import BuildPlanner
from gen2nix.gather.context import Context
from gen2nix.gather.graph import Graph
from gen2nix.gather.requirements import Requirements
from gen2nix.inspect.artifacts import inspect
from gen2nix.model.packages import Packages, Selection
from gen2nix.model.resolved import Resolved
from gen2nix.project import digests
from gen2nix.project.inputs import ProjectFiles
from gen2nix.project.uv_project import Project
from gen2nix.providers import SYSTEMS
from gen2nix.tools import nix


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
    system = SYSTEMS[context.settings.system](target, store, pins, lock_tool, context.upgrade)
    files = ProjectFiles(context)
    selection = fetching.ahead(context, selection, stored, requirements, system)

    staying = set[str]()  # The system could not replace the toolkit's wheels with these hashes.
    while True:
        requirements.used.clear()
        tools = requirements.tools(knowledge.system().tools_for(target.flavour))
        packages = _packages(context, selection, requirements, backends, staying)
        found = needs.find(packages)
        offer = system.offer(found)
        if unopened := components.only_outlined(packages, offer):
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
    (uv,) = graph.add([requirements.tool(knowledge.system().uv)], plain_names=False)
    known = backends.answers, backends.trials.learnt, backends.crates
    builds = BuildPlanner(
        context.project, target, graph, requirements, installed, *known
    ).plan_all()
    return Packages(context.settings, target, environment, shell, uv, builds, graph.dependencies)
