"""Tells a wheel's optional files from those that it cannot work without."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import partial

from gen2nix.decide.suppliers import Suppliers
from gen2nix.model.facts import ElfFile
from gen2nix.model.packages import Node, reachable

_PLUGIN_PATH = re.compile(r"plugin|(^|/)(qml|backends?|tests?|examples?|samples?)/", re.IGNORECASE)


def optional_files(
    node: Node,
    unmet: dict[str, list[str]],
    linked_by_others: Collection[str],
    is_rare: Callable[[str], bool],
    python: str,
    lost: Collection[str],
) -> set[str]:
    """Returns those files with `unmet` needs that the rest of the wheel works without.

    A file that links a version of `lost` is an alternative to one that links another version.
    """
    files = node.facts.elf
    working = [file for file in files if file.path not in unmet and not file.damage]
    has_extension = any(file.is_extension for file in working)

    def is_declared(file: ElfFile) -> bool:
        other_python = re.search(rf"\.cpython-(?!{python.replace('.', '')}-)", file.name)
        is_listed = any(fnmatchcase(file.path, glob) for glob in node.rules.optional)
        return bool(other_python) or is_listed or any(need in lost for need in file.needs)

    def needs_only_rare(file: ElfFile) -> bool:
        return bool(unmet.get(file.path)) and all(map(is_rare, unmet[file.path]))

    def is_entrance(file: ElfFile) -> bool:
        """Tells whether Python, the user or another package reaches the file directly."""
        if file.is_extension and not is_in_a_plugin_directory(file):
            return not (has_extension and needs_only_rare(file))
        return file.path.startswith("../../../bin/") or file.name in linked_by_others

    entrances = [file for file in files if is_entrance(file) and not is_declared(file)]
    edges: dict[str, set[str]] = {"": {need for file in entrances for need in file.needs}}
    for file in files:
        edges.setdefault(file.name, set()).update(file.needs)
    linked = set(reachable("", edges))

    def is_required(file: ElfFile) -> bool:
        return file in entrances or file.name in linked or file.damage is not None

    def looks_optional(file: ElfFile) -> bool:
        return bool(working) and (
            has_extension
            or needs_only_rare(file)
            or bool(_PLUGIN_PATH.search(file.path))
            or any(other.name in linked_by_others for other in working)
            or any(_family(other) == _family(file) for other in working)
        )

    def is_optional(file: ElfFile) -> bool:
        return is_declared(file) or (not is_required(file) and looks_optional(file))

    return {file.path for file in files if file.path in unmet and is_optional(file)}


def is_in_a_plugin_directory(file: ElfFile) -> bool:
    return bool(_PLUGIN_PATH.search(file.path.rpartition("/")[0] + "/"))


def _family(file: ElfFile) -> str:
    """Returns what variants such as libfoo_cpu.so and libfoo_rocm.so share. Code picks one."""
    return re.split(r"[-_.]", file.name)[0]


def choose_alternatives(
    node: Node, unmet: Mapping[str, Sequence[str]], suppliers: Suppliers
) -> tuple[set[str], set[str]]:
    """Returns the libraries that make one alternative work, and the versions that lost.

    `unmet` has what each file lacks.
    """
    # A rare stack comes in only for a wheel that has no other module that works.
    modules = [file.path for file in node.facts.elf if file.is_extension]
    may_be_rare = bool(modules) and all(path in unmet for path in modules)
    ranks = partial(suppliers.rank, node, may_be_rare=may_be_rare)
    lacking = {name for names in unmet.values() for name in names}
    versions: dict[str, set[str]] = {}
    for name in sorted(node.links):
        versions.setdefault(name.partition(".so")[0], set()).add(name)

    wanted, lost = set[str](), set[str]()
    for rivals in (it for it in versions.values() if len(it) > 1 and it <= lacking):
        # A version comes with all else that its files lack.
        brings = {
            name: {other for names in unmet.values() if name in names for other in names}
            for name in rivals
        }
        whole = (name for name in rivals if None not in map(ranks, brings[name]))
        best = min(whole, key=lambda name: (ranks(name), name), default=None)
        if best and not rivals & wanted:
            wanted |= brings[best]
        if rivals & wanted:
            lost |= rivals - wanted
    return wanted, lost
