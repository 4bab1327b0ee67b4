"""Finds the Rust crates that a source builds, and which Rust they take."""

import os
import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

import tomli

from gen2nix.model.facts import Clue, Toolchain
from gen2nix.model.text import numbers
from gen2nix.tools.textfiles import text_of

MANIFEST = "Cargo.toml"
TOOLCHAIN_FILES = ("rust-toolchain", "rust-toolchain.toml")  # Of both, rustup takes the first.

_BUILDS_RUST = re.compile(r"maturin|setuptools.rust|milksnake", re.IGNORECASE)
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


def toolchain_candidates(tree: Path, folder: Path) -> list[Path]:
    """Returns the files that rustup tries, from the directory where backends run cargo."""
    levels = [level for level in (folder, *folder.parents) if level.is_relative_to(tree)]
    return [level / name for level in levels for name in TOOLCHAIN_FILES]


def toolchain(tree: Path, folder: Path) -> Toolchain:
    for file in toolchain_candidates(tree, folder):
        if file.is_file():
            # What a link finds outside the source must not reach the generated files.
            is_inside = file.resolve().is_relative_to(tree.resolve())
            channel = _channel(file) if is_inside else None
            name = os.path.relpath(file, folder)
            return Toolchain(file=name, channel=channel or "", is_valid=channel is not None)
    return Toolchain()


def _channel(file: Path) -> str | None:
    """Returns the toolchain that the file names, if any, or None if rustup would refuse it."""
    text = text_of(file).strip()
    if file.suffix != ".toml" and len(text.splitlines()) == 1:
        return text
    try:
        table = tomli.loads(text).get("toolchain")
    except tomli.TOMLDecodeError:
        return None
    if not isinstance(table, dict):
        return None
    channel = table.get("path", table.get("channel", ""))
    return channel if isinstance(channel, str) else None
