"""Lists what differs between two records of one plan."""

from gen2nix.model.artifacts import Artifact
from gen2nix.model.record import Record

Change = dict[str, str | None]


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
