"""Builds a Python for uv to lock with if the host has none. uv's own do not run on NixOS."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gen2nix.data import knowledge
from gen2nix.fetch.store import Store
from gen2nix.gather.context import Context
from gen2nix.gather.requirements import Requirements
from gen2nix.model.artifacts import File
from gen2nix.model.constants import KEPT
from gen2nix.model.pins import Pins
from gen2nix.model.target import Target
from gen2nix.output.writing import make_state_folder
from gen2nix.project import pythons
from gen2nix.providers.pinned.pinning import Pinner
from gen2nix.tools import console, nix


def host_target(context: Context) -> Target:
    version = pythons.candidates(context.project, context.settings.python, is_locked=False)[0]
    return Target(version, nix.HOST_PLATFORM, knowledge.system().glibcs[0])


def fetch_tools(context: Context, target: Target) -> tuple[Store, Requirements, Sequence[File]]:
    """Fetches what builds a layer, into a store of its own, since even a check may need one."""
    store = Store(context.root, context.store.addresses)
    store.client.learn_from_project(context.project.folder)
    requirements = Requirements(replace(context, store=store), target)
    tools = requirements.tools(knowledge.system().tools_for(target.flavour))
    store.ensure(tools)
    return store, requirements, tools


def build(context: Context, earlier: Pins | None) -> str:
    target, root = host_target(context), context.root
    # The root leads to a file that names the Python, since build backends would follow a link to
    # a folder and pack all that is in it.
    link, program = root / KEPT / f"python{target.python}", f"bin/python{target.flavour}"
    if link.exists():
        return f"{link.read_text()}/{program}"
    console.say(f"This host has no Python {target.flavour} for uv; building the system's")
    store, requirements, tools = fetch_tools(context, target)
    pinner = Pinner(store, target, target.glibc, earlier, requirements.tool)
    pinner.pin_python()
    built = layer(target, tools, pinner.finish(fetch=True), "python")
    make_state_folder(root)
    nix.keep([built], link)
    return f"{built}/{program}"


def layer(target: Target, tools: Sequence[File], pins: Pins, name: str) -> Path:
    """Builds a layer of the pinned system, before there is a plan."""
    plan = {
        "platform": target.platform,
        "python": target.flavour,
        "tools": {tool.name: {"wheel": tool.file, "sha256": tool.sha256} for tool in tools},
    }
    with nix.query("layer") as function:
        request = {"plan": plan, "pins": pins.plain(), "name": name}
        return nix.build(function, request, f"build the system's {name}")
