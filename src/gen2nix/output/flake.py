"""The flake that `init` writes, and the stub of nixpkgs that it may name."""

import base64
import json
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from gen2nix.builders import shell
from gen2nix.tools import git, nix
from gen2nix.tools.textfiles import text_of, write_whole

# `is_as_written` knows a stored flake by these texts, so they must not change.
_FLAKE = """\
{{
{inputs}  # packages, devShells, apps and checks. `gen2nix update` writes nix/generated.
  outputs = {{ self, {more} }}: (import ./nix/generated).flakeOutputs {{ {arguments}}};
}}
"""
_NIXPKGS = '  inputs.nixpkgs.url = "github:nixos/nixpkgs/nixos-unstable";\n\n'
_STUB = """\
  # `nix develop` takes its bash from the input of this name. This stand-in, which the dev shell
  # builds, gives it the host's. Put the real address here once you use nixpkgs yourself.
  inputs.nixpkgs.url = "path:{}";

"""


def stub() -> Path:
    return nix.store_path("source", shell.BASH_FLAKE_SHA256, tree=True)


def text(root: Path, system: str) -> str:
    if system == "nixpkgs":
        return _FLAKE.format(inputs=_NIXPKGS, more="nixpkgs", arguments="inherit nixpkgs; ")
    # Without a shared lock, Nix would look for the stub before anything has built it.
    inputs = "" if git.is_ignored(root, "flake.lock") else _STUB.format(stub())
    return _FLAKE.format(inputs=inputs, more="...", arguments="")


def is_as_written(path: Path) -> bool:
    """Tells whether a flake or its lock holds nothing but what gen2nix writes."""
    if path.name == "flake.lock":
        return text_of(path) == _lock()
    systems = ("pinned", "nixpkgs") if path.name == "flake.nix" else ()
    return any(text_of(path) == text(path.parent, system) for system in systems)


def names_stub(root: Path) -> bool:
    return f'"path:{stub()}"' in text_of(root / "flake.nix")


def lock_with_nixpkgs(root: Path) -> dict[str, Any] | None:
    """Returns flake.lock, if that has an input named nixpkgs."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        lock: dict[str, Any] = json.loads((root / "flake.lock").read_bytes())
        if "nixpkgs" in lock["nodes"][lock["root"]]["inputs"]:
            return lock
    return None


def has_nixpkgs(root: Path) -> bool:
    """Tells whether the flake takes a real nixpkgs. Without a lock, only Nix can say."""
    if not text_of(root / "flake.nix") or names_stub(root):
        return False
    if (root / "flake.lock").exists():
        return lock_with_nixpkgs(root) is not None
    with nix.query("takesNixpkgs") as function:
        return bool(nix.evaluate(function, str(root / "flake.nix"), "read flake.nix"))


def provide_stub(root: Path) -> list[Path]:
    """Puts the stub into the store and the lock, if the flake names it. Returns what to keep."""
    if not names_stub(root):
        return []
    if nix.missing([stub()]):
        with tempfile.TemporaryDirectory() as scratch:
            shell.write_bash_flake(Path(scratch, "source"))
            nix.add_tree(Path(scratch, "source"))
    if not (root / "flake.lock").exists():
        write_whole(root / "flake.lock", _lock().encode())
    return [stub()]


def _lock() -> str:
    """Returns a lock that every version of Nix takes as it is."""
    original = {"path": str(stub()), "type": "path"}
    digest = base64.b64encode(bytes.fromhex(shell.BASH_FLAKE_SHA256)).decode()
    nodes = {
        "nixpkgs": {"locked": {"narHash": f"sha256-{digest}", **original}, "original": original},
        "root": {"inputs": {"nixpkgs": "nixpkgs"}},
    }
    return json.dumps({"nodes": nodes, "root": "root", "version": 7}, indent=2) + "\n"
