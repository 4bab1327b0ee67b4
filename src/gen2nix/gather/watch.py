"""Sees which files of a directory are read and changed, by any program."""

import errno
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from inotify_simple import Event, INotify, flags

from gen2nix.model.errors import Gen2nixError
from gen2nix.project.tree import is_below, join

_READS = flags.ACCESS | flags.CLOSE_NOWRITE | flags.MOVED_FROM
_CHANGES = flags.MODIFY | flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO
_LIMITS = "Raise fs.inotify.max_user_watches, max_user_instances and max_queued_events (sysctl)."


@dataclass
class Accesses:
    read: set[str] = field(default_factory=set)  # Only the user's own content counts.
    listed: set[str] = field(default_factory=set)
    changed: set[str] = field(default_factory=set)


@contextmanager
def watch(top: Path, pauses: Path) -> Iterator[Accesses]:
    """Yields accesses, complete after the block. No read counts while `pauses` holds a file."""
    accesses, events, done = Accesses(), list[Event](), threading.Event()
    try:
        inotify = INotify()
        directories = {
            inotify.add_watch(top / it, _READS | _CHANGES): it for it in _directories(top)
        }
        inotify.add_watch(pauses, flags.CREATE | flags.DELETE)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EMFILE):
            raise
        problem = "the project has more directories than can be watched"
        raise Gen2nixError(f"{problem}. {_LIMITS}") from error

    def collect() -> None:
        while not done.is_set():
            events.extend(inotify.read(timeout=20))
        events.extend(inotify.read(timeout=0))

    collector = threading.Thread(target=collect, daemon=True)
    with inotify:
        collector.start()
        try:
            yield accesses
        finally:
            done.set()
            collector.join()
    _sort(events, directories, accesses)


def _directories(top: Path) -> list[str]:
    found = []
    for here, directories, _ in os.walk(top):
        directories[:] = [name for name in directories if name != ".git"]
        found.append(os.path.relpath(here, top))
    return found


def _sort(events: list[Event], directories: dict[int, str], accesses: Accesses) -> None:
    paused = 0
    for event in events:
        if event.mask & flags.Q_OVERFLOW:
            raise Gen2nixError(f"the build read files faster than they were counted. {_LIMITS}")
        if event.wd not in directories:
            paused += 1 if event.mask & flags.CREATE else -1
            continue
        path = join(directories[event.wd], event.name)
        if path == ".git" or is_below(path, accesses.changed):
            continue
        if event.mask & flags.ISDIR:
            if event.mask & flags.ACCESS and not paused:
                accesses.listed.add(path)
        elif event.mask & _READS and not paused:
            accesses.read.add(path)
        if event.mask & _CHANGES:
            accesses.changed.add(path)
