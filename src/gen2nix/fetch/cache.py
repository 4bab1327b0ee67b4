"""Keeps what was detected in files in the user's cache, so an interrupted run loses nothing."""

import hashlib
import json
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any


def directory() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "gen2nix")


def load(kind: str, key: object) -> Any:
    """Returns the entry, or None if it is absent or damaged."""
    path = _path(kind, key)
    with suppress(OSError, ValueError):
        checksum, text = path.read_text(encoding="ascii").split("\n", 1)
        if checksum == _digest(text):
            return json.loads(text)
    return None


def save(kind: str, key: object, value: object) -> None:
    """Saves an entry if it can, since a cache that cannot be written only costs time."""
    path = _path(kind, key)
    text = json.dumps(value)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
            file.write(f"{_digest(text)}\n{text}")
        os.replace(file.name, path)


def _path(kind: str, key: object) -> Path:
    return directory() / kind / _digest(json.dumps(key))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
