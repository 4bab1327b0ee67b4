"""Shows how downloads get on: as a bar on a terminal, and as a line now and then in a log."""

import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from gen2nix.tools import console

_SECONDS_BETWEEN_LINES = 5

_current: "list[Meter]" = []


class Meter:
    def __init__(self, what: str, names: Sequence[str], size: int | None) -> None:
        self.what, self.files, self.size = what, len(names), size
        self.done, self.is_over = 0, False
        self.received = dict.fromkeys(names, 0)
        self._start = time.monotonic()

    def bytes(self) -> int:
        return sum(self.received.values())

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
    for meter in (it for it in list(_current) if file in it.received):
        meter.received[file] = size


@contextmanager
def downloading(what: str, names: Sequence[str], size: int | None) -> Iterator[Meter]:
    """`size` is the number of bytes to come, if known. Several threads may each have a meter."""
    meter = Meter(what, names, size)
    _current.append(meter)
    try:
        with (bars.showing if sys.stderr.isatty() else _lines)(meter):
            yield meter
    finally:
        _current.remove(meter)


@contextmanager
def _lines(meter: Meter) -> Iterator[None]:
    def tell() -> None:
        console.say(f"  {meter.what}: {meter}")

    def repeat() -> None:
        while not is_over.wait(_SECONDS_BETWEEN_LINES):
            tell()

    console.say(f"{meter.what} ({meter.files})")
    is_over, thread = threading.Event(), threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()
    if meter.bytes():
        tell()


class _Bars:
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
                if all(it.is_over for it in self._meters):
                    self.stop()

    def stop(self) -> None:
        with self._lock:
            if self._live:
                self._live.stop()
            self._live, self._meters = None, []

    def _rows(self) -> Any:
        from rich.progress_bar import ProgressBar
        from rich.table import Table

        table = Table.grid(padding=(0, 1))
        for meter in self._meters:
            table.add_row(meter.what, ProgressBar(1, meter.share(), width=12), str(meter))
        return table


bars = _Bars()
