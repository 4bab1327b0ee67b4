"""`gen2nix exclude`."""

from argparse import Namespace
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import tomlkit
from packaging.utils import canonicalize_name

from gen2nix import data
from gen2nix.cli import FINE, FOUND
from gen2nix.decide import cuda
from gen2nix.extras import plain_uv
from gen2nix.extras.plain_uv import KEY, HostToolkit, Unpacked
from gen2nix.model.text import some
from gen2nix.project import select, settings
from gen2nix.project.uv_project import Project
from gen2nix.tools import console
from gen2nix.tools.nix import HOST_PLATFORM
from gen2nix.tools.textfiles import edit_toml


def run(arguments: Namespace) -> int:
    root = Path(arguments.project)
    _, chosen = settings.first(settings.load(root), arguments.env)
    project, toolkit = (
        Project(root / chosen.project),
        HostToolkit(Path(arguments.toolkit).absolute()),
    )
    entries = project.uv_table.get(KEY, [])
    listed = [str(canonicalize_name(entry)) for entry in entries if isinstance(entry, str)]

    with plain_uv.without_exclusions(project) as whole:
        pylock = select.export(whole, chosen, default_groups=True)
        target, (selected,) = select.choose_target(whole, [pylock], chosen, HOST_PLATFORM)
        packages = {package.name: package for package in selected}
        edges = {name: others for name, others in whole.dependencies().items() if name in packages}
        judged = {name for name in listed if name in packages} if arguments.check else set()
        names = {name for name in packages if data.component_of(name) or name == "torch"}
        names |= judged | {user for name in judged for user in _users(name, edges)}
        console.say(f"Looking into {len(names)} wheels")
        unpacked = plain_uv.unpack(whole, [packages[name] for name in sorted(names)], target)

    release = cuda.release_of(it.node for it in unpacked.values())
    choices = {
        name: cuda.against(it.node, release, toolkit.offer_for(it.node))
        for name, it in sorted(unpacked.items())
        if it.node.component
    }
    exclude = [name for name, choice in choices.items() if choice.supplier == "system"]
    kept = {name: choice.reason for name, choice in choices.items() if name not in exclude}
    wrong = [
        {
            "package": name,
            "reason": kept.get(name, "it is a Python package, and no toolkit has those"),
            "breaks": _breaks(name, unpacked, edges, toolkit),
        }
        for name in sorted(judged - set(exclude))
    ]
    sonames = [s for name in exclude for s in cuda.versioned(unpacked[name].node.offers)]
    if directories := toolkit.directories_unknown_to_loader(sonames):
        console.warn(
            f"the loader does not search {':'.join(directories)}: "
            "add that to /etc/ld.so.conf or LD_LIBRARY_PATH"
        )
    if arguments.write:
        _write(project, exclude, packages.keys())

    if arguments.json:
        result = {"toolkit": toolkit.release, "exclude": exclude, "kept": kept, "wrong": wrong}
        console.print_json(result)
    elif arguments.check:
        for entry in wrong:
            print(f"{entry['package']}: {entry['reason']}\n  breaks {'; '.join(entry['breaks'])}")
        complaint = f"{len(wrong)} entries are wrong. --write fixes the list."
        print(complaint if wrong else "The list is right.")
    else:
        print(tomlkit.dumps({"tool": {"uv": {KEY: _array(exclude)}}}), end="")
        for name, reason in kept.items():
            print(f"# {name} stays: {reason}")
    return FOUND if wrong else FINE


def _users(name: str, edges: Mapping[str, set[str]]) -> list[str]:
    """Returns its dependents, also those through one bundle of packages such as cuda-toolkit."""
    direct = {user for user, others in edges.items() if name in others}
    indirect = {user for user, others in edges.items() if direct & others} - direct
    return sorted(direct) + sorted(indirect)


def _breaks(
    name: str, unpacked: Mapping[str, Unpacked], edges: Mapping[str, set[str]], toolkit: HostToolkit
) -> list[str]:
    gone = unpacked.get(name)
    offers = gone.node.offers if gone else frozenset()
    broken = []
    for other in unpacked.values():
        needs = {need for file in other.node.facts.elf for need in file.needs} - other.node.offers
        if other.modules and (linked := sorted(needs & offers)):
            fate = "is missing" if linked[0] not in toolkit.libraries else "is of another version"
            broken.append(f"import {other.modules[0]} ({linked[0]} {fate})")
    if broken:
        return broken
    users = some(user for user, others in edges.items() if name in others)
    if gone and gone.modules:
        return [f"import {gone.modules[0]} (used by {users})"]
    if not data.component_of(name) and (lost := sorted(edges.get(name, set()) & edges.keys())):
        return [f"what {users} gets through it: {some(lost)}"]
    return [f"{users}, at the first use of its files"]


def _array(names: Sequence[object]) -> object:
    array = tomlkit.array()
    array.extend(names)
    return array.multiline(bool(names))


def _write(project: Project, exclude: list[str], selected: Collection[str]) -> None:
    """Replaces the entries that `--check` judges. The others may serve another platform."""
    others, dropped = [], []
    with edit_toml(project.directory / "pyproject.toml") as document:
        table = document.setdefault("tool", tomlkit.table(is_super_table=True))
        for entry in table.setdefault("uv", tomlkit.table()).get(KEY, []):
            name = canonicalize_name(entry) if isinstance(entry, str) else None
            if name not in selected:
                others.append(entry)
            elif name not in exclude:
                dropped.append(entry)
        table["uv"][KEY] = _array([*exclude, *others])
    if dropped:
        console.say(f"No longer excluded: {', '.join(dropped)}")
    console.say(f"Wrote the list to {project.directory / 'pyproject.toml'}. Next: `uv sync`.")
