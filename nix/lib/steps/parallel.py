"""Uses every core inside one build, whatever Nix's max-jobs."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from typing import TypeVar

from .errors import BuildError
from .job import cores

T = TypeVar("T")


def for_each(work: Callable[[T], None], items: Sequence[T]) -> None:
    """Gives each item a fresh fork.

    Bytecode depends on what its process compiled before, so a pool of long-lived workers would
    make the output depend on their scheduling.
    """
    if len(items) == 1:
        work(items[0])
        return
    running = failed = 0
    for item in items:
        if running == cores():
            failed |= os.wait()[1]
            running -= 1
        if failed:
            break
        if os.fork() == 0:
            status = 1
            try:
                work(item)
                status = 0
            except Exception as error:
                print(f"error: {error}", file=sys.stderr, flush=True)
            finally:
                os._exit(status)
        running += 1
    for _ in range(running):
        failed |= os.wait()[1]
    if failed:
        raise BuildError("a part of the build failed; the lines above say which")
