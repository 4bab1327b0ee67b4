"""Spreads the store paths of a layer over several blobs, since registries limit a blob's size."""

import os
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

# A path from this size on gets a blob of its own, which a registry then keeps across revisions.
LARGE = 32 * 2**20
# GitHub's registry takes 10 GB, and the Hub's usual shard has 5 GB.
LARGEST_BLOB = 5 * 10**9


class _Piece(NamedTuple):
    path: str
    size: int


def split(paths: Iterable[str], most: int) -> list[list[str]]:
    """Returns the files and directories of each blob. Those of small paths come last."""
    blobs = []
    small = []
    for path in paths:
        pieces = _pieces(path)
        if _size(pieces) >= LARGE:
            blobs += _filled(pieces)
        else:
            small += pieces
    blobs += _filled(small)

    while len(blobs) > most:
        sizes = [_size(first + second) for first, second in pairwise(blobs)]
        smallest = sizes.index(min(sizes))
        blobs[smallest] += blobs.pop(smallest + 1)
    return [[piece.path for piece in blob] for blob in blobs]


def _size(pieces: Iterable[_Piece]) -> int:
    return sum(piece.size for piece in pieces)


def _pieces(path: str) -> list[_Piece]:
    """Returns the path, or its entries if it is too large. No file can be split."""
    if os.path.islink(path) or not os.path.isdir(path):
        return [_Piece(path, os.lstat(path).st_size)]
    inside = []
    for name in sorted(os.listdir(path)):
        inside += _pieces(f"{path}/{name}")
    return [_Piece(path, _size(inside))] if _size(inside) <= LARGEST_BLOB else inside


def _filled(pieces: Iterable[_Piece]) -> list[list[_Piece]]:
    blobs: list[list[_Piece]] = []
    room = -1
    for piece in pieces:
        if piece.size > room:
            blobs.append([])
            room = LARGEST_BLOB
        blobs[-1].append(piece)
        room -= piece.size
    return blobs
