"""`update` and `update --check`: every chosen environment, then one new generated folder."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from gen2nix import console, marking, settings, staleness, state
from gen2nix.errors import StaleError
from gen2nix.fetch.files import Files
from gen2nix.generated import layout, stamp, writing
from gen2nix.generated.folder import Generated, Sources, environment_of
from gen2nix.generated.library import COPY, library_files
from gen2nix.generated.record import Asked
from gen2nix.local.checkouts import Checkouts
from gen2nix.local.packages import LocalPackages
from gen2nix.lock import locking, selection
from gen2nix.lock.project import Project, read_lock
from gen2nix.lock.target import HOST_PLATFORM
from gen2nix.plan import host_python, report
from gen2nix.plan.planner import Context, Plan, Planner
from gen2nix.programs import git, nix, uv_variables
from gen2nix.settings import Environment
from gen2nix.watched import Watched


@dataclass(frozen=True)
class _Outcome:
    """The plans of one environment, and what they rest on."""

    watched: Watched
    plans: list[Plan]


class Update:
    def __init__(self, root: Path, only: str | None, *, frozen: bool) -> None:
        self._root = root
        self._frozen = frozen
        self._all = settings.load(root)
        self._chosen = settings.choose(self._all, only)
        self._generated = Generated(root)
        self._generated.check_can_write()

    def check(self) -> str | None:
        """Why the output is stale, if it is."""
        try:
            for name, chosen in self._chosen.items():
                staleness.require_plans(self._generated, name, self._stored_as(name), chosen)
            checkouts = Checkouts(self._root, read_only=True)
            outcomes, contents = self._plan(checkouts)
            if unmarked := checkouts.untracked(self._for_git(outcomes, contents)):
                raise StaleError(f"git does not track {console.some(unmarked)}")
            staleness.require_same(self._generated, contents)
            checkouts.check_flake_is_visible()
        except StaleError as error:
            shaping = ", ".join(uv_variables.shaping())
            return f"{error} (with {shaping} set in this shell)" if shaping else str(error)
        return None

    def run(self) -> list[dict[str, Any]]:
        """Returns what changed, by environment and platform."""
        with writing.locked(self._generated):
            nix.executable()
            checkouts = Checkouts(self._root, read_only=False)
            outcomes, contents = self._plan(checkouts)
            _, stamps = stamp.valid_stamps(str(self._root))
            roots = {name: state.keep(self._root, name, it.plans) for name, it in outcomes.items()}
            writing.replace(self._generated, contents)
            checkouts.mark(self._for_git(outcomes, contents))
            rows = [
                _tell(name, it.watched, plan) for name, it in outcomes.items() for plan in it.plans
            ]
            checkouts.check_flake_is_visible()
            for name, it in outcomes.items():
                stamps[name] = state.stamp_of(name, it.watched, it.plans, roots[name], self._frozen)
            state.save(self._root, list(self._all), stamps)
        if checkouts.marked:
            console.say(marking.account(self._root, checkouts))
        return rows

    def _plan(self, checkouts: Checkouts) -> tuple[dict[str, _Outcome], layout.Contents]:
        generated = self._generated
        files = Files(
            self._root, generated.facts(), generated.addresses(), offline=checkouts.read_only
        )
        with LocalPackages(checkouts) as local:
            outcomes = {
                name: self._environment(name, chosen, files, checkouts, local)
                for name, chosen in self._chosen.items()
            }
        others = self._all.keys() - self._chosen.keys()
        contents = {
            p: data for p, data in generated.contents().items() if environment_of(p) in others
        }
        for plan in (plan for outcome in outcomes.values() for plan in outcome.plans):
            contents |= plan.contents
        sources = self._sources(outcomes, others)
        contents |= layout.shared_files(contents, files.facts, files.addresses, sources)
        if linked := generated.linked_library():
            return outcomes, contents | layout.entry_point(contents, linked)
        return outcomes, contents | layout.entry_point(contents, f"./{COPY}") | library_files()

    def _sources(self, outcomes: dict[str, _Outcome], others: set[str]) -> Sources:
        earlier = self._generated.sources
        inputs = {name: it for name, it in earlier.inputs.items() if name in others}
        inputs |= {name: outcome.watched.for_nix() for name, outcome in outcomes.items()}
        writers = {name: it for name, it in earlier.written_by.items() if name in others}
        if not self._frozen and not uv_variables.shaping():
            writers |= dict.fromkeys(outcomes, stamp.own_digest())
        return Sources(
            written_by=dict(sorted(writers.items())), inputs=dict(sorted(inputs.items()))
        )

    def _environment(
        self,
        name: str,
        chosen: Environment,
        files: Files,
        checkouts: Checkouts,
        local: LocalPackages,
        refresh: Sequence[str] = (),
    ) -> _Outcome:
        folder = Path(os.path.normpath(self._root / chosen.project))
        project = Project(folder, checkouts.flake.is_shared)
        project.check()
        files.netrc.learn_from_project(project.folder)
        platforms = sorted(set(chosen.platforms), key=lambda platform: platform != HOST_PLATFORM)
        stored_as = self._stored_as(name)
        watched = Watched(self._root, checkouts.flake, project, chosen)
        if files.offline and staleness.is_as_committed(self._generated, name, watched):
            records = {platform: self._generated.record(name, platform) for platform in platforms}
            selections = [selection.from_record(it, p) for p, it in records.items() if it]
        else:
            self._lock(stored_as, chosen, project, files, refresh)
            checkouts.flake.look_again_at(project.lock_path)
            # The first may have read the lock before uv wrote it.
            project = Project(folder, checkouts.flake.is_shared)
            watched = Watched(self._root, checkouts.flake, project, chosen)
            selections = list(selection.from_lock(project, chosen, platforms))

        context = Context(
            name, stored_as, chosen, project, self._generated, files, checkouts, local
        )
        plans: list[Plan] = []
        for selected in selections:
            answers: dict[str, Asked] = plans[0].record.asked if plans else {}
            plans.append(Planner(context, selected).plan(answers))
        # uv's cache hides an edit of a requirements file that `cache-keys` does not name. A refresh
        # resolves the whole lock again, so it waits until a trial has shown such an edit.
        changed = _with_new_dependencies(plans[0])
        if changed and not (refresh or files.offline or self._frozen):
            return self._environment(name, chosen, files, checkouts, local, changed)
        return _Outcome(watched, plans)

    def _stored_as(self, name: str) -> str:
        """A renamed environment keeps its pins."""
        stored = self._generated.environments()
        gone = sorted(stored - self._all.keys())
        return gone[0] if name not in stored and len(gone) == 1 else name

    def _lock(
        self, name: str, chosen: Environment, project: Project, files: Files, refresh: Sequence[str]
    ) -> None:
        if self._frozen:
            return
        generated = self._generated
        pins = generated.pins(name, HOST_PLATFORM)
        python = cache(partial(host_python.build, project, chosen, files, pins))
        has_lock = locking.has_lock(project)
        if has_lock:
            read_lock(project.lock_path)  # refuses a newer format, before uv could rewrite it
        if files.offline and has_lock:
            if not locking.is_current(project, python):
                raise StaleError(
                    f"{project.lock_path} does not match the project and uv's settings"
                )
            return
        # A lock that git ignores is only a cache, so even a check may make it.
        if files.offline and not git.is_ignored(project.folder, "uv.lock"):
            raise StaleError(f"{project.lock_path} does not exist")
        siblings = [name, *(n for n, other in self._all.items() if other.project == chosen.project)]
        records = [generated.record(n, p) for n in siblings for p in generated.platforms(n)]
        versions = [p for record in records if record for p in (*record.packages, *record.shell)]
        locking.lock(project, versions, python, refresh)

    def _for_git(self, outcomes: dict[str, _Outcome], contents: layout.Contents) -> list[Path]:
        locks = [outcome.watched.project.lock_path for outcome in outcomes.values()]
        answers = (a for outcome in outcomes.values() for p in outcome.plans for a in p.answers)
        taken = [path for answer in answers for path in answer.unmarked]
        return [*taken, *marking.needed(self._root, contents, locks)]


def _with_new_dependencies(plan: Plan) -> list[str]:
    """The local packages whose dynamic dependencies differ from the earlier plan's."""
    before, after = (
        {id: it.reads.requires_dist for id, it in record.asked.items() if it.reads}
        for record in (plan.earlier or plan.record, plan.record)
    )
    changed = (id for id, it in after.items() if before.get(id) not in (None, it))
    return [plan.draft.nodes[id].package.name for id in changed]


def _tell(name: str, watched: Watched, plan: Plan) -> dict[str, Any]:
    changes = report.changes(plan.earlier, plan.record)
    warnings = [*report.warnings(plan.draft), *(w for a in plan.answers for w in a.warnings)]
    warnings += report.about_the_project(watched.root, watched.project, plan.draft)
    notes = list(report.notes(plan.draft)) if changes else []
    for warning in warnings:
        console.warn(f"{name}: {warning}")
    for note in notes:
        console.say(f"note: {note}")
    return {
        "environment": name,
        "platform": plan.draft.target.platform,
        "new": plan.earlier is None,
        "changes": changes,
        "warnings": warnings,
        "notes": notes,
    }
