"""Shows how downloads get on: as a bar on a terminal, and as a line now and then in a log."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from gen2nix import console

_SECONDS_BETWEEN_LINES = 5

_current: "list[Meter]" = []


class Meter:
    def __init__(self, files: int, size: int | None) -> None:
        self.files, self.size = files, size
        self.done = 0
        self.received: dict[str, int] = {}
        self._start = time.monotonic()

    def bytes(self) -> int:
        return sum(self.received.copy().values())  # Other threads add to it meanwhile.

    def share(self) -> float:
        return self.bytes() / self.size if self.size else self.done / self.files

    def __str__(self) -> str:
        received = self.bytes()
        rate = received / max(time.monotonic() - self._start, 1e-3)
        whole = f" of {_amount(self.size)}" if self.size else ""
        bytes_and_rate = f", {_amount(received)}{whole}, {_amount(rate)}/s" if received else ""
        return f"{self.done} of {self.files} files{bytes_and_rate}"


def _amount(size: float) -> str:
    unit, name = (1e9, "GB") if size >= 1e9 else (1e6, "MB") if size >= 1e6 else (1e3, "kB")
    return f"{size / unit:.1f} {name}"


def received(file: str, size: int) -> None:
    """Notes how much of a file has arrived so far."""
    for meter in _current:
        meter.received[file] = size


@contextmanager
def downloading(what: str, files: int, size: int | None) -> Iterator[Meter]:
    """`size` is the number of bytes to come, if that is known."""
    meter = Meter(files, size)
    _current.append(meter)
    try:
        with (_bar if sys.stderr.isatty() else _lines)(what, meter):
            yield meter
    finally:
        _current.remove(meter)


@contextmanager
def _lines(what: str, meter: Meter) -> Iterator[None]:
    def repeat() -> None:
        while not is_over.wait(_SECONDS_BETWEEN_LINES):
            console.say(f"  {meter}")

    console.say(f"{what} ({meter.files})")
    is_over, thread = threading.Event(), threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()
    if meter.received:
        console.say(f"  {meter}")


@contextmanager
def _bar(what: str, meter: Meter) -> Iterator[None]:
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table

    def row() -> Table:
        table = Table.grid(padding=(0, 1))
        table.add_row(what, ProgressBar(1, meter.share(), width=12), str(meter))
        return table

    with Live(get_renderable=row, console=Console(stderr=True)):
        yield
