"""Compiles bytecode that stays valid in the store, where every file has the same date."""

import os
import py_compile
import warnings
from collections.abc import Sequence
from pathlib import Path

from . import parallel

_COST_OF_A_FILE = 2**10  # This many bytes take as long to compile.
_BATCH = (48 * 2**10, 2 * 2**20)
_UNCHECKED = py_compile.PycInvalidationMode.UNCHECKED_HASH


def compile_tree(root: Path) -> None:
    sources = sorted(
        os.path.join(folder, name)
        for folder, _, files in os.walk(root)
        for name in files
        if name.endswith(".py") and not _is_test(folder.removeprefix(str(root)), name)
    )
    weighed = ((os.lstat(path).st_size + _COST_OF_A_FILE, path) for path in sources)
    parallel.for_each(_compile, parallel.batches(weighed, *_BATCH))


def _is_test(folder: str, name: str) -> bool:
    """pytest rewrites such a module, and never reads its bytecode. They are 3/4 of pandas."""
    return name.startswith("test_") and "tests" in folder.split("/")


def _compile(paths: Sequence[str]) -> None:
    warnings.simplefilter("ignore")
    for path in filter(os.path.exists, paths):
        # Like pip and uv, this passes over templates and files for other Pythons.
        py_compile.compile(path, invalidation_mode=_UNCHECKED, quiet=2)
