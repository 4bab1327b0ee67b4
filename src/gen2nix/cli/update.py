"""`gen2nix update`."""

import json
from argparse import Namespace
from typing import Any

from gen2nix.cli import FINE, FOUND
from gen2nix.model.constants import GENERATED
from gen2nix.model.errors import Gen2nixError, UnbuildablePlanError
from gen2nix.pipeline import stamp
from gen2nix.runtime import uv_variables


def run(arguments: Namespace) -> int:
    if arguments.check:
        return _run_check(arguments)
    try:
        plans = update_if_needed(arguments)
    except UnbuildablePlanError as error:
        _report(arguments, error.plans)
        raise
    _report(arguments, plans)
    if not arguments.json:
        print(f"{GENERATED} is up to date.")
    return FINE


def _report(arguments: Namespace, plans: list[dict[str, Any]]) -> None:
    if arguments.json:
        print(json.dumps({"plans": plans}, indent=2))
        return
    moved = set()
    for plan in plans:
        print_changes(plan)
        moved |= {change["kind"] for change in plan["changes"]}
    if arguments.upgrade_system is not None and "pin" not in moved:
        print("conda-forge has no newer build that fits.")
    if arguments.upgrade_build is not None and "build" not in moved:
        print("No build requirement or crate has a newer version that fits.")
    if arguments.upgrade_models is not None and not moved & {"model", "data"}:
        print("No model or data file has changed.")


def _run_check(arguments: Namespace) -> int:
    stale = _check(arguments)
    if arguments.json:
        print(json.dumps({"stale": bool(stale), "reason": stale}, indent=2))
    elif stale and "\n" in stale:  # A reason of several lines has its own next step.
        print(f"{GENERATED} is not ready: {stale}")
    elif stale:
        print(f"{GENERATED} is stale: {stale}. Run `gen2nix update`.")
    else:
        print(f"{GENERATED} is up to date.")
    return FOUND if stale else FINE


def is_frozen(arguments: Namespace) -> bool:
    return bool(arguments.frozen) or uv_variables.is_on("UV_FROZEN")


def update_if_needed(arguments: Namespace, *, for_shell: bool = False) -> list[dict[str, Any]]:
    root = arguments.project
    frozen = is_frozen(arguments)
    upgrades = _upgrades(arguments)
    is_fresh = stamp.is_fresh(
        root, arguments.env, in_store=True, frozen=frozen, for_shell=for_shell
    )
    if is_fresh and not upgrades:
        return []
    from gen2nix.pipeline import update

    request = update.read_request(root, arguments.env, frozen=frozen)
    return update.update(update.upgrading(request, **upgrades), for_shell=for_shell)


def _upgrades(arguments: Namespace) -> dict[str, list[str]]:
    kinds = ("system", "build", "models")
    given = {kind: getattr(arguments, f"upgrade_{kind}", None) for kind in kinds}
    return {kind: names for kind, names in given.items() if names is not None}


def _check(arguments: Namespace) -> str | None:
    if kinds := list(_upgrades(arguments)):
        raise Gen2nixError(
            f"--upgrade-{kinds[0]} is not allowed with --check. Give one of the two."
        )
    root = arguments.project
    frozen = is_frozen(arguments)
    if stamp.is_fresh(root, arguments.env, in_store=False, frozen=frozen):
        return None
    from gen2nix.pipeline import update

    return update.check(update.read_request(root, arguments.env, frozen=frozen))


def print_changes(plan: dict[str, Any]) -> None:
    heading = f"{plan['environment']} on {plan['platform']}:"
    changes = plan["changes"]
    if plan["new"]:
        changes = [change for change in changes if change["kind"] in ("model", "data")]
        count = len(plan["changes"]) - len(changes)
        print(heading, f"new, with {count} {'package' if count == 1 else 'packages'}")
    elif changes:
        print(heading)
    for change in changes:
        name, old, new = change["name"], change["old"], change["new"]
        if old and new:
            print(f"  ~ {name}: {old} -> {new}")
        else:
            print(f"  + {name}: {new}" if new else f"  - {name}: {old}")
