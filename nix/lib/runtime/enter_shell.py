"""Runs as a dev shell starts: prints the project's root, and warns if nix/generated is stale."""

import hashlib
import os
import sys


def digest(path: bytes) -> bytes:
    try:
        with open(path, "rb") as stream:
            return hashlib.sha256(stream.read()).hexdigest().encode()
    except OSError:
        return b""


def find_root(environment: str) -> str | None:
    folder = os.getcwd()
    while not os.path.isdir(os.path.join(folder, "nix/generated", environment)):
        if folder == "/":
            return None
        folder = os.path.dirname(folder)
    return folder


def changed_out_of_sight(root: str, environment: str) -> str:
    """Returns a changed untracked input. Nix cannot judge those, so `update` lists them."""
    try:
        with open(os.path.join(root, ".gen2nix/.hatch/unseen", environment), "rb") as stream:
            entries = [entry.split(b" ", 1) for entry in stream.read().split(b"\0") if entry]
    except OSError:
        return ""
    for known, path in entries:
        if digest(os.path.join(os.fsencode(root), path)) != known:
            return os.fsdecode(path)
    return ""


def main(environment: str, has_editables: str, changed: str) -> None:
    root = find_root(environment)
    if changed := changed or (changed_out_of_sight(root, environment) if root else ""):
        message = f"gen2nix: nix/generated is stale ({changed} changed); run `gen2nix update`"
        print(message, file=sys.stderr)
    if root:
        print(root)
    elif has_editables:
        print("gen2nix: enter the shell from inside the project to import it", file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
