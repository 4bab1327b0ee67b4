"""Reads the log that Nix writes for programs, to show what it builds and downloads."""

import json
import re
from collections import defaultdict, deque
from typing import Any

from gen2nix.tools import console, progress

FLAGS = ("--log-format", "internal-json")

# These are Nix's numbers for the kinds of activities, of their results, and of messages.
_COPY, _BUILD = 100, 105
_LOG_LINE, _PROGRESS = 101, 105
_WARNING = 1
_LINES_OF_A_FAILURE = 25
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


def _event(line: str) -> Any:
    return json.loads(line.removeprefix("@nix ")) if line.startswith("@nix {") else None


class Builds:
    """Names each derivation as its work starts, and returns the text of a warning or an error."""

    def __init__(self) -> None:
        self._paths: dict[int, str] = {}
        self._logs: dict[int, deque[str]] = defaultdict(lambda: deque(maxlen=_LINES_OF_A_FAILURE))

    def __call__(self, line: str) -> str:
        match _event(line):
            case None:
                return line
            case {"action": "start", "id": id, "type": kind, "fields": [path, *_]} if kind in (
                _COPY,
                _BUILD,
            ):
                self._paths[id] = path
                name = path.rpartition("/")[2].partition("-")[2].removesuffix(".drv")
                console.say(f"{'Building' if kind == _BUILD else 'Copying'} {name}")
            case {"action": "result", "id": id, "type": kind, "fields": [text]} if (
                kind == _LOG_LINE
            ):
                self._logs[id].append(text)
            case {"action": "msg", "level": level, "msg": text} if level <= _WARNING:
                # In this format, Nix leaves the end of a failed build's log out of its message.
                failed = [id for id, path in self._paths.items() if path in text]
                lines = [f"  > {it}" for id in failed for it in self._logs.pop(id, ())]
                return _COLOUR.sub("", "\n".join([text, *lines, ""]))
        return ""


def of_download(file: str, line: str) -> str:
    match _event(line):
        case {"action": "result", "type": kind, "fields": [size, *_]} if kind == _PROGRESS and size:
            progress.received(file, size)
    return ""
