"""Tells, from hashes alone, that `update` has nothing to do. Imports nothing heavy."""

import hashlib
import json
import os
from collections.abc import Iterable

from gen2nix.generated import FOLDER, STATE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SOURCES = "sources.json"


def digest(path: str) -> str | None:
    """Of a file's content, or of the names in a folder."""
    try:
        if os.path.isdir(path):
            names = (name for name in os.listdir(path) if not name.startswith((".", "result")))
            return hashlib.sha256(repr(sorted(set(names) - {"nix"})).encode()).hexdigest()
        with open(path, "rb") as stream:
            return hashlib.sha256(stream.read()).hexdigest()
    except OSError:
        return None


def digests(root: str, paths: Iterable[str]) -> dict[str, str | None]:
    return {path: digest(os.path.join(root, path)) for path in sorted(paths)}


def tree_digest(folder: str, extra: object = None, *, follow_links: bool = False) -> str:
    found = {}
    for here, folders, files in os.walk(folder, followlinks=follow_links):
        folders[:] = [name for name in folders if name != "__pycache__"]
        for name in files:
            found[os.path.join(here, name)[len(folder) :]] = digest(os.path.join(here, name))
    found.pop(f"/{SOURCES}", None)
    return hashlib.sha256(json.dumps([found, extra], sort_keys=True).encode()).hexdigest()


def own_digest() -> str:
    """Of gen2nix itself: another version may decide otherwise."""
    return tree_digest(os.path.dirname(os.path.dirname(__file__)), follow_links=True)


def valid_stamps(root: str) -> "tuple[list[str], dict[str, Any]]":
    """All environments, and the stamps of some, if the output is still what this version wrote."""
    folder = os.path.join(root, FOLDER)
    try:
        with open(os.path.join(folder, SOURCES), "rb") as stream:
            sources = json.load(stream)
        output = tree_digest(folder, sources["addresses"])
        if sources["written"] == {"by": own_digest(), "output": output}:
            return sources["environments"], sources["stamps"]
    except (OSError, ValueError, KeyError, TypeError):
        pass
    return [], {}


def root_link(root: str, environment: str) -> str:
    return os.path.join(root, STATE, "roots", environment)


def is_fresh(root: str, environment: str | None, *, in_store: bool) -> bool:
    """With `in_store`, this machine must also hold the files."""
    names, stamps = valid_stamps(root)

    def holds(name: str) -> bool:
        stamp, link = stamps.get(name), root_link(root, name)
        return (
            stamp is not None
            and not stamp.get("unwatched")
            and all(digests(root, stamp[part]) == stamp[part] for part in ("inputs", "folders"))
            and (not in_store or os.path.basename(os.path.realpath(link)) == stamp["files"])
            and (not in_store or os.path.exists(link))
        )

    return bool(names) and all(map(holds, [environment] if environment else names))
