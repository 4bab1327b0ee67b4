"""Compiles bytecode that stays valid in the store, where every file has the same date."""

from __future__ import annotations

import importlib.util
import marshal
import os
import warnings
from collections.abc import Sequence
from pathlib import Path

from . import parallel

_COST_OF_A_FILE = 2**10  # in bytes that take as long to compile
_BATCH = (48 * 2**10, 2 * 2**20)
_UNCHECKED_HASH = (1).to_bytes(4, "little")


def compile_tree(root: Path) -> None:
    sources = sorted(
        os.path.join(folder, name)
        for folder, _, files in os.walk(root)
        for name in files
        if name.endswith(".py")
    )
    weighed = ((os.lstat(path).st_size + _COST_OF_A_FILE, path) for path in sources)
    parallel.for_each(compile_files, parallel.batches(weighed, *_BATCH))


def compile_files(paths: Sequence[str]) -> None:
    warnings.simplefilter("ignore")
    for path in paths:
        try:
            source = Path(path).read_bytes()
            code = compile(source, path, "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError, FileNotFoundError):
            continue  # templates and files for other Pythons: pip and uv pass over them too
        cache = Path(importlib.util.cache_from_source(path))
        cache.parent.mkdir(exist_ok=True)
        header = importlib.util.MAGIC_NUMBER + _UNCHECKED_HASH + importlib.util.source_hash(source)
        cache.write_bytes(header + marshal.dumps(code))
