"""A scratch copy of a project, in which uv can be given another pyproject.toml or lock."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def copy_of(project: Path) -> Iterator[Path]:
    """Copies those two files, and links all else, the folders above too, for relative paths."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = project.resolve()
        copy = Path(scratch, *folder.parts[1:])
        copy.mkdir(parents=True)
        for name in ("pyproject.toml", "uv.lock"):
            with suppress(FileNotFoundError):
                shutil.copyfile(folder / name, copy / name)
        for level in (folder, *folder.parents):
            with suppress(PermissionError):
                for entry in level.iterdir():
                    link = Path(scratch, *entry.parts[1:])
                    if not os.path.lexists(link):
                        link.symlink_to(entry)
        yield copy
