"""Spreads the store paths of a layer over several blobs, since registries limit a blob's size."""

import math
import os
from collections.abc import Iterable, Iterator

# A path from this size on gets a blob of its own, which a registry then keeps across revisions.
LARGE = 32 * 2**20
# GitHub's registry takes 10 GB, and the Hub's usual shard has 5 GB.
LARGEST_BLOB = 5 * 10**9


def split(paths: Iterable[str], most: int) -> list[list[str]]:
    """Returns the files and directories of each blob. Those of small paths come last."""
    blobs = []
    small = []
    for path in paths:
        pieces = list(_pieces(path))
        if sum(size for _, size in pieces) >= LARGE:
            blobs += _filled(pieces)
        else:
            small += pieces
    blobs += _filled(small)

    joined = []
    count = max(math.ceil(len(blobs) / most), 1)
    for start in range(0, len(blobs), count):
        joined.append([path for blob in blobs[start : start + count] for path in blob])
    return joined


def _pieces(path: str) -> Iterator[tuple[str, int]]:
    """Yields the path with its size, or its entries if it is too large. No file can be split."""
    if os.path.islink(path) or not os.path.isdir(path):
        yield path, os.lstat(path).st_size
        return
    inside: list[tuple[str, int]] = []
    for name in sorted(os.listdir(path)):
        inside += _pieces(f"{path}/{name}")
    size = sum(size for _, size in inside)
    yield from [(path, size)] if size <= LARGEST_BLOB else inside


def _filled(pieces: Iterable[tuple[str, int]]) -> list[list[str]]:
    blobs: list[list[str]] = []
    room = -1
    for path, size in pieces:
        if size > room:
            blobs.append([])
            room = LARGEST_BLOB
        blobs[-1].append(path)
        room -= size
    return blobs
