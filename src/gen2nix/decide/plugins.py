"""Tells a wheel's optional files from those that it cannot work without."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence

from gen2nix.builders.bootstrap import names
from gen2nix.decide.suppliers import Suppliers
from gen2nix.model.facts import ElfFile
from gen2nix.model.packages import Node, matches_any, reachable

_PLUGIN_PATH = re.compile(r"plugin|(^|/)(qml|backends?|tests?|examples?|samples?)/", re.IGNORECASE)
_VERSION_IN_NAME = re.compile(r"[-_]?(cuda|cu)?\d+")


def unloaded_files(
    node: Node, unmet: Mapping[str, Sequence[str]], is_unknown: Callable[[str], bool]
) -> dict[str, str]:
    """Returns the files that lack an unknown library, and that no import of the package loads.

    Each has the package whose import is to prove that.
    """
    files = node.facts.elf
    unknown: set[str] = set()
    for sonames in unmet.values():
        unknown.update(filter(is_unknown, sonames))
    unloaded = {}
    for file in files:
        if file.deferred_by and not unknown.isdisjoint(_linked_from([file], files)):
            unloaded[file.path] = file.deferred_by
    return unloaded


def optional_files(
    node: Node,
    unmet: dict[str, list[str]],
    linked_by_others: Collection[str],
    is_rare: Callable[[str], bool],
    python: str,
    rejected: Collection[str],
    unloaded: Collection[str],
) -> set[str]:
    """Returns those files with `unmet` needs that the rest of the wheel works without.

    A file that links a `rejected` version of a library is an alternative to one that links another.
    """
    files = node.facts.elf
    working = [file for file in files if file.path not in unmet and not file.damage]
    has_extension = any(file.is_extension for file in working)
    for_another_python = re.compile(rf"\.cpython-(?!{python.replace('.', '')}-)")

    def is_certainly_optional(file: ElfFile) -> bool:
        if for_another_python.search(file.name) or matches_any(file.path, node.rules.optional):
            return True
        if any(soname in rejected for soname in file.needs):
            return True
        lacking = unmet.get(file.path, [])
        is_failing = bool(lacking or file.damage)
        return is_failing and any(_replaces(other, file, lacking) for other in working)

    def lacks_only_rare_libraries(file: ElfFile) -> bool:
        return bool(unmet.get(file.path)) and all(map(is_rare, unmet[file.path]))

    def is_entry_point(file: ElfFile) -> bool:
        """Tells whether Python, the user or another package reaches the file directly."""
        if file.is_extension and file.path not in unloaded and not is_in_a_plugin_directory(file):
            return not (has_extension and lacks_only_rare_libraries(file))
        return file.path.startswith("../../../bin/") or file.name in linked_by_others

    linked_by_unloaded = _linked_from([file for file in files if file.path in unloaded], files)

    def looks_optional(file: ElfFile) -> bool:
        if file.path in unloaded or file.name in linked_by_unloaded:
            return file.is_extension or bool(working)
        if not working:
            return False
        if has_extension or lacks_only_rare_libraries(file) or _PLUGIN_PATH.search(file.path):
            return True
        if any(other.name in linked_by_others for other in working):
            return True
        return any(_family(other) == _family(file) for other in working)

    entry_points = []
    for file in files:
        if is_entry_point(file) and not is_certainly_optional(file):
            entry_points.append(file)
    linked = _linked_from(entry_points, files)

    optional = set()
    for file in files:
        if file.path not in unmet:
            continue
        is_required = file in entry_points or file.name in linked or file.damage is not None
        if is_certainly_optional(file) or (not is_required and looks_optional(file)):
            optional.add(file.path)
    return optional


def _replaces(other: ElfFile, file: ElfFile, lacking: Sequence[str]) -> bool:
    """Tells whether `other` is the same file for another distribution, or for other versions.

    So a_cu13.so replaces a_cu12.so.
    """
    if names.without_distribution(other.path) == names.without_distribution(file.path):
        return True
    if not lacking or _VERSION_IN_NAME.sub("", other.path) != _VERSION_IN_NAME.sub("", file.path):
        return False
    stems = {soname.partition(".so")[0] for soname in other.needs}
    return all(soname.partition(".so")[0] in stems for soname in lacking)


def _linked_from(entry_points: Sequence[ElfFile], files: Sequence[ElfFile]) -> set[str]:
    """Returns the sonames that the entry points link, directly or through the other files."""
    root = ""  # No file has this name.
    edges: dict[str, set[str]] = {root: set()}
    for file in entry_points:
        edges[root].update(file.needs)
    for file in files:
        edges.setdefault(file.name, set()).update(file.needs)
    return set(reachable(root, edges))


def needs_of_opened_files(node: Node) -> set[str]:
    """Returns what those files link that an extension module of the wheel opens by their names."""
    files = node.facts.elf
    extensions = {file.path for file in files if file.is_extension}
    named: set[str] = set()
    for opens in node.facts.opens:
        if opens.path in extensions:
            named.update(opens.names)
    opened = [file for file in files if file.name in named and not is_in_a_plugin_directory(file)]
    return _linked_from(opened, files)


def is_in_a_plugin_directory(file: ElfFile) -> bool:
    return bool(_PLUGIN_PATH.search(file.path.rpartition("/")[0] + "/"))


def _family(file: ElfFile) -> str:
    """Returns what variants such as libfoo_cpu.so and libfoo_rocm.so share. Code picks one."""
    return re.split(r"[-_.]", file.name)[0]


def choose_alternatives(
    node: Node, unmet: Mapping[str, Sequence[str]], suppliers: Suppliers
) -> tuple[set[str], set[str]]:
    """Returns the libraries that make one alternative work, and the versions that are rejected.

    `unmet` has what each file lacks.
    """
    # A rare stack comes in only for a wheel that has no other module that works.
    modules = [file.path for file in node.facts.elf if file.is_extension]
    may_be_rare = bool(modules) and all(path in unmet for path in modules)

    def rank(soname: str) -> tuple[int, int] | None:
        return suppliers.rank(node, soname, may_be_rare=may_be_rare)

    # A version of a library comes with all else that the files which link it lack.
    comes_with: dict[str, set[str]] = {}
    for sonames in unmet.values():
        for soname in sonames:
            comes_with.setdefault(soname, set()).update(sonames)
    versions_by_stem: dict[str, set[str]] = {}
    for soname in sorted(node.links):
        versions_by_stem.setdefault(soname.partition(".so")[0], set()).add(soname)

    chosen: set[str] = set()
    rejected: set[str] = set()
    for versions in versions_by_stem.values():
        if len(versions) < 2 or not versions <= comes_with.keys():
            continue
        available = [soname for soname in versions if None not in map(rank, comes_with[soname])]
        if available and not versions & chosen:
            best = min(available, key=lambda soname: (rank(soname), soname))
            chosen |= comes_with[best]
        if versions & chosen:
            rejected |= versions - chosen
    return chosen, rejected
