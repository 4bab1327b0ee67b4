"""`gen2nix run`. A script that has run before starts with nothing heavy imported."""

import hashlib
import os
import re
import sys
from argparse import Namespace

from gen2nix.model.errors import Gen2nixError
from gen2nix.model.text import short_hash
from gen2nix.runtime.uv_variables import affecting_the_lock, is_on

_BLOCK = re.compile(rb"(?m)^# /// script$\s((?:^#(?: .*)?$\s)*)^# ///$")
_OPENING = re.compile(rb"(?m)^# /// script\s*$")


def run(arguments: Namespace) -> int:
    words = arguments.words[1:] if arguments.words[:1] == ["--"] else arguments.words
    if not words:
        raise Gen2nixError("name the script, as in `gen2nix run SCRIPT.py`.")
    script = os.path.realpath(words[0])
    if not os.path.isfile(script):
        raise Gen2nixError(f"{words[0]} is no file. For a program of the project, use `nix run`.")
    block = _metadata_block(script)
    lock = _read(f"{script}.lock")
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    directory = os.path.join(os.path.realpath(cache), "gen2nix/scripts", _directory_name(script))
    cache_key = short_hash(ascii((block, lock, affecting_the_lock(), is_on("UV_LOCKED"))))
    link = os.path.join(directory, "environments", cache_key)
    variables = dict(os.environ)  # The build adds credentials, which are not for the script.
    # A package from a directory or a file can change while the block stays as it is.
    if not os.path.exists(link) or re.search(rb"\bpath\s*=|file:", block):
        from gen2nix.extras.script import build

        build(script, block, lock, directory, link)

    programs = os.path.join(os.readlink(link), "bin")
    variables["PATH"] = f"{programs}:{os.environ.get('PATH', os.defpath)}"
    sys.stderr.flush()
    os.execve(f"{programs}/python", [f"{programs}/python", "--", *words], variables)


def _directory_name(script: str) -> str:
    """The directory holds the script's pins, so this name must never change."""
    return hashlib.sha256(ascii((script,)).encode()).hexdigest()[:24]


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as stream:
            return b"\n".join(stream.read().removeprefix(b"\xef\xbb\xbf").splitlines())
    except FileNotFoundError:
        return b""


def _metadata_block(script: str) -> bytes:
    """Returns the TOML of the script's metadata, as PEP 723 defines that."""
    text = re.sub(rb"(?m)^(# ///(?: script)?)[ \t]+$", rb"\1", _read(script))
    blocks = _BLOCK.findall(text)
    first = _OPENING.search(text)
    # As in uv, only the first opening line must be closed. A later one may lie in a string.
    if len(blocks) > 1 or (first and not _BLOCK.match(text, first.start())):
        raise Gen2nixError(
            f"{script} must have one `# /// script` block. Start each of its lines with `# `, and "
            "end it with `# ///`."
        )
    return re.sub(rb"(?m)^# ?", b"", b"".join(blocks))
