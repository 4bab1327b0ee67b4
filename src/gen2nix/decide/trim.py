"""Chooses what `prune-gpus` may cut, and what `image.trim` leaves out."""

import re
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase

from gen2nix import data
from gen2nix.model.facts import ElfFile
from gen2nix.model.packages import Node, matches_any
from gen2nix.model.plan import TrimmedEntry


def modifiable_files(node: Node) -> list[ElfFile]:
    """Returns the native files that the package's licence lets us change."""
    table = data.cuda().licences
    if node.rules.may_modify is None:
        may_modify = allows_changes(node.facts.licences)
        kept = [*node.rules.untouched, *(f"*/{name}" for name in table.closed_libraries)]
    else:
        may_modify = node.rules.may_modify
        kept = node.rules.untouched
    if not may_modify:
        return []
    files = []
    for file in node.facts.elf:
        if not (matches_any(file.path, kept) or matches_any(f"/{file.name}", kept)):
            files.append(file)
    return files


def allows_changes(licences: Sequence[str]) -> bool:
    """Tells whether a package names only licences that are known to, and at least one."""
    table = data.cuda().licences
    text = " AND ".join(licences)
    if any(word in text.lower() for word in table.closed_words):
        return False
    for licence in re.split(r"\b(?:and|or)\b|[/;]", text.lower()):
        words = re.findall(r"[a-z0-9]+", licence.strip().removeprefix("the "))
        if not words or words[0] not in table.open:
            return False
    return True


def of_packages(wheels: Iterable[Node], has_toolkit: bool) -> dict[str, TrimmedEntry]:
    """Takes the wheels in the order in which they win a collision.

    With the whole toolkit, a package may build anything, and so link its static libraries.
    """
    owners: dict[str, str] = {}
    trimmed = {}
    for node in wheels:
        shadowed = {}
        for file in node.facts.elf:
            owner = owners.setdefault(file.path, node.id)
            if owner != node.id:
                shadowed[file.path] = owner
        stripped = [file.path for file in modifiable_files(node) if file.has_debug_info]
        left_out = () if has_toolkit else node.facts.static_libraries
        if left_out or stripped or shadowed:
            trimmed[node.id] = TrimmedEntry(left_out, stripped, shadowed)
    return trimmed


def unused_libraries(nodes: Sequence[Node], requested: Collection[str]) -> list[str]:
    """Returns globs for the optional libraries of CUDA that no package links or names."""
    named = set(requested)
    for node in nodes:
        named.update(node.rules.loads, node.rules.system_libraries)
        if node.component is None:
            named.update(node.links, node.facts.loads)
            for opens in node.facts.opens:
                named.update(opens.names)
    unused = []
    for component in data.cuda().components.values():
        for glob in component.optional:
            if not any(fnmatchcase(name, glob) for name in named):
                unused.append(f"*/{glob}")
    return unused
