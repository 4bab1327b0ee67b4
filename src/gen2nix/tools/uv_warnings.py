"""Reads uv's warnings about its settings, after which uv goes on without some or all of them."""

import os
import re
from functools import cache
from pathlib import Path

from gen2nix.model.errors import Gen2nixError
from gen2nix.tools import console

_UNREADABLE = re.compile(
    r"^warning: Failed to parse `(?P<file>.+)` during settings discovery:\n(?P<detail>(?: .*\n)*)",
    re.MULTILINE,
)
_QUOTED_LINE = re.compile(r"^ *\d+ \| (.*)", re.MULTILINE)
_IGNORED = re.compile(
    r"^warning: ((?:Ignoring unknown setting|Found both) .*(?:\n- .*)*)", re.MULTILINE
)


def judge(stderr: str, directory: Path) -> None:
    """Stops where uv would drop a whole table, and passes on what it says of single keys."""
    if unreadable := _UNREADABLE.search(stderr):
        file = os.path.normpath(directory / unreadable["file"])
        quoted = _QUOTED_LINE.search(unreadable["detail"])
        value = f"`{quoted[1].strip()}`" if quoted else "a value"
        cause = unreadable["detail"].strip().rpartition("\n")[2].strip()
        # An unknown key is followed by a list of all that uv knows.
        if cause.startswith("unknown field"):
            cause = cause.partition(", expected")[0]
        raise Gen2nixError(
            f"{file}: uv cannot read {value} ({cause}), and would ignore the other settings of "
            "[tool.uv] with it, indexes too. Fix or remove that value."
        )
    for message in _IGNORED.findall(stderr):
        _warn_once(f"uv: {message}")


@cache
def _warn_once(message: str) -> None:
    console.warn(message)
