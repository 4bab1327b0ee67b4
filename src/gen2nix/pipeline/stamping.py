"""Writes this checkout's garbage-collector roots and its stamp into .gen2nix."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from gen2nix.fetch.store import store_path
from gen2nix.model.constants import KEPT
from gen2nix.model.needs import Offer, Solved
from gen2nix.model.plan import Plan
from gen2nix.output import writing
from gen2nix.pipeline import stamp
from gen2nix.providers.pinned import archive
from gen2nix.tools import nix

_UNSEEN = f"{KEPT}/unseen"  # The dev shell reads this.


def add_roots(root: Path, plans: Sequence[Plan], shared: Sequence[Path]) -> dict[str, str]:
    """Roots each environment's files, and returns the name of their list in the store."""
    paths: dict[str, list[Path]] = {}
    for plan in plans:
        own = paths.setdefault(plan.resolved.name, list(shared))
        copies = (it.copy for it in plan.resolved.local.values() if it.copy)
        own += [nix.store_path("source", copy, tree=True) for copy in copies]
        own += map(Path, plan.resolved.compiled)
        if plan.nix.platform == nix.HOST_PLATFORM:
            own += [*map(store_path, plan.artifacts), *_of_system(plan.resolved.offer)]
    links = {name: Path(stamp.root_link(str(root), name)) for name in paths}
    return {name: os.path.basename(nix.keep(paths[name], links[name])) for name in paths}


def _of_system(offer: Offer) -> Iterator[Path]:
    if isinstance(offer, Solved) and offer.pins:
        yield from (
            store_path(it) for it in offer.pins.downloads() if it.file not in offer.postponed
        )
        yield from map(archive.seed_path, offer.pins.seeds.values())


def stamp_of(root: Path, name: str, plans: Sequence[Plan]) -> dict[str, Any]:
    """Returns the part of an environment's stamp that follows from its plans."""
    watched = [it for plan in plans for it in plan.resolved.watched]
    unseen = dict.fromkeys(path for it in watched for path in it.unseen)
    entries = (f"{stamp.digest(path)} {os.path.relpath(path, root)}\0" for path in unseen)
    (root / _UNSEEN).mkdir(exist_ok=True)
    (root / _UNSEEN / name).write_bytes(os.fsencode("".join(entries)))

    subjects = sorted({subject for it in watched for subject in it.subjects})
    is_whole = all(it.is_whole for it in watched)
    return {"subjects": subjects, "state": stamp.observe(str(root), subjects), "is_whole": is_whole}


def save(root: Path, environments: list[str], stamps: dict[str, Any]) -> None:
    stamps = {name: it for name, it in stamps.items() if name in environments}
    stored = {"written": stamp.written(str(root)), "environments": environments, "stamps": stamps}
    (root / stamp.STAMP).write_text(json.dumps(stored), encoding="ascii")
    # A dev shell starts this gen2nix if its PATH has none.
    (root / KEPT / "interpreter").write_bytes(os.fsencode(sys.executable))
    for link in Path(stamp.root_link(str(root), "")).iterdir():
        if link.name not in environments:
            link.unlink()
    writing.forget_earlier_state(root, environments)
