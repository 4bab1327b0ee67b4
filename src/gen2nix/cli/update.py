"""`gen2nix update`."""

import json
from argparse import Namespace
from typing import Any

from gen2nix.cli import FINE, FOUND
from gen2nix.constants import FOLDER
from gen2nix.errors import Gen2nixError
from gen2nix.state import stamp


def run(arguments: Namespace) -> int:
    stale = _check(arguments) if arguments.check else None
    plans = [] if arguments.check else update_if_needed(arguments)
    if arguments.json:
        result = {"stale": bool(stale), "reason": stale} if arguments.check else {"plans": plans}
        print(json.dumps(result, indent=2))
    elif stale:
        print(f"{FOLDER} is stale: {stale}. Run `gen2nix update`.")
    else:
        for plan in plans:
            print_changes(plan)
        has_moved = any(it["kind"] == "pin" for plan in plans for it in plan["changes"])
        if arguments.upgrade_system is not None and not has_moved:
            print("The channel has no newer build that fits.")
        print(f"{FOLDER} is up to date.")
    return FOUND if stale else FINE


def update_if_needed(arguments: Namespace) -> list[dict[str, Any]]:
    upgrades = _upgrades(arguments)
    if not upgrades and stamp.is_fresh(arguments.project, arguments.env, in_store=True):
        return []
    from gen2nix import update

    request = update.read_request(arguments.project, arguments.env, frozen=arguments.frozen)
    return update.update(update.upgrading(request, **upgrades))


def _upgrades(arguments: Namespace) -> dict[str, list[str]]:
    given = {kind: getattr(arguments, f"upgrade_{kind}", None) for kind in ("system", "build")}
    return {kind: names for kind, names in given.items() if names is not None}


def _check(arguments: Namespace) -> str | None:
    for kind in _upgrades(arguments):
        raise Gen2nixError(f"--upgrade-{kind} is not allowed with --check. Give one of the two.")
    if stamp.is_fresh(arguments.project, arguments.env, in_store=False):
        return None
    from gen2nix import update

    return update.check(
        update.read_request(arguments.project, arguments.env, frozen=arguments.frozen)
    )


def print_changes(plan: dict[str, Any]) -> None:
    heading = f"{plan['environment']} on {plan['platform']}:"
    if plan["new"]:
        print(heading, f"new, with {len(plan['changes'])} packages")
        return
    if plan["changes"]:
        print(heading)
    for change in plan["changes"]:
        name, old, new = change["name"], change["old"], change["new"]
        if old and new:
            print(f"  ~ {name}: {old} -> {new}")
        else:
            print(f"  + {name}: {new}" if new else f"  - {name}: {old}")
