"""Tells the user of a new plan: what changed, and what deserves a look."""

import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from gen2nix.fetch import cache
from gen2nix.fetch.store import store_path
from gen2nix.inspect.wheel import installed_path
from gen2nix.model.artifacts import File
from gen2nix.model.needs import Solved
from gen2nix.model.packages import Node
from gen2nix.model.plan import Plan
from gen2nix.model.text import some
from gen2nix.output.changes import build_changes, change, changes
from gen2nix.tools import console


def tell(plan: Plan, *, with_builds: bool) -> dict[str, Any]:
    """Returns the plan's entry in the JSON of `update`."""
    name, earlier = plan.resolved.name, plan.resolved.earlier
    changed = changes(earlier, plan.record)
    notes = [*plan.notes, *_collisions(plan.wheels)] if changed else []
    if isinstance(offer := plan.resolved.offer, Solved):
        changed += [change("pin", *move) for move in offer.moves]
    if with_builds and earlier:
        changed += build_changes(earlier, plan.record)
    for warning in plan.warnings:
        console.warn(f"{name}: {warning}")
    # One new package is no reason to repeat what was said of the others.
    names = {it["name"] for it in changed}
    for note in notes:
        if earlier is None or names.intersection(re.findall(r"[\w.+-]*\w", note)):
            console.say(f"note: {note}")
    return {
        "environment": name,
        "platform": plan.nix.platform,
        "new": earlier is None,
        "changes": changed,
        "failures": plan.failures,
        "warnings": plan.warnings,
        "notes": notes,
    }


def _checksums(wheel: Path) -> Iterator[tuple[str, int]]:
    with zipfile.ZipFile(wheel) as archive:
        for info in archive.infolist():
            path = installed_path(info.filename) if ".data/" in info.filename else info.filename
            yield path, info.CRC


def _tops(wheel: Path) -> list[str]:
    """Lists the entries in site-packages, and the files elsewhere. The cache saves vLLM 0.3 s."""
    tops: list[str] | None = cache.load("tops", wheel.name)
    if tops is None:
        paths = (path for path, _ in _checksums(wheel))
        tops = sorted({p if p.startswith("../") else p.partition("/")[0] for p in paths})
        cache.save("tops", wheel.name, tops)
    return tops


def _collisions(wheels: Sequence[Node]) -> Iterator[str]:
    files = {n.id: store_path(n.artifact) for n in wheels if isinstance(n.artifact, File)}
    tops = {id: _tops(file) for id, file in files.items() if file.exists()}
    sharers = Counter(top for listed in tops.values() for top in listed)
    owners: dict[str, tuple[str, int]] = {}
    lost: dict[tuple[str, str], list[str]] = {}
    for node in wheels:
        if any(sharers[top] > 1 for top in tops.get(node.id, ())):
            for path, checksum in _checksums(files[node.id]):
                winner, theirs = owners.setdefault(path, (node.id, checksum))
                if theirs != checksum and winner != node.id:
                    lost.setdefault((winner, node.id), []).append(path.removeprefix("../../../"))
    for (winner, loser), paths in sorted(lost.items()):
        yield (
            f"{winner} and {loser} differ in {some(paths, 1)}; {winner} wins, unless "
            f"tool.gen2nix.packages.{loser}.priority is higher"
        )
