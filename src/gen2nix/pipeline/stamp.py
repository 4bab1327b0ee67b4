"""The stamp has the state of every input, by which a quick check sees that `update` has no work.

This module imports nothing heavy, since the rest of gen2nix takes 0.4 s to import.
The stamp belongs to one checkout. Were it committed, any two branches would conflict in it.
"""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict

from gen2nix.model.constants import GENERATED, KEPT, STAMP
from gen2nix.runtime.freshness import Snapshot
from gen2nix.runtime.uv_variables import circumstances
from gen2nix.tools import library


class Stamp(TypedDict):
    """What the last `update` of one environment planned from."""

    inputs: dict[str, Any]
    circumstances: str
    is_whole: bool  # Nothing but the inputs can change the plan.
    is_frozen: bool  # The lock was taken as it was, so it may not be current.
    untracked: list[str]  # Nix needs these files, which git does not track.
    roots: str  # The store path of this name lists the environment's files.
    unfetched: list[str]  # The store may lack files of these platforms' plans.


def written(root: str) -> list[str]:
    return [library.own_digest(), library.tree_digest(Path(root, GENERATED))]


def save(root: str, environments: list[str], stamps: Mapping[str, Stamp]) -> None:
    kept = {name: stamp for name, stamp in stamps.items() if name in environments}
    stored = {"written": written(root), "environments": environments, "stamps": kept}
    Path(root, STAMP).write_text(json.dumps(stored), encoding="ascii")


def load(root: str) -> tuple[list[str], dict[str, Stamp]]:
    """Returns the environments and their stamps, if the output is still as this version wrote."""
    try:
        stored = json.loads(Path(root, STAMP).read_bytes())
        if stored["written"] == written(root):
            return stored["environments"], stored["stamps"]
    except (OSError, ValueError, KeyError, TypeError):
        pass
    return [], {}


def root_link(root: str, environment: str) -> str:
    return os.path.join(root, KEPT, "roots", environment)


def _holding(root: str, environment: str | None, *, frozen: bool) -> dict[str, Stamp]:
    """Returns the stamps of one environment or of all, or none if an input of one has changed."""
    names, stamps = load(root)
    chosen = [environment] if environment else names
    snapshot = Snapshot(root)
    for name in chosen:
        stamp = stamps.get(name)
        if stamp is None or (stamp["is_frozen"] and not frozen):
            return {}
        if stamp["circumstances"] != circumstances(root):
            return {}
        if snapshot.changed(stamp["inputs"]):
            return {}
    return {name: stamps[name] for name in chosen}


def is_fresh(
    root: str,
    environment: str | None,
    *,
    in_store: bool,
    frozen: bool = False,
    for_shell: bool = False,
) -> bool:
    """Tells whether `update` has no work. With `in_store`, this machine must also have the files.

    `for_shell` lets files pass that git does not track.
    """
    stamps = _holding(root, environment, frozen=frozen)
    for name, stamp in stamps.items():
        if not stamp["is_whole"] or (stamp["untracked"] and not for_shell):
            return False
        link = root_link(root, name)
        is_rooted = os.path.basename(os.path.realpath(link)) == stamp["roots"]
        if in_store and not (is_rooted and os.path.exists(link)):
            return False
        if in_store and not for_shell and stamp["unfetched"]:
            from gen2nix.tools import nix

            if any(map(nix.can_build, stamp["unfetched"])):
                return False
    return bool(stamps)
