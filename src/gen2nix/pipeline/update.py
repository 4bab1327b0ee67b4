"""`update` and `update --check` gather, decide, render, and then write or compare.

The output is fresh if planning again would give the same files. `check` does just that, and the
stamp and inputs.json are shortcuts to its answer.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from gen2nix import data
from gen2nix.decide.plan import decide
from gen2nix.fetch.store import RefusingStore, Store
from gen2nix.gather.context import Request, find_renamed
from gen2nix.gather.loop import gather
from gen2nix.model.constants import FORMAT, GENERATED, INPUTS, SOURCES
from gen2nix.model.errors import Gen2nixError, StaleError, UnbuildablePlanError
from gen2nix.model.plan import Plan
from gen2nix.model.record import Sources
from gen2nix.model.text import some, suggestion
from gen2nix.output import migrate, report, writing
from gen2nix.output.directory import Generated
from gen2nix.output.render import Contents, render
from gen2nix.pipeline import checkout_state, stamp
from gen2nix.project import settings
from gen2nix.project.checkouts import Checkouts
from gen2nix.providers.pinned.pinning import check_upgrade_names
from gen2nix.runtime import uv_variables
from gen2nix.runtime.freshness import Snapshot, path_of
from gen2nix.tools import console, library, nix, process, uv

_MOST_PASSES = 4
_DIGEST_KINDS = ("lines:", "lock:", "project:", "settings:", "text:")


def read_ahead(root: Path) -> Generated:
    """Does the part of an update that rests on neither the project nor its lock."""
    generated = Generated(root)
    nix.require()
    uv.executable()
    library.own_digest()
    library.bundle()
    generated.facts()
    for name in generated.environments():
        generated.record(name, nix.HOST_PLATFORM)
    return generated


def read_request(
    directory: str | Path, only: str | None, *, frozen: bool, generated: Generated | None = None
) -> Request:
    root = Path(directory)
    snapshot = Snapshot(str(root), data.read("inputs.toml"))
    snapshot.observe(["bytes:pyproject.toml"])
    environments = settings.load(root)
    chosen = settings.choose(environments, only)
    generated = generated or Generated(root)
    generated.check_can_write()
    # All plans share one library, so a new format rewrites them all.
    for name in environments.keys() - chosen.keys():
        if any(record.format != FORMAT for record in generated.records(name)):
            chosen = environments
    renamed = find_renamed(root, environments, generated)
    return Request(root, only, environments, chosen, frozen, generated, renamed, snapshot)


def upgrading(
    request: Request,
    system: Sequence[str] | None = None,
    build: Sequence[str] | None = None,
    models: Sequence[str] | None = None,
) -> Request:
    """Returns the request with leave to move the named pins. An empty list names all."""
    generated = request.generated
    pins = []
    sources: set[str] = set()
    for name in map(request.stored_name, request.chosen) if (system, build) != (None, None) else ():
        pins += [generated.pins(name, platform) for platform in generated.platforms(name)]
        for record in generated.records(name):
            sources |= record.source_names()
    if system is not None:
        check_upgrade_names(system, filter(None, pins))
    if build is not None:
        build = list(map(canonicalize_name, build))
        choices = f"Choose from {some(sorted(sources), 20)}." if sources else "No package is."
        for name in build:
            if name not in sources:
                raise Gen2nixError(
                    f"--upgrade-build: {name} is not built from source here. {choices}"
                )
    _check_asset_names(request, models or ())
    return replace(request, upgrade=system, upgrade_build=build, upgrade_models=models)


def _check_asset_names(request: Request, names: Sequence[str]) -> None:
    known: set[str] = set()
    for chosen in request.chosen.values():
        known.update(chosen.models, chosen.data)
    choices = f"Choose from {some(sorted(known), 20)}." if known else "Both are empty."
    for name in names:
        if name not in known:
            raise Gen2nixError(
                f"--upgrade-models: {name} is in neither the `models` nor the `data` setting. "
                f"{choices}"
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
        request, checkouts, plans, contents = _plan_until_settled(
            replace(request, is_for_shell=for_shell)
        )
        _, stamps = stamp.load(str(root))
        roots = checkout_state.add_roots(root, plans, migrate.provide_stub(root))
        writing.replace(request.generated, request.generated.as_formatted(contents))
        moved = writing.move_warm_pins(request.generated, request.renamed)
        checkouts.mark([*writing.files_to_mark(root, contents), *moved])
        checkouts.forget_line_ends(root / GENERATED / name for name in contents)
        rows = [report.tell(plan, with_builds=request.upgrade_build is not None) for plan in plans]
        checkouts.check_flake_is_visible()
        for name, listing in roots.items():
            own = [plan for plan in plans if plan.resolved.name == name]
            stamps[name] = checkout_state.stamp_of(request, checkouts, own, listing)
            if any(plan.failures for plan in own):
                del stamps[name]
        checkout_state.save(root, list(request.environments), stamps)
    if checkouts.marked and not is_quiet:
        console.say(writing.marking_note(checkouts))

    if problem := _obstacle(plans, checkouts):
        is_hosts = any(plan.failures and plan.nix.platform == nix.HOST_PLATFORM for plan in plans)
        if not for_shell or is_hosts:
            raise UnbuildablePlanError(f"{GENERATED} is written, but {problem}", rows)
        console.say(f"note: this does not stop a sync, but {problem}")
    return rows


def _plan_until_settled(request: Request) -> tuple[Request, Checkouts, list[Plan], Contents]:
    """Plans again if an input changed meanwhile, since the plan may have either of its states."""
    marked: set[str] = set()
    for _ in range(_MOST_PASSES):
        checkouts = Checkouts(request.root)
        checkouts.marked = marked
        plans, contents = _plan(request, Store, checkouts)
        # The digests of a file follow from its bytes, which are an input too.
        states = request.snapshot.states
        local = {name: states[name] for name in states if not name.startswith(_DIGEST_KINDS)}
        changed = Snapshot(str(request.root)).changed(local)
        if not changed:
            return request, checkouts, plans, contents
        paths = some(dict.fromkeys(map(path_of, changed)))
        console.say(f"{paths} changed meanwhile; planning again")
        anew = read_request(
            request.root, request.only, frozen=request.frozen, generated=request.generated
        )
        anew = replace(anew, is_for_shell=request.is_for_shell)
        request = upgrading(anew, request.upgrade, request.upgrade_build, request.upgrade_models)
    raise Gen2nixError(
        f"{paths} kept changing, so nothing was written. Stop what does that, and run this again."
    )


def _plan(request: Request, kind: type[Store], checkouts: Checkouts) -> tuple[list[Plan], Contents]:
    gathered = gather(request, kind(request.root, request.generated.urls()), checkouts)
    plans = [decide(resolved) for resolved in gathered.resolved]
    if request.chosen.keys() == request.environments.keys():
        _check_package_settings(plans)
    return plans, render(plans, gathered)


def _check_package_settings(plans: Sequence[Plan]) -> None:
    """Environments share their settings, so a name is wrong only if none of them knows it."""
    known: set[str] = set()
    named: set[str] = set()
    for plan in plans:
        packages = plan.resolved.packages
        known.update(packages.dependencies, (node.name for node in packages.nodes.values()))
        named.update(packages.settings.packages)
    if unknown := sorted(named - known):
        raise Gen2nixError(
            f"tool.gen2nix.packages.{unknown[0]} names no package of the lock or of a build. "
            f"Correct or remove it, or add the package with `uv add --frozen {unknown[0]}`."
            + suggestion(unknown[0], sorted(known))
        )


def _obstacle(plans: Sequence[Plan], checkouts: Checkouts) -> str | None:
    """Returns what is known to keep the plans from building."""
    failures: list[str] = []
    for plan in plans:
        failures += plan.failures
    if failures:
        return "\n".join(dict.fromkeys(failures))
    untracked = checkouts.untracked(writing.files_nix_needs(checkouts.root, plans))
    return writing.request_to_add(checkouts, untracked) if untracked else None


def check(request: Request) -> str | None:
    """Returns why the output is stale or will not build, if so."""
    try:
        _require_plans(request)
        checkouts = Checkouts(request.root)
        with process.run_directory():
            plans, contents = _plan(request, RefusingStore, checkouts)
        if unmarked := checkouts.untracked(writing.files_to_mark(request.root, contents)):
            raise StaleError(f"git does not track {some(unmarked)}")
        if problem := _obstacle(plans, checkouts):
            return problem
        _require_same(request.generated, contents)
        checkouts.check_flake_is_visible()
    except StaleError as error:
        variables = ", ".join(uv_variables.affecting_the_lock())
        return f"{error} (with {variables} set in this shell)" if variables else str(error)
    return None


def _require_plans(request: Request) -> None:
    for name, chosen in request.chosen.items():
        if name in request.renamed:
            old = request.renamed[name]
            raise StaleError(f"it has the environment {old}, which is now named {name}")
        for platform in chosen.platforms:
            record = request.generated.record(name, platform)
            if record is None:
                raise StaleError(f"the environment {name} has no plan for {platform}")
            if record.format != FORMAT:
                raise StaleError(f"an older gen2nix wrote it, in format {record.format}")


def _require_same(generated: Generated, contents: Mapping[str, bytes]) -> None:
    present = generated.contents()
    # A plan comes first, since it tells the reader most.
    for path in sorted(
        present.keys() | contents.keys(), key=lambda path: ("plan.nix" not in path, path)
    ):
        if path == SOURCES:
            urls = Sources.model_validate_json(contents[path]).urls
            stored = generated.stored_sources
            is_same = bool(stored and stored.urls == urls) or writing.keeps_urls_out(generated.root)
        elif path == INPUTS:  # Who wrote it or vouched for the lock is no part of the plan.
            entries = json.loads(contents[path])["environments"]
            before = {name: entry.inputs for name, entry in generated.inputs.items()}
            is_same = before == {name: entry["inputs"] for name, entry in entries.items()}
        else:
            is_same = generated.has(path, contents.get(path, b""))
        if not is_same:
            raise StaleError(f"{GENERATED}/{path} would change")
