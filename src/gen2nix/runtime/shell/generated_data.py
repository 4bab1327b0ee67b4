"""Copies the data files that editables' backends wrote into the checkout, as uv's builds do.

Code looks for such a file beside its own, in too many ways for an import hook to answer.
"""

import hashlib
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from . import KEPT, read, say, settings


def write(root: str) -> None:
    """Replaces or removes a file only while it holds what gen2nix last wrote there."""
    listing = Path(root, KEPT, "generated-data.json")
    before = json.loads(read(str(listing)) or "{}")
    after = {}
    for name, source in settings["generatedData"].items():
        file = Path(root, name)
        data = read(source)
        if os.path.lexists(file) and _digest(read(str(file))) != before.get(name):
            if read(str(file)) != data:
                say(f"{name} differs from what its build writes. Delete it to get that one")
            continue
        if not file.exists() or read(str(file)) != data:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
            file.chmod(0o755 if os.access(source, os.X_OK) else 0o644)
            _hide_from_git(root, name)
        after[name] = _digest(data)
    for name in before.keys() - settings["generatedData"].keys():
        if _digest(read(f"{root}/{name}")) == before[name]:
            Path(root, name).unlink(missing_ok=True)
    listing.write_text(json.dumps(after))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _hide_from_git(root: str, name: str) -> None:
    def git(*arguments: str) -> "subprocess.CompletedProcess[bytes]":
        return subprocess.run(["git", *arguments], cwd=root, capture_output=True)

    if not shutil.which("git") or git("check-ignore", "--quiet", "--", name).returncode != 1:
        return
    answer = git("rev-parse", "--show-prefix", "--git-path", "info/exclude").stdout
    prefix, exclude = os.fsdecode(answer).splitlines()
    path = os.path.normpath(f"/{prefix}{name}")
    pattern = re.sub(r"[\\*?\[ ]", r"\\\g<0>", path)
    Path(root, exclude).parent.mkdir(exist_ok=True)
    with Path(root, exclude).open("ab") as stream:
        stream.write(os.fsencode(f"\n{pattern}\n"))
