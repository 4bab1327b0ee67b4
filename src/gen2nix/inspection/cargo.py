"""Finds the Rust crates that a source builds, and the oldest Rust that they take."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from gen2nix.model.facts import Clue
from gen2nix.text import numbers
from gen2nix.textfiles import text_of

MANIFEST = "Cargo.toml"

_BUILDS_RUST = re.compile(r"maturin|setuptools.rust|milksnake")
_RUST_VERSION = re.compile(r"""(?m)^\s*rust[-_]version\s*=\s*["'][>=]*(\d+\.\d+[\d.]*)""")


def manifests(folder: Path, files: Sequence[str], requires: Sequence[str]) -> tuple[str, ...]:
    """Returns the manifests that the build names, or else the topmost."""
    text = text_of(folder / "pyproject.toml") + text_of(folder / "setup.py")
    if not any(map(_BUILDS_RUST.match, requires)) and not re.search(r"""["']cargo["' ]""", text):
        return ()
    named = map(
        posixpath.normpath, re.findall(r"""(?:path|,)\s*=?\s*["']([^"'\n]*Cargo\.toml)""", text)
    )
    found = {it for it in named if not it.startswith("/") and (folder / it).is_file()}
    present = [it for it in files if posixpath.basename(it) == MANIFEST]
    top = min((it.count("/") for it in present), default=0)
    return tuple(sorted(found or (it for it in present if it.count("/") == top)))


def clue(tree: Path, folder: Path, manifests: Sequence[str]) -> Clue:
    """A workspace above a crate may say its `rust-version`."""
    above = {it / MANIFEST for name in manifests for it in (folder / name).parents}
    files = [folder / "pyproject.toml", *(it for it in above if it.is_relative_to(tree))]
    versions = [version for file in files for version in _RUST_VERSION.findall(text_of(file))]
    oldest = max(sorted(versions), key=numbers, default="")
    return Clue(kind="program", name="cargo", evidence=f"it builds {manifests[0]}", oldest=oldest)
