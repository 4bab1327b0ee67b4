"""Results go to standard output. Progress and warnings go to standard error.

rich is imported only where it is used, since that takes 80 ms.
"""

import json
import re
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

_USERINFO = re.compile(r"(?<=://)[^/\s]+@")
_QUERY = re.compile(r"""(https?://[^\s?'"`]+\?)[^\s'"`)]*[^\s'"`):,.]""")

_SECONDS_BETWEEN_LINES = 5


_secrets: set[str] = set()


def keep_secret(secret: str) -> None:
    if len(secret) > 3:
        _secrets.add(secret)


def redact(text: str) -> str:
    for secret in _secrets:
        text = text.replace(secret, "****")
    return redact_urls(text)


def redact_urls(text: str) -> str:
    return _QUERY.sub(r"\1****", _USERINFO.sub("", text))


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
        note_received = self.bytes()
        rate = note_received / max(time.monotonic() - self._start, 1e-3)
        whole = f" of {_amount(self.size)}" if self.size else ""
        bytes_and_rate = (
            f", {_amount(note_received)}{whole}, {_amount(rate)}/s" if note_received else ""
        )
        return f"{self.done} of {self.files} files{bytes_and_rate}"


def _amount(size: float) -> str:
    unit, name = (1e9, "GB") if size >= 1e9 else (1e6, "MB") if size >= 1e6 else (1e3, "kB")
    return f"{size / unit:.1f} {name}"


def note_received(file: str, size: int) -> None:
    """Notes how much of a file has arrived so far."""
    for meter in (it for it in list(_current) if file in it.received):
        meter.received[file] = size


@contextmanager
def downloading(what: str, names: Sequence[str], size: int | None) -> Iterator[Meter]:
    """`size` is the number of bytes to come, if known. Several threads may each have a meter."""
    meter = Meter(what, names, size)
    _current.append(meter)
    try:
        with (progress_bars.showing if sys.stderr.isatty() else _lines)(meter):
            yield meter
    finally:
        _current.remove(meter)


@contextmanager
def _lines(meter: Meter) -> Iterator[None]:
    def tell() -> None:
        say(f"  {meter.what}: {meter}")

    def repeat() -> None:
        while not is_over.wait(_SECONDS_BETWEEN_LINES):
            tell()

    say(f"{meter.what} ({meter.files})")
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


progress_bars = _Bars()
