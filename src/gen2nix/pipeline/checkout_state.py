"""Writes what `update` keeps in .gen2nix: store roots, stamps and notes for shells."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from gen2nix.fetch.store import store_path
from gen2nix.gather.context import Request
from gen2nix.model.constants import FLAKE_FILES, GENERATED, KEPT
from gen2nix.model.needs import Offer, Solved
from gen2nix.model.plan import Plan
from gen2nix.output import migrate, writing
from gen2nix.pipeline import stamp
from gen2nix.project.checkouts import Checkouts
from gen2nix.providers.pinned.archive import seed_path
from gen2nix.runtime.freshness import Snapshot
from gen2nix.runtime.uv_variables import circumstances
from gen2nix.tools import library, nix


def add_roots(root: Path, plans: Sequence[Plan], shared: Sequence[Path]) -> dict[str, str]:
    """Roots each environment's files, and returns the name of their list in the store."""
    paths: dict[str, list[Path]] = {}
    for plan in plans:
        own = paths.setdefault(plan.resolved.name, list(shared))
        own += map(Path, plan.resolved.compiled)
        for source in plan.resolved.local.values():
            if source.copy:
                own.append(nix.store_path("source", source.copy, tree=True))
        if nix.can_build(plan.nix.platform):
            own += [*map(store_path, plan.artifacts), *_provider_paths(plan.resolved.offer)]
        if plan.resolved.assets:  # Nix fetches the others when it builds.
            files = set(map(store_path, plan.resolved.assets.downloads()))
            own += files - nix.missing(files)
    names = {}
    for name, own in paths.items():
        names[name] = os.path.basename(nix.keep(own, Path(stamp.root_link(str(root), name))))
    return names


def _provider_paths(offer: Offer) -> Iterator[Path]:
    if isinstance(offer, Solved) and offer.pins:
        for download in offer.pins.downloads():
            if download.file not in offer.postponed:
                yield store_path(download)
        yield from map(seed_path, offer.pins.seeds.values())


def stamp_of(
    request: Request, checkouts: Checkouts, plans: Sequence[Plan], roots: str
) -> stamp.Stamp:
    """Takes the plans of one environment. Each input has the state that it was planned from."""
    root = request.root
    inputs: dict[str, Any] = {}
    untracked_inputs: dict[str, Any] = {}
    is_whole = True
    for plan in plans:
        for watched in plan.resolved.watched:
            inputs |= request.snapshot.observe(watched.inputs)
            untracked_inputs |= request.snapshot.observe(watched.untracked_inputs)
            is_whole &= watched.is_whole
    for_shell = root / KEPT / "untracked-inputs" / f"{plans[0].resolved.name}.json"
    for_shell.parent.mkdir(exist_ok=True)
    for_shell.write_text(json.dumps(untracked_inputs))

    # `update` has just marked some of these, so they are observed last.
    needed = writing.files_nix_needs(root, plans)
    tracked = {GENERATED, *FLAKE_FILES}
    tracked |= {os.path.relpath(path, root) for path in needed if path.suffix in (".lock", ".toml")}
    inputs |= Snapshot(str(root)).observe(f"tracked:{path}" for path in sorted(tracked))
    return {
        "inputs": inputs,
        "circumstances": circumstances(str(root)),
        "is_whole": is_whole,
        "is_frozen": request.frozen,
        "untracked": checkouts.untracked(needed),
        "roots": roots,
        "unfetched": [plan.nix.platform for plan in plans if not _is_fetched(request, plan)],
    }


def _is_fetched(request: Request, plan: Plan) -> bool:
    skips_models = request.is_for_shell and bool(plan.resolved.packages.settings.models)
    return nix.can_build(plan.nix.platform) and not skips_models


def save(root: Path, environments: list[str], stamps: dict[str, stamp.Stamp]) -> None:
    stamp.save(str(root), environments, stamps)
    # A dev shell starts this gen2nix if it is the recorded one, or if there is no other.
    noted = f"{sys.executable}\0{library.own_url() or ''}"
    (root / KEPT / "interpreter").write_bytes(os.fsencode(noted))
    for link in Path(stamp.root_link(str(root), "")).iterdir():
        if link.name not in environments:
            link.unlink()
    migrate.tidy_checkout(root)
