"""Uses every core inside one build, whatever Nix's max-jobs."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from .job import BuildError

T = TypeVar("T")

_FEW = 8  # So many batches keep several cores busy, however little there is to do.


def cores() -> int:
    return int(os.environ.get("NIX_BUILD_CORES", "0")) or len(os.sched_getaffinity(0))


def batches(weighed: Iterable[tuple[int, T]], least: int, most: int) -> list[list[T]]:
    """Deals the items out, heaviest first. The cores play no part, so all machines deal alike."""
    ordered = sorted(weighed, key=lambda pair: -pair[0])
    total = sum(weight for weight, _ in ordered)
    count = min(max(total // most, min(total // least, _FEW), 1), len(ordered))
    return [[item for _, item in ordered[start::count]] for start in range(count)]


def for_each(work: Callable[[T], None], items: Sequence[T]) -> None:
    """Gives each item a fresh fork.

    Bytecode depends on what its process compiled before, so a pool of long-lived workers would
    make the output depend on their scheduling.
    """
    if len(items) == 1:
        work(items[0])
        return
    statuses = set()
    running = 0
    for item in items:
        if running == cores():
            statuses.add(os.wait()[1])
            running -= 1
        if any(statuses):
            break
        _start(work, item)
        running += 1
    statuses.update(os.wait()[1] for _ in range(running))
    if any(map(os.WIFSIGNALED, statuses)):
        raise BuildError("a part of the build was killed. If memory ran out, lower Nix's `cores`.")
    if any(statuses):
        sys.exit(1)  # The part that failed has said why.


def _start(work: Callable[[T], None], item: T) -> None:
    if os.fork():
        return
    status = 1
    try:
        work(item)
        status = 0
    except Exception as error:
        print(f"error: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(status)
