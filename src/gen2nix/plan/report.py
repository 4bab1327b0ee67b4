"""What `update` tells of a new plan: what changed, and what deserves a look."""

import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from gen2nix.console import some
from gen2nix.fetch import cache
from gen2nix.fetch.credentials import public_address
from gen2nix.fetch.files import store_path
from gen2nix.generated import FOLDER
from gen2nix.generated.record import Record
from gen2nix.gpu import coverage
from gen2nix.inspection.wheel import installed_path
from gen2nix.local import discovery
from gen2nix.lock.project import Project
from gen2nix.lock.select import Package
from gen2nix.lock.target import HOST_PLATFORM
from gen2nix.plan.draft import Draft
from gen2nix.programs import uv_variables

Change = dict[str, str | None]


def changes(old: Record | None, new: Record) -> list[Change]:
    before, after = _packages(old), _packages(new)
    found = [
        _change("package", name, _label(was, now), _label(now, was))
        for name in sorted(before.keys() | after.keys())
        for was, now in [(before.get(name), after.get(name))]
    ]
    if old is not None:
        keys = ("system", "python", "glibc", "cuda")
        found += [_change("system", key, getattr(old, key), getattr(new, key)) for key in keys]
        had, has = _suppliers(old), _suppliers(new)
        for library in sorted(had.keys() | has.keys()):
            pair = (had.get(library), has.get(library))
            if set(pair) != {None, "wheel"}:  # a wheel's own libraries come and go with it
                found.append(_change("supplier", library, *pair))
    return [change for change in found if change["old"] != change["new"]]


def _change(kind: str, name: str, old: str | None, new: str | None) -> Change:
    return {"kind": kind, "name": name, "old": old, "new": new}


def _packages(record: Record | None) -> dict[str, Package]:
    return {p.name: p for p in (*record.shell, *record.packages)} if record else {}


def _label(package: Package | None, other: Package | None) -> str | None:
    """The version, or else what tells it from the other of the same version."""
    if package is None:
        return None
    if other and package.version == other.version:
        return package.rev or package.file or package.path
    return package.version or "local"


def _suppliers(record: Record) -> dict[str, str]:
    found: dict[str, set[str]] = {}
    for row in record.libraries:
        found.setdefault(row.library, set()).add(row.supplier)
    return {library: " and ".join(sorted(kinds)) for library, kinds in found.items()}


def warnings(draft: Draft) -> Iterator[str]:
    decision, pins, platform = draft.decision, draft.pins, draft.target.platform
    yield from (choice.warning for choice in decision.components.values() if choice.warning)
    if pins and decision.cuda and (release := pins.offer().cuda) != decision.cuda:
        if release:
            yield f"CUDA_HOME is {release}, the nearest to {decision.cuda} that the system has"
        else:
            yield f"no CUDA_HOME: the channel has no toolkit for CUDA {decision.cuda} on {platform}"
    if pins and "shell" not in pins.layers:
        yield f"the channel has no bash for {platform}, so no dev shell and no source builds there"
    for id, folder in sorted(draft.folders.items()):
        yield from folder.warnings
        if folder.reads is None:
            yield (
                f"{id} cannot be tried for {platform} here, so its build gets only what git tracks "
                f"in its folder. Add {HOST_PLATFORM} to the `platforms` setting"
            )
    addresses = {id: node.package.address for id, node in draft.nodes.items()}
    if private := [
        id for id, address in addresses.items() if address and not public_address(address)
    ]:
        yield (
            f"the address of {some(private)} may hold a token and is not written down, so each "
            "machine must run `gen2nix update` before it builds"
        )
    names = {node.package.name for node in draft.nodes.values()}
    for name in sorted(draft.settings.packages.keys() - names):
        yield f"tool.gen2nix.packages.{name} names no package of this environment"
    facts = {node.package.name: node.facts for node in draft.environment}
    gaps = coverage.gaps(facts, draft.settings.gpus)
    for package, target in sorted({(gap.package, gap.target) for gap in gaps}):
        yield f"{package} lacks kernels for {target}; see `gen2nix gpus --target {target}`"


def about_the_project(root: Path, project: Project, draft: Draft) -> Iterator[str]:
    if draft.builds and project.withheld_settings:
        yield (
            f"builds go without {' and '.join(project.withheld_settings)} of "
            f"{project.uv_settings_file}, since git does not share that file and it may hold "
            "secrets. Move what is no secret to [tool.uv] of pyproject.toml"
        )
    if shaping := ", ".join(uv_variables.shaping()):
        yield (
            f"this shell sets {shaping}, which can change uv.lock and {FOLDER}. Unset that, "
            "or say the same in pyproject.toml, so that everyone gets one result"
        )
    if discovery.pin_for(root) is not None:
        yield (
            "outside Nix, setuptools now takes nix/ for a package of this project. Run "
            "`gen2nix init`, which names the real ones in pyproject.toml"
        )


def notes(draft: Draft) -> Iterator[str]:
    for node in draft.environment:
        plugins = draft.decision.links[node.id].plugins
        if plugins:
            lacking = sorted({library for libraries in plugins.values() for library in libraries})
            count = f"{len(plugins)} optional plug-in{'s' * (len(plugins) > 1)}"
            yield f"{node.id}: {count} left unlinked, for want of {some(lacking) or 'a whole file'}"
    yield from _collisions(draft)


def _checksums(wheel: Package) -> Iterator[tuple[str, int]]:
    with zipfile.ZipFile(store_path(wheel)) as archive:
        for info in archive.infolist():
            path = installed_path(info.filename) if ".data/" in info.filename else info.filename
            yield path, info.CRC


def _tops(wheel: Package) -> list[str]:
    """The wheel's entries in site-packages, and its files elsewhere."""
    tops: list[str] | None = cache.load("tops", wheel.sha256)
    if tops is None:
        paths = (path for path, _ in _checksums(wheel))
        tops = sorted({p if p.startswith("../") else p.partition("/")[0] for p in paths})
        cache.save("tops", wheel.sha256, tops)
    return tops


def _collisions(draft: Draft) -> Iterator[str]:
    """In the order of nix/lib/environment.nix: the highest priority, then the last name, wins."""
    ranked = sorted(draft.environment, key=lambda n: (n.rules.priority, n.id), reverse=True)
    wheels = [n for n in ranked if n.package.source == "wheel" and not draft.is_replaced(n.id)]
    tops = {n.id: _tops(n.package) for n in wheels if store_path(n.package).exists()}
    sharers = Counter(top for listed in tops.values() for top in listed)
    owners: dict[str, tuple[str, int]] = {}
    lost: dict[tuple[str, str], list[str]] = {}
    for node in wheels:
        if any(sharers[top] > 1 for top in tops.get(node.id, ())):
            for path, checksum in _checksums(node.package):
                winner, theirs = owners.setdefault(path, (node.id, checksum))
                if theirs != checksum and winner != node.id:
                    lost.setdefault((winner, node.id), []).append(path.removeprefix("../../../"))
    for (winner, loser), paths in sorted(lost.items()):
        yield (
            f"{winner} and {loser} differ in {some(paths, 1)}; {winner} wins, unless "
            f"tool.gen2nix.packages.{loser}.priority is higher"
        )
