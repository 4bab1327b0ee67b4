"""`gen2nix update`."""

import json
from argparse import Namespace
from typing import Any

from gen2nix.cli import FINE, FOUND
from gen2nix.constants import FOLDER
from gen2nix.state import stamp


def run(arguments: Namespace) -> int:
    stale, plans = None, []
    if not stamp.is_fresh(arguments.project, arguments.env, in_store=not arguments.check):
        from pathlib import Path

        from gen2nix import update

        root = Path(arguments.project)
        request = update.read_request(root, arguments.env, frozen=arguments.frozen)
        if arguments.check:
            stale = update.check(request)
        else:
            plans = update.update(request)

    if arguments.json:
        result = {"stale": bool(stale), "reason": stale} if arguments.check else {"plans": plans}
        print(json.dumps(result, indent=2))
    elif stale:
        print(f"{FOLDER} is stale: {stale}. Run `gen2nix update`.")
    else:
        for plan in plans:
            _print_changes(plan)
        print(f"{FOLDER} is up to date.")
    return FOUND if stale else FINE


def _print_changes(plan: dict[str, Any]) -> None:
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
