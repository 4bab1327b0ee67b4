"""Joins several trees into one of links, entering only the folders that they share."""

import filecmp
import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple


class Collision(NamedTuple):
    winner: Path
    losers: list[Path]


def merge(sources: Sequence[Path], target: Path, real: Collection[Path] = ()) -> list[Collision]:
    """Links the sources in. Where files differ, the target's wins, then the earliest source's.

    Folders in `real` are made even if one source alone has them, for the caller to add to.
    """
    owners: dict[str, list[Path]] = {}
    for source in sources:
        for name in os.listdir(source):
            owners.setdefault(name, []).append(source / name)
    target.mkdir(parents=True, exist_ok=True)

    collisions = []
    for name, paths in sorted(owners.items()):
        here = target / name
        folders = [path for path in paths if path.is_dir()]
        if name == "nix-support":
            continue
        if os.path.lexists(here):
            if here.is_dir() and not here.is_symlink():
                collisions += merge(folders, here, real)
            continue
        if paths[0] in folders and (len(folders) > 1 or here in real):
            collisions += merge(folders, here, real)
            losers = [path for path in paths if path not in folders]
        else:
            here.symlink_to(paths[0])
            losers = [path for path in paths[1:] if not _same(paths[0], path)]
        if losers and target.name != "__pycache__":
            collisions.append(Collision(paths[0], losers))
    return collisions


def _same(first: Path, second: Path) -> bool:
    return first.is_file() and second.is_file() and filecmp.cmp(first, second, shallow=False)
