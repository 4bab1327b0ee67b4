"""`gen2nix exclude`."""

from argparse import Namespace
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import tomlkit
from packaging.utils import canonicalize_name

from gen2nix import data
from gen2nix.builders.bootstrap import names
from gen2nix.cli import FINE, FOUND
from gen2nix.decide import cuda
from gen2nix.extras import plain_uv
from gen2nix.extras.plain_uv import KEY, HostToolkit, Unpacked
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.text import some
from gen2nix.project import select, settings
from gen2nix.project.uv_project import Project
from gen2nix.tools import console
from gen2nix.tools.nix import HOST_PLATFORM
from gen2nix.tools.textfiles import edit_toml


def run(arguments: Namespace) -> int:
    if names.is_mac(HOST_PLATFORM):
        raise Gen2nixError("a Mac has no CUDA toolkit. Run this on the host that has one.")
    root = Path(arguments.project)
    _, chosen = settings.first(settings.load(root), arguments.env)
    project = Project(root / chosen.project)
    toolkit = HostToolkit(Path(arguments.toolkit).absolute())
    entries = project.uv_table.get(KEY, [])
    listed = {str(canonicalize_name(entry)) for entry in entries if isinstance(entry, str)}

    with plain_uv.without_exclusions(project) as whole:
        pylock = select.export(whole, chosen, default_groups=True)
        target, (selected,) = select.choose_target(whole, [pylock], chosen, HOST_PLATFORM)
        packages = {package.name: package for package in selected}
        edges = {name: others for name, others in whole.dependencies().items() if name in packages}
        to_check = listed & packages.keys() if arguments.check else set()
        to_unpack = {name for name in packages if data.component_of(name) or name == "torch"}
        for name in to_check:
            to_unpack |= {name, *_users(name, edges)}
        console.say(f"Looking into {len(to_unpack)} wheels")
        unpacked = plain_uv.unpack(whole, [packages[name] for name in sorted(to_unpack)], target)

    exclude, kept = _compare_with_toolkit(unpacked, toolkit)
    wrong = []
    for name in sorted(to_check - set(exclude)):
        reason = kept.get(name, "it is a Python package, and no toolkit has those")
        breaks = _what_breaks(name, unpacked, edges, toolkit)
        wrong.append({"package": name, "reason": reason, "breaks": breaks})
    _warn_of_unsearched_directories([unpacked[name] for name in exclude], toolkit)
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


def _compare_with_toolkit(
    unpacked: Mapping[str, Unpacked], toolkit: HostToolkit
) -> tuple[list[str], dict[str, str]]:
    """Returns NVIDIA's wheels that the toolkit can replace, and why each other one must stay."""
    release = cuda.release_of(wheel.node for wheel in unpacked.values())
    replaceable = []
    kept = {}
    for name, wheel in sorted(unpacked.items()):
        if not wheel.node.component:
            continue
        choice = cuda.against(wheel.node, release, toolkit.offer_for(wheel.node))
        if choice.supplier == "system":
            replaceable.append(name)
        else:
            kept[name] = choice.reason
    return replaceable, kept


def _warn_of_unsearched_directories(excluded: Sequence[Unpacked], toolkit: HostToolkit) -> None:
    sonames = []
    for wheel in excluded:
        sonames += cuda.versioned(wheel.node.offers)
    if directories := toolkit.directories_unknown_to_loader(sonames):
        console.warn(
            f"the loader does not search {':'.join(directories)}: "
            "add that to /etc/ld.so.conf or LD_LIBRARY_PATH"
        )


def _users(name: str, edges: Mapping[str, set[str]]) -> set[str]:
    """Returns a package's dependents, also those through one bundle such as cuda-toolkit."""
    direct = {user for user, others in edges.items() if name in others}
    return direct | {user for user, others in edges.items() if direct & others}


def _what_breaks(
    name: str, unpacked: Mapping[str, Unpacked], edges: Mapping[str, set[str]], toolkit: HostToolkit
) -> list[str]:
    excluded = unpacked.get(name)
    offers = excluded.node.offers if excluded else frozenset()
    broken = []
    for other in unpacked.values():
        linked = (other.node.links - other.node.offers) & offers
        if other.modules and linked:
            soname = min(linked)
            fate = "is of another version" if soname in toolkit.libraries else "is missing"
            broken.append(f"import {other.modules[0]} ({soname} {fate})")
    if broken:
        return broken

    users = some(user for user, others in edges.items() if name in others)
    if excluded and excluded.modules:
        return [f"import {excluded.modules[0]} (used by {users})"]
    dependencies = sorted(edges.get(name, set()) & edges.keys())
    if dependencies and not data.component_of(name):
        return [f"what {users} gets through it: {some(dependencies)}"]
    return [f"{users}, at the first use of its files"]


def _array(names: Sequence[object]) -> object:
    array = tomlkit.array()
    array.extend(names)
    return array.multiline(bool(names))


def _write(project: Project, exclude: list[str], selected: Collection[str]) -> None:
    """Replaces the entries that `--check` judges. The others may serve another platform."""
    others = []
    dropped = []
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
