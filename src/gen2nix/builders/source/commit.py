"""Tells the source of the commit that `update` saw from any other, without git.

`update` and the build each run this on their own copy of the files.
"""

import hashlib
import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

_PLACEHOLDER = re.compile(r"@later-commit:(\d+)@")
# `gen2nix init` writes these tables, and a release stays one when it gets them.
_TABLES_OF_INIT = re.compile(rb"(?m)^\[tool\.(?:gen2nix|setuptools)\b.*\n(?:(?!\[).*\n)*")


def digest(top: Path, paths: Collection[str], skipped: Collection[str]) -> str:
    """Returns a digest of the files at or below the paths, whatever line ends a clone has."""
    whole = hashlib.sha256()
    for name in sorted({name for path in paths for name in _files(top, path, set(skipped))}):
        file = top / name
        data = os.fsencode(os.readlink(file)) if file.is_symlink() else file.read_bytes()
        data = data.replace(b"\r\n", b"\n")
        if file.name == "pyproject.toml":
            data = b"\n".join(filter(None, _TABLES_OF_INIT.sub(b"", data + b"\n").splitlines()))
        whole.update(os.fsencode(name) + hashlib.sha256(data).digest())
    return whole.hexdigest()


def _files(top: Path, path: str, skipped: set[str]) -> Iterator[str]:
    if path in skipped or path.endswith((".egg-info", "__pycache__")):
        return
    if (top / path).is_symlink() or (top / path).is_file():
        yield path
    elif (top / path).is_dir():
        for name in os.listdir(top / path):
            yield from _files(top, f"{path}/{name}", skipped)


def without_hash(text: str, commit: str) -> str:
    """Puts a placeholder for each mention of a commit, whole or abbreviated."""

    def replace(match: "re.Match[str]") -> str:
        return f"@later-commit:{len(match[0])}@" if commit.startswith(match[0]) else match[0]

    return re.sub(r"[0-9a-f]{7,}", replace, text)


def with_hash(text: str, source_digest: str) -> str:
    return _PLACEHOLDER.sub(lambda match: source_digest[: int(match[1])], text)
