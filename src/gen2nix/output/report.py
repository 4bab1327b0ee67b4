"""Tells the user of a new plan: what changed, and what deserves a look."""

import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from gen2nix.fetch import cache
from gen2nix.fetch.store import store_path
from gen2nix.inspect.wheel import installed_path
from gen2nix.model.artifacts import Artifact, File
from gen2nix.model.assets import Assets
from gen2nix.model.needs import Solved
from gen2nix.model.packages import Node
from gen2nix.model.plan import Plan
from gen2nix.model.record import Record
from gen2nix.model.text import some
from gen2nix.tools import console

Change = dict[str, str | None]


def tell(plan: Plan, *, with_builds: bool) -> dict[str, Any]:
    """Returns the plan's entry in the JSON of `update`."""
    resolved = plan.resolved
    changed = changes(resolved.earlier, plan.record)
    notes = [*plan.notes, *_collisions(plan.wheels)] if changed else []
    if isinstance(resolved.offer, Solved):
        changed += [_change("pin", *move) for move in resolved.offer.moves]
    if with_builds and resolved.earlier:
        changed += _build_changes(resolved.earlier, plan.record)
    changed += _asset_changes(resolved.earlier_assets, resolved.assets)
    for warning in plan.warnings:
        console.warn(f"{resolved.name}: {warning}")
    # One new package is no reason to repeat what was said of the others.
    names = {change["name"] for change in changed}
    for note in notes:
        if resolved.earlier is None or names.intersection(re.findall(r"[\w.+-]*\w", note)):
            console.say(f"note: {note}")
    return {
        "environment": resolved.name,
        "platform": plan.nix.platform,
        "new": resolved.earlier is None,
        "changes": changed,
        "failures": plan.failures,
        "warnings": plan.warnings,
        "notes": notes,
    }


def changes(old: Record | None, new: Record) -> list[Change]:
    before = _packages(old)
    after = _packages(new)
    found = []
    for name in sorted(before.keys() | after.keys()):
        was = before.get(name)
        now = after.get(name)
        found.append(_change("package", name, _label(was, now), _label(now, was)))
    if old is not None:
        for key in ("system", "python", "glibc", "macos", "cuda"):
            found.append(_change("system", key, getattr(old, key), getattr(new, key)))
        old_suppliers = _suppliers(old)
        new_suppliers = _suppliers(new)
        for library in sorted(old_suppliers.keys() | new_suppliers.keys()):
            pair = old_suppliers.get(library), new_suppliers.get(library)
            if set(pair) != {None, "wheel"}:  # A wheel's own libraries come and go with it.
                found.append(_change("supplier", library, *pair))
    return [change for change in found if change["old"] != change["new"]]


def _build_changes(old: Record, new: Record) -> list[Change]:
    """Lists the build requirements and crates whose versions differ."""
    return _differences("build", _build_versions(old), _build_versions(new))


def _asset_changes(old: Assets | None, new: Assets | None) -> list[Change]:
    models = _differences("model", _model_versions(old), _model_versions(new))
    return models + _differences("data", _data_versions(old), _data_versions(new))


def _model_versions(assets: Assets | None) -> dict[str, str]:
    versions = {}
    for name, model in assets.models.items() if assets else ():
        versions[name] = f"{model.commit[:12]} ({len(model.files)} files)"
    return versions


def _data_versions(assets: Assets | None) -> dict[str, str]:
    return {name: file.sha256[:12] for name, file in assets.data.items()} if assets else {}


def _differences(kind: str, before: Mapping[str, str], after: Mapping[str, str]) -> list[Change]:
    found = []
    for name in sorted(before.keys() | after.keys()):
        if before.get(name) != after.get(name):
            found.append(_change(kind, name, before.get(name), after.get(name)))
    return found


def _build_versions(record: Record) -> dict[str, str]:
    versions: dict[str, set[str]] = {}
    for artifacts in record.locked.values():
        for artifact in artifacts:
            versions.setdefault(artifact.name, set()).add(artifact.version or "local")
    for pinned in record.cargo.values():
        for crate in pinned.crates:
            versions.setdefault(f"crate {crate.name}", set()).add(crate.version)
    return {name: " and ".join(sorted(listed)) for name, listed in versions.items()}


def _change(kind: str, name: str, old: str | None, new: str | None) -> Change:
    return {"kind": kind, "name": name, "old": old, "new": new}


def _packages(record: Record | None) -> dict[str, Artifact]:
    if record is None:
        return {}
    return {package.name: package for package in (*record.shell, *record.packages)}


def _label(package: Artifact | None, other: Artifact | None) -> str | None:
    """Returns the version, or the label if the other package has the same version."""
    if package is None:
        return None
    if other and package.version == other.version:
        return package.label
    return package.version or "local"


def _suppliers(record: Record) -> dict[str, str]:
    suppliers: dict[str, set[str]] = {}
    for row in record.libraries:
        if row.kind == "library" or row.supplier != "none":
            suppliers.setdefault(row.library, set()).add(row.supplier)
    return {library: " and ".join(sorted(kinds)) for library, kinds in suppliers.items()}


def _collisions(wheels: Sequence[Node]) -> Iterator[str]:
    files = {}
    owner_counts = Counter[str]()
    for node in wheels:
        if isinstance(node.artifact, File) and (file := store_path(node.artifact)).exists():
            files[node.id] = file, _top_level(file)
            owner_counts.update(files[node.id][1])

    owners: dict[str, tuple[str, int]] = {}
    lost: dict[tuple[str, str], list[str]] = {}
    for package_id, (file, entries) in files.items():
        if all(owner_counts[entry] == 1 for entry in entries):
            continue
        for path, checksum in _checksums(file):
            winner, winning_checksum = owners.setdefault(path, (package_id, checksum))
            if winning_checksum != checksum and winner != package_id:
                lost.setdefault((winner, package_id), []).append(path.removeprefix("../../../"))
    for (winner, loser), paths in sorted(lost.items()):
        yield (
            f"{winner} and {loser} differ in {some(paths, 1)}; {winner} wins, unless "
            f"tool.gen2nix.packages.{loser}.priority is higher"
        )


def _checksums(wheel: Path) -> Iterator[tuple[str, int]]:
    with zipfile.ZipFile(wheel) as archive:
        for info in archive.infolist():
            path = installed_path(info.filename) if ".data/" in info.filename else info.filename
            yield path, info.CRC


def _top_level(wheel: Path) -> list[str]:
    """Lists the entries in site-packages, and the files elsewhere. The cache saves vLLM 0.3 s."""
    entries: list[str] | None = cache.load("tops", wheel.name)
    if entries is None:
        paths = [path for path, _ in _checksums(wheel)]
        entries = sorted({path if path.startswith("../") else path.split("/")[0] for path in paths})
        cache.save("tops", wheel.name, entries)
    return entries
