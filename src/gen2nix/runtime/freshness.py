"""Tells which of a plan's inputs have changed."""

import hashlib
import os


def file_digest(path: "str | os.PathLike[str]") -> str | None:
    """Returns the SHA-256 of a regular file, or None if there is none that can be read."""
    if not os.path.isfile(path):  # Opening a named pipe would never end.
        return None
    digest = hashlib.sha256()
    try:
        with open(path, "rb") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    except OSError:
        return None
    return digest.hexdigest()
