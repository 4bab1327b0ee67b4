"""Results go to standard output. Progress and warnings go to standard error.

rich is imported only where it is used, since that takes 80 ms.
"""

import json
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from gen2nix.model.credentials import redact_urls

_SECONDS_BETWEEN_LINES = 5

_secrets: set[str] = set()
_active_meters: "list[Meter]" = []


def keep_secret(secret: str) -> None:
    if len(secret) > 3:
        _secrets.add(secret)


def redact(text: str) -> str:
    for secret in _secrets:
        text = text.replace(secret, "****")
    return redact_urls(text)


def say(message: str) -> None:
    # One write keeps the lines of two threads apart.
    print(f"{redact(message)}\n", end="", file=sys.stderr, flush=True)


def warn(message: str) -> None:
    say(f"warning: {message}")


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Prints a table. On a terminal the columns wrap; in a pipe each row stays on one line."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(name, overflow="fold") for name in header), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(Text, row))
    if sys.stdout.isatty():
        Console().print(table)
        return
    wide = Console(width=10_000)
    with wide.capture() as captured:
        wide.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


class Meter:
    """The progress of a batch of downloads."""

    def __init__(self, what: str, names: Sequence[str], size: int | None) -> None:
        self.what = what
        self.files = len(names)
        self.size = size
        self.done = 0
        self.is_over = False
        self.received = dict.fromkeys(names, 0)
        self._start = time.monotonic()

    def total_received(self) -> int:
        return sum(self.received.values())

    def fraction_done(self) -> float:
        if self.size:
            return self.total_received() / self.size
        return self.done / self.files

    def __str__(self) -> str:
        files = f"{self.done} of {self.files} files"
        received = self.total_received()
        if not received:
            return files
        amount = format_size(received)
        if self.size:
            amount += f" of {format_size(self.size)}"
        rate = received / max(time.monotonic() - self._start, 1e-3)
        return f"{files}, {amount}, {format_size(rate)}/s"


def format_size(size: float) -> str:
    if size >= 1e9:
        return f"{size / 1e9:.1f} GB"
    if size >= 1e6:
        return f"{size / 1e6:.1f} MB"
    return f"{size / 1e3:.1f} kB"


def note_received(file: str, size: int) -> None:
    """Notes how much of a file has arrived so far."""
    for meter in list(_active_meters):  # Another thread may change the list.
        if file in meter.received:
            meter.received[file] = size


@contextmanager
def downloading(what: str, names: Sequence[str], size: int | None) -> Iterator[Meter]:
    """`size` is the number of bytes to come, if known. Several threads may each have a meter."""
    meter = Meter(what, names, size)
    _active_meters.append(meter)
    show = progress_bars.showing if sys.stderr.isatty() else _progress_lines
    try:
        with show(meter):
            yield meter
    finally:
        _active_meters.remove(meter)


@contextmanager
def _progress_lines(meter: Meter) -> Iterator[None]:
    def report() -> None:
        say(f"  {meter.what}: {meter}")

    def repeat() -> None:
        while not is_over.wait(_SECONDS_BETWEEN_LINES):
            report()

    say(f"{meter.what} ({meter.files})")
    is_over = threading.Event()
    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()
    if meter.total_received():
        report()


class _ProgressBars:
    """A terminal has one live area, with a row for each meter. The last to end takes it down."""

    def __init__(self) -> None:
        self._meters: list[Meter] = []
        self._live: Any = None
        self._lock = threading.RLock()

    @contextmanager
    def showing(self, meter: Meter) -> Iterator[None]:
        from rich.console import Console
        from rich.live import Live

        with self._lock:
            self._meters.append(meter)
            if self._live is None:
                self._live = Live(get_renderable=self._rows, console=Console(stderr=True))
                self._live.start(refresh=True)
        try:
            yield
        finally:
            with self._lock:
                meter.is_over = True
                if all(other.is_over for other in self._meters):
                    self.stop()

    def stop(self) -> None:
        with self._lock:
            if self._live:
                self._live.stop()
            self._live = None
            self._meters = []

    def _rows(self) -> Any:
        from rich.progress_bar import ProgressBar
        from rich.table import Table

        table = Table.grid(padding=(0, 1))
        for meter in self._meters:
            table.add_row(meter.what, ProgressBar(1, meter.fraction_done(), width=12), str(meter))
        return table


progress_bars = _ProgressBars()
