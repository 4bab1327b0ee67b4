"""`update` and `update --check` gather, decide, render, and then write or compare."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from gen2nix.decide.plan import decide
from gen2nix.fetch.store import RefusingStore, Store
from gen2nix.gather import context
from gen2nix.gather.context import Request
from gen2nix.gather.loop import gather
from gen2nix.model.constants import GENERATED
from gen2nix.model.errors import Gen2nixError, StaleError, UnbuildablePlanError
from gen2nix.model.plan import Plan
from gen2nix.model.text import some, suggestion
from gen2nix.output import flake, report, writing
from gen2nix.output.directory import Generated
from gen2nix.output.render import Contents, render
from gen2nix.pipeline import staleness, stamp, stamping
from gen2nix.project import settings
from gen2nix.project.checkouts import Checkouts
from gen2nix.providers.pinned import pinning
from gen2nix.tools import console, nix, process, uv, uv_variables


def read_ahead(root: Path) -> Generated:
    """Does the part of an update that rests on neither the project nor its lock."""
    generated = Generated(root)
    nix.require()
    uv.executable()
    stamp.own_digest()
    generated.facts()
    for name in generated.environments():
        generated.record(name, nix.HOST_PLATFORM)
    return generated


def read_request(
    directory: str | Path, only: str | None, *, frozen: bool, generated: Generated | None = None
) -> Request:
    root = Path(directory)
    environments, generated = settings.load(root), generated or Generated(root)
    chosen = settings.choose(environments, only)
    generated.check_can_write()
    renamed = context.find_renamed(root, environments, generated)
    return Request(root, environments, chosen, frozen, generated, renamed)


def upgrading(
    request: Request, system: Sequence[str] | None = None, build: Sequence[str] | None = None
) -> Request:
    """Returns the request with leave to move the named pins. An empty list names all."""
    stored, names = request.generated, map(request.stored_name, request.chosen)
    plans = [(name, platform) for name in names for platform in stored.platforms(name)]
    if system is not None:
        pinning.check_upgrade_names(system, filter(None, (stored.pins(*plan) for plan in plans)))
    if build is not None:
        build = list(map(canonicalize_name, build))
        records = filter(None, (stored.record(*plan) for plan in plans))
        sources = sorted({name for record in records for name in record.source_names()})
        for name in build:
            if name not in sources:
                raise Gen2nixError(
                    f"--upgrade-build: {name} is not built from source here. "
                    + (f"Choose from {some(sources, 20)}." if sources else "No package is.")
                )
    return replace(request, upgrade=system, upgrade_build=build)


def _plan(request: Request, kind: type[Store], checkouts: Checkouts) -> tuple[list[Plan], Contents]:
    gathered = gather(request, kind(request.root, request.generated.urls()), checkouts)
    plans = [decide(resolved) for resolved in gathered.resolved]
    if request.chosen.keys() == request.environments.keys():
        _check_package_settings(plans)
    return plans, render(plans, gathered)


def _check_package_settings(plans: Sequence[Plan]) -> None:
    """Environments share their settings, so a name is wrong only if none of them knows it."""
    known, named = set[str](), set[str]()
    for packages in (plan.resolved.packages for plan in plans):
        known.update(packages.dependencies, (node.name for node in packages.nodes.values()))
        named.update(packages.settings.packages)
    for name in sorted(named - known):
        raise Gen2nixError(
            f"tool.gen2nix.packages.{name} names no package of the lock or of a build. Correct "
            f"or remove it.{suggestion(name, sorted(known))}"
        )


def update(
    request: Request, *, for_shell: bool = False, is_quiet: bool = False
) -> list[dict[str, Any]]:
    """Returns what changed, by environment and platform. `is_quiet` is for no user's checkout.

    With `for_shell`, files that git does not track stop nothing, and another update is waited for.
    """
    root = request.root
    with writing.locked(request.generated, wait=for_shell), process.run_directory():
        nix.require()
        for new, old in request.renamed.items():
            console.say(f"note: {new} looks like {old} under a new name, and takes over its pins")
        checkouts = Checkouts(root)
        plans, contents = _plan(request, Store, checkouts)
        _, stamps = stamp.valid_stamps(str(root))
        roots = stamping.add_roots(root, plans, flake.provide_stand_in(root))
        writing.replace(request.generated, contents)
        checkouts.mark(writing.files_to_mark(root, contents))
        checkouts.forget_line_ends(root / GENERATED / name for name in contents)
        rows = [report.tell(plan, with_builds=request.upgrade_build is not None) for plan in plans]
        checkouts.check_flake_is_visible()
        for name, files in roots.items():
            own = [plan for plan in plans if plan.resolved.name == name]
            untracked = checkouts.untracked(writing.files_nix_needs(root, own))
            stamps[name] = stamping.stamp_of(root, name, own)
            stamps[name] |= {"files": files, "is_frozen": request.frozen, "untracked": untracked}
            if any(plan.failures for plan in own):
                del stamps[name]
        stamping.save(root, list(request.environments), stamps)
    if checkouts.marked and not is_quiet:
        console.say(writing.marking_note(checkouts))

    if problem := _obstacle(plans, checkouts):
        if not for_shell or any(plan.failures for plan in plans):
            raise UnbuildablePlanError(f"{GENERATED} is written, but {problem}", rows)
        console.say(f"note: this does not stop a sync, but {problem}")
    return rows


def _obstacle(plans: Sequence[Plan], checkouts: Checkouts) -> str | None:
    """Returns what is known to keep the plans from building."""
    if failures := [failure for plan in plans for failure in plan.failures]:
        return "\n".join(dict.fromkeys(failures))
    untracked = checkouts.untracked(writing.files_nix_needs(checkouts.root, plans))
    return writing.request_to_add(checkouts, untracked) if untracked else None


def check(request: Request) -> str | None:
    """Returns why the output is stale or will not build, if so."""
    try:
        for name, chosen in request.chosen.items():
            staleness.require_plans(request.generated, name, request.stored_name(name), chosen)
        checkouts = Checkouts(request.root)
        with process.run_directory():
            plans, contents = _plan(request, RefusingStore, checkouts)
        if unmarked := checkouts.untracked(writing.files_to_mark(request.root, contents)):
            raise StaleError(f"git does not track {some(unmarked)}")
        if problem := _obstacle(plans, checkouts):
            return problem
        staleness.require_same(request.generated, contents)
        checkouts.check_flake_is_visible()
    except StaleError as error:
        shaping = ", ".join(uv_variables.shaping())
        return f"{error} (with {shaping} set in this shell)" if shaping else str(error)
    return None
