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
from gen2nix.model.artifacts import Artifact, File
from gen2nix.model.needs import Solved
from gen2nix.model.packages import Node
from gen2nix.model.plan import Plan
from gen2nix.model.record import Record
from gen2nix.model.text import some
from gen2nix.tools import console

Change = dict[str, str | None]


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


def changes(old: Record | None, new: Record) -> list[Change]:
    before, after = _packages(old), _packages(new)
    found = [
        change("package", name, _label(was, now), _label(now, was))
        for name in sorted(before.keys() | after.keys())
        for was, now in [(before.get(name), after.get(name))]
    ]
    if old is not None:
        keys = ("system", "python", "glibc", "cuda")
        found += [change("system", key, getattr(old, key), getattr(new, key)) for key in keys]
        had, has = _suppliers(old), _suppliers(new)
        for library in sorted(had.keys() | has.keys()):
            pair = (had.get(library), has.get(library))
            if set(pair) != {None, "wheel"}:  # A wheel's own libraries come and go with it.
                found.append(change("supplier", library, *pair))
    return [it for it in found if it["old"] != it["new"]]


def build_changes(old: Record, new: Record) -> list[Change]:
    """Lists the build requirements and crates whose versions differ."""
    before, after = _for_builds(old), _for_builds(new)
    names = sorted(before.keys() | after.keys())
    found = [change("build", name, before.get(name), after.get(name)) for name in names]
    return [it for it in found if it["old"] != it["new"]]


def _for_builds(record: Record) -> dict[str, str]:
    versions: dict[str, set[str]] = {}
    for artifacts in record.locked.values():
        for artifact in artifacts:
            versions.setdefault(artifact.name, set()).add(artifact.version or "local")
    for pinned in record.cargo.values():
        for crate in pinned.crates:
            versions.setdefault(f"crate {crate.name}", set()).add(crate.version)
    return {name: " and ".join(sorted(listed)) for name, listed in versions.items()}


def change(kind: str, name: str, old: str | None, new: str | None) -> Change:
    return {"kind": kind, "name": name, "old": old, "new": new}


def _packages(record: Record | None) -> dict[str, Artifact]:
    return {p.name: p for p in (*record.shell, *record.packages)} if record else {}


def _label(package: Artifact | None, other: Artifact | None) -> str | None:
    """Returns the version, or the label if the other package has the same version."""
    if package is None:
        return None
    if other and package.version == other.version:
        return package.label
    return package.version or "local"


def _suppliers(record: Record) -> dict[str, str]:
    found: dict[str, set[str]] = {}
    for row in (it for it in record.libraries if it.kind == "library" or it.supplier != "none"):
        found.setdefault(row.library, set()).add(row.supplier)
    return {library: " and ".join(sorted(kinds)) for library, kinds in found.items()}
