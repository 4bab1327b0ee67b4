"""The stamp holds hashes of the inputs, by which a quick check sees that `update` has no work.

This module imports nothing heavy, since the rest of gen2nix takes 0.4 s to import.
The stamp belongs to one checkout. Were it committed, any two branches would conflict in it.
"""

import glob
import hashlib
import json
import os
import subprocess
from collections.abc import Iterable
from functools import cache
from typing import Any

from gen2nix.model.constants import GENERATED, KEPT
from gen2nix.project.tool_output import listing
from gen2nix.tools import library
from gen2nix.tools.uv_variables import shaping

STAMP = f"{KEPT}/stamp.json"

# A subject is a kind and a path. The kinds are "file", "listing", "glob", "tags", and "tracked",
# which stands for the names of the files that git tracks there.
Subject = tuple[str, str]


def digest(path: str) -> str | None:
    if not os.path.isfile(path):  # Opening a named pipe would never end.
        return None
    try:
        with open(path, "rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return None


def _digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def tree_digest(directory: str, *, follow_links: bool = False) -> str:
    found = {}
    for here, directories, files in os.walk(directory, followlinks=follow_links):
        directories[:] = [name for name in directories if name != "__pycache__"]
        for name in files:
            found[os.path.join(here, name)[len(directory) :]] = digest(os.path.join(here, name))
    return _digest_of(found)


@cache
def own_digest() -> str:
    """Returns a digest of gen2nix itself, since another version may decide otherwise."""
    package = os.path.dirname(os.path.dirname(__file__))
    return tree_digest(package) + tree_digest(str(library.nix_directory()))


def observe(root: str, subjects: Iterable[Subject | list[str]]) -> str:
    """Returns one hash of the subjects' present state, and of the shell's variables for uv."""
    found: list[object] = [root, shaping()]
    tracked = []
    for kind, path in subjects:
        if kind == "tracked":
            tracked.append(path)
        elif kind == "glob":
            found.append({match: digest(match) for match in glob.glob(path, recursive=True)})
        elif kind == "tags":
            found.append(_git(path, "tag", "--merged", "HEAD", "--format=%(refname) %(objectname)"))
        else:
            found.append(digest(path) if kind == "file" else listing(path))
    return _digest_of([*found, _git(root, "--literal-pathspecs", "ls-files", "--", *tracked)])


def _git(directory: str, *arguments: str) -> str | None:
    try:
        done = subprocess.run(["git", *arguments], cwd=directory, capture_output=True, check=False)
    except OSError:
        return None
    return None if done.returncode else os.fsdecode(done.stdout)


def written(root: str) -> list[str]:
    return [own_digest(), tree_digest(os.path.join(root, GENERATED))]


def valid_stamps(root: str) -> tuple[list[str], dict[str, Any]]:
    """Returns the environments and their stamps, if the output is still as this version wrote."""
    try:
        with open(os.path.join(root, STAMP), "rb") as stream:
            stored = json.load(stream)
        if stored["written"] == written(root):
            return stored["environments"], stored["stamps"]
    except (OSError, ValueError, KeyError, TypeError):
        pass
    return [], {}


def root_link(root: str, environment: str) -> str:
    return os.path.join(root, KEPT, "roots", environment)


def holding(root: str, environment: str | None, *, frozen: bool) -> dict[str, Any] | None:
    """Returns the stamps of one environment or of all, if no file that they name has changed."""
    names, stamps = valid_stamps(root)
    chosen = {name: stamps.get(name) for name in ([environment] if environment else names)}
    for stamp in chosen.values():
        # A stamp from `--frozen` does not say that the lock is current.
        if stamp is None or (stamp["is_frozen"] and not frozen):
            return None
        if observe(root, stamp["subjects"]) != stamp["state"]:
            return None
    return chosen or None


def is_fresh(
    root: str,
    environment: str | None,
    *,
    in_store: bool,
    frozen: bool = False,
    for_shell: bool = False,
) -> bool:
    """Tells whether `update` has no work. With `in_store`, this machine must also have the files.

    `for_shell` lets files pass that git does not track.
    """
    stamps = holding(root, environment, frozen=frozen)
    for name, stamp in (stamps or {}).items():
        if not stamp["is_whole"] or (stamp["untracked"] and not for_shell):
            return False
        link = root_link(root, name)
        is_rooted = os.path.basename(os.path.realpath(link)) == stamp["files"]
        if in_store and not (is_rooted and os.path.exists(link)):
            return False
    return stamps is not None
