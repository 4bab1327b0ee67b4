"""Gathers for every chosen environment, on each of its platforms."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from gen2nix.fetch.store import Store
from gen2nix.gather import loop, nixpkgs, selecting
from gen2nix.gather.context import Context, Request
from gen2nix.gather.local_builds import LocalPackages
from gen2nix.model.resolved import Gathered, Resolved
from gen2nix.pipeline import stamp
from gen2nix.project.checkouts import Checkouts
from gen2nix.project.uv_project import Project
from gen2nix.tools import uv_variables


def gather(request: Request, store: Store, checkouts: Checkouts) -> Gathered:
    facts, resolved = request.generated.facts(), list[Resolved]()
    with LocalPackages(request.root, store) as local:
        shared = partial(Context, store=store, facts=facts, checkouts=checkouts, local=local)
        for name, settings in request.chosen.items():
            folder = Path(os.path.normpath(request.root / settings.project))
            project = Project(folder, checkouts.flake.is_shared)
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
    return Gathered(resolved, facts, store.addresses, kept, writer)


def _environment(context: Context, refresh: Sequence[str] = ()) -> list[Resolved]:
    """Resolves each platform, this machine's first, since the others borrow its answers."""
    project, selections = selecting.select(context, refresh)
    context, plans = replace(context, project=project), list[Resolved]()
    context.store.client.learn_from_project(project.folder, project.local_folders())
    if selections and not refresh:
        nixpkgs.check_python(context, selections[0].target)
    for selection in selections:
        plans.append(loop.resolve(context, selection, plans[0] if plans else None))
    return plans


def _with_new_dependencies(resolved: Resolved) -> list[str]:
    """Names the local packages whose dynamic dependencies differ from the earlier plan's."""
    before, after = (
        {id: it.reads.requires_dist for id, it in answers.items() if it.reads}
        for answers in ((resolved.earlier or resolved).answers, resolved.answers)
    )
    changed = (id for id, it in after.items() if before.get(id) not in (None, it))
    return [resolved.packages.nodes[id].name for id in changed]
