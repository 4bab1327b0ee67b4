"""What `update` leaves in .gen2nix for this checkout: garbage-collector roots, and the stamp."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gen2nix.generated import KEPT, stamp, writing
from gen2nix.plan.planner import Plan
from gen2nix.programs import nix
from gen2nix.watched import Watched

_UNSEEN = f"{KEPT}/unseen"  # The dev shell reads this.


def keep(root: Path, name: str, plans: Sequence[Plan]) -> str:
    """Roots an environment's files, and returns the name of their list in the store."""
    paths = [path for plan in plans for path in plan.store_paths]
    return os.path.basename(nix.keep(paths, Path(stamp.root_link(str(root), name))))


def stamp_of(
    name: str, watched: Watched, plans: Sequence[Plan], files: str, frozen: bool
) -> dict[str, Any] | None:
    """None where no hash on this machine can vouch for the plans."""
    root = watched.root
    answers = [answer for plan in plans for answer in plan.answers]
    packages = [node.package for plan in plans for node in plan.draft.nodes.values()]
    local_files = [p.address for p in packages if p.file and p.address and not p.is_remote]
    subjects = [*watched.subjects(), *(("file", path) for path in local_files)]
    subjects += [subject for answer in answers for subject in answer.watched]

    unseen = [*map(str, watched.out_of_sight()), *(p for a in answers for p in a.copied)]
    entries = (f"{stamp.digest(path)} {os.path.relpath(path, root)}\0" for path in unseen)
    (root / _UNSEEN).mkdir(exist_ok=True)
    (root / _UNSEEN / name).write_bytes(os.fsencode("".join(entries)))

    folders = (folder for plan in plans for folder in plan.draft.folders.values())
    is_tried = all(folder.reads and folder.reads.is_complete for folder in folders)
    if frozen or not is_tried or not all(plan.is_watchable for plan in plans):
        return None
    subjects = sorted(set(subjects))
    return {"subjects": subjects, "state": stamp.observe(str(root), subjects), "files": files}


def save(root: Path, environments: list[str], stamps: dict[str, Any]) -> None:
    stamps = {name: it for name, it in stamps.items() if name in environments}
    stored = {"written": stamp.written(str(root)), "environments": environments, "stamps": stamps}
    (root / stamp.STAMP).write_text(json.dumps(stored), encoding="ascii")
    for link in Path(stamp.root_link(str(root), "")).iterdir():
        if link.name not in environments:
            link.unlink()
    writing.forget_earlier_state(root, environments)
