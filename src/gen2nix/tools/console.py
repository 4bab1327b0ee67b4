"""Results go to standard output; progress and warnings to standard error.

rich is imported only where it is used, since that takes 80 ms.
"""

import json
import re
import sys
from collections.abc import Iterable, Sequence

_USERINFO = re.compile(r"(?<=://)[^/\s]+@")
_QUERY = re.compile(r"""(https?://[^\s?'"`]+\?)[^\s'"`)]*[^\s'"`):,.]""")
_secrets: set[str] = set()


def keep_secret(secret: str) -> None:
    if len(secret) > 3:
        _secrets.add(secret)


def redact(text: str) -> str:
    for secret in _secrets:
        text = text.replace(secret, "****")
    return redact_addresses(text)


def redact_addresses(text: str) -> str:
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
