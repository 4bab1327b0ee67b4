"""Chooses the files of a model's repository."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from gen2nix import data
from gen2nix.data import WeightFormat
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.packages import matches_any
from gen2nix.model.text import some

_SHARD = re.compile(r"-\d+-of-\d+")
_EXTENSION = re.compile(r"\.\w+(\.index.*\.json)?$")


def included(name: str, paths: Sequence[str], include: Sequence[str]) -> list[str]:
    """Matches as `hf download --include` does: `*` crosses directories, and `dir/` is `dir/*`."""
    chosen: set[str] = set()
    for glob in include:
        whole = f"{glob}*" if glob.endswith("/") else glob
        matches = [path for path in paths if fnmatchcase(path, whole)]
        if not matches:
            raise Gen2nixError(
                f"{glob!r} matches no file of {name}, which has {some(paths, 12)}. Correct or "
                "remove it in that model's `include`."
            )
        chosen.update(matches)
    return sorted(chosen)


def format_of(path: str) -> WeightFormat | None:
    for weight_format in data.models().formats:
        if matches_any(path, weight_format.globs):
            return weight_format
    return None


def best_format(paths: Iterable[str]) -> WeightFormat | None:
    return min(filter(None, map(format_of, paths)), key=data.models().formats.index, default=None)


def usual_files(name: str, listed: Sequence[str]) -> list[str]:
    """Returns one format of the weights, and the other files that go with it."""
    table = data.models()
    paths = [path for path in listed if not matches_any(path, table.leftovers)]
    if not best_format(paths):
        paths = list(listed)
    if table.pipeline_index in paths and best_format(path for path in paths if "/" in path):
        paths = [path for path in paths if "/" in path or not format_of(path)]
    best = best_format(paths)
    if best is None:
        return sorted(paths)

    by_directory: dict[str, list[str]] = {}
    for path in filter(format_of, paths):
        by_directory.setdefault(posixpath.dirname(path), []).append(path)
    weights = []
    for in_directory in by_directory.values():
        weights += _weights_of_a_directory(in_directory, best)
    if best.alternatives and len({_SHARD.sub("", path) for path in weights}) > 1:
        raise Gen2nixError(
            f"{name} has several versions of its weights: {some(sorted(weights), 12)}. Name "
            f'one in its settings, as in include = ["{min(weights)}"].'
        )

    # An export's directory also has copies of the configuration and the tokenizer.
    exports = {_top(path) for path in paths if format_of(path)} - {"", *map(_top, weights)}
    others = [path for path in paths if not format_of(path) and _top(path) not in exports]
    return sorted(weights + others)


def _top(path: str) -> str:
    return posixpath.dirname(path).partition("/")[0]


def _weights_of_a_directory(paths: Sequence[str], best: WeightFormat) -> list[str]:
    """A model may have several parts, and torch loads each from any of its formats."""
    usable = []
    for path in paths:
        weight_format = format_of(path)
        if weight_format and (weight_format == best or (weight_format.torch and best.torch)):
            usable.append(path)
    variants = data.models().variants
    plain = [path for path in usable if not matches_any(posixpath.basename(path), variants)]
    plain_formats = list(map(format_of, plain))

    by_part: dict[str, list[str]] = {}
    for path in usable:
        if path in plain or format_of(path) not in plain_formats:
            by_part.setdefault(_part_of(path), []).append(path)
    chosen = []
    for copies in by_part.values():
        preferred = best_format(copies)
        chosen += [path for path in copies if format_of(path) == preferred]
    return chosen


def _part_of(path: str) -> str:
    """Gives model.safetensors, pytorch_model.bin and their shards one name."""
    stem = _EXTENSION.sub("", posixpath.basename(path))
    return _SHARD.sub("", stem).replace("pytorch_", "")
