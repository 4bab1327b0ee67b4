"""Tells a wheel's optional plug-ins from the files that it cannot work without."""

import re
from collections.abc import Callable, Collection
from fnmatch import fnmatchcase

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
        if file.is_extension and not is_in_a_plugin_folder(file):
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


def is_in_a_plugin_folder(file: ElfFile) -> bool:
    return bool(_PLUGIN_PATH.search(file.path.rpartition("/")[0] + "/"))


def _family(file: ElfFile) -> str:
    """Returns what variants such as libfoo_cpu.so and libfoo_rocm.so share. Code picks one."""
    return re.split(r"[-_.]", file.name)[0]
