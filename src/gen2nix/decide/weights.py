"""Chooses the files of a model's repository."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

from gen2nix import data
from gen2nix.data import WeightFormat
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.packages import matches_any
from gen2nix.model.text import some

_SHARD = re.compile(r"-\d+-of-\d+")
_SMALL_SHARE = 0.1  # A file below this share of the weights is no second copy of them.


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


def usual_files(name: str, sizes: Mapping[str, int]) -> list[str]:
    """Returns one format of the weights, and the other files that go with it."""
    table = data.models()
    paths = [path for path in sizes if not matches_any(path, table.leftovers)]
    if not best_format(paths):
        paths = list(sizes)
    if table.pipeline_index in paths and best_format(path for path in paths if "/" in path):
        paths = [path for path in paths if "/" in path or not format_of(path)]
    best = best_format(paths)
    if best is None:
        return sorted(paths)

    by_directory: dict[str, dict[str, int]] = {}
    for path in filter(format_of, paths):
        by_directory.setdefault(posixpath.dirname(path), {})[path] = sizes[path]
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


def _weights_of_a_directory(sizes: Mapping[str, int], best: WeightFormat) -> list[str]:
    """Each directory may hold another part of the model, and torch loads any of its formats."""
    usable = []
    for path in sizes:
        weight_format = format_of(path)
        if weight_format and (weight_format == best or (weight_format.torch and best.torch)):
            usable.append(path)
    preferred = best_format(usable)
    chosen = [path for path in usable if format_of(path) == preferred]
    variants = data.models().variants
    plain = [path for path in chosen if not matches_any(posixpath.basename(path), variants)]
    chosen = plain or chosen

    small_size = _SMALL_SHARE * sum(sizes[path] for path in chosen)
    for weight_format in data.models().formats:
        if weight_format.small_ones_stay and weight_format != preferred:
            parts = [path for path in usable if format_of(path) == weight_format]
            if sum(sizes[path] for path in parts) < small_size:
                chosen += parts
    return chosen
