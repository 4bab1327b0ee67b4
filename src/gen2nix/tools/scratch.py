"""Keeps a run's temporary files in one directory, which the next run removes if this one cannot."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = "gen2nix-run-"


@contextmanager
def for_this_run() -> Iterator[None]:
    outer = tempfile.gettempdir()
    for leftover in Path(outer).glob(f"{_PREFIX}*"):
        # A directory that is still empty may belong to a run that has yet to lock it.
        with suppress(OSError), _locked(leftover):
            if leftover.stat().st_uid == os.getuid() and any(leftover.iterdir()):
                shutil.rmtree(leftover, ignore_errors=True)

    directory = Path(tempfile.mkdtemp(prefix=_PREFIX))
    with _locked(directory, wait=True):
        tempfile.tempdir = str(directory)
        try:
            yield
        finally:
            tempfile.tempdir = outer
            shutil.rmtree(directory, ignore_errors=True)


@contextmanager
def _locked(directory: Path, *, wait: bool = False) -> Iterator[None]:
    """The kernel releases this lock however the process ends."""
    descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
