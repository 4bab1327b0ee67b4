"""The flake that `init` writes, its advice for another, and the flakes of a project."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from gen2nix.model.constants import GENERATED, REGISTRY
from gen2nix.project.tree import tree_of
from gen2nix.tools import nix
from gen2nix.tools.textfiles import text_of

# These are the hashes of what `write_bash_flake` writes. nix/lib/shell.nix has the first too.
_STUB = "cf278bd3a422eb8977ce9435a895f5519bde84b64060cbf6d2607d58dc8d5ed9"
_STUB_OF_FORMAT_2 = "a1e2976e0877cf821aff5cef0f5e66a5f02fd5e41f2e0eb89c172215abd6e4bd"

# `is_as_written` knows a stored flake by these texts, so they must not change.
_FLAKE = """\
{{
{inputs}  # packages, devShells, apps and checks. `gen2nix update` writes nix/generated.
  outputs = {{ self, {more} }}: (import ./nix/generated).flakeOutputs {{ {arguments}}};
}}
"""
_NIXPKGS = '  inputs.nixpkgs.url = "github:nixos/nixpkgs/nixos-unstable";\n\n'
_REGISTRY = f"""\
  # With this, `nix develop` takes the host's bash and does not download nixpkgs for one. It hides
  # Nix's own registry, so remove it once you add an input.
  nixConfig.flake-registry = ./{GENERATED}/{REGISTRY};

"""

_FOR_FLAKE_PARTS = """\
Add this to the module that it gives `mkFlake`:

  imports = [ (import ./nix/generated).flakeModule ];
"""
_OUTPUTS = """\
Add this {where}:

  inherit ((import ./nix/generated).{function} {{ {arguments}}}) packages devShells apps checks;

Where it has one of these sets already, join the two with `//`.
"""


def stub() -> Path:
    """Returns the stub of nixpkgs that format 2's flakes have as an input."""
    return nix.store_path("source", _STUB_OF_FORMAT_2, tree=True)


def registry() -> bytes:
    """Returns a registry that gives Nix the stub for nixpkgs. The dev shell builds that stub."""
    entry = {
        "exact": True,
        "from": {"type": "indirect", "id": "nixpkgs"},
        "to": {"type": "path", "path": str(nix.store_path("source", _STUB, tree=True))},
    }
    return f"{json.dumps({'version': 2, 'flakes': [entry]}, indent=2)}\n".encode()


def text(system: str) -> str:
    if system == "nixpkgs":
        return _FLAKE.format(inputs=_NIXPKGS, more="nixpkgs", arguments="inherit nixpkgs; ")
    return _FLAKE.format(inputs=_REGISTRY, more="...", arguments="")


def is_as_written(path: Path) -> bool:
    return text_of(path) in (text("pinned"), text("nixpkgs"))


def advice(root: Path, system: str) -> str:
    """Returns the lines that add our outputs to the user's own flake."""
    inputs = inputs_of(root)
    described = " ".join([*inputs, *inputs.values()])
    if "flake-parts" in described:
        return _FOR_FLAKE_PARTS
    arguments = "inherit nixpkgs; " if system == "nixpkgs" else ""
    if "flake-utils" in described:
        arguments = "inherit nixpkgs system; " if arguments else "inherit system; "
        where = "to the set that it returns for each system"
        return _OUTPUTS.format(where=where, function="outputsFor", arguments=arguments)
    where = "to the set that its `outputs` returns"
    return _OUTPUTS.format(where=where, function="flakeOutputs", arguments=arguments)


def inputs_of(directory: Path) -> dict[str, str]:
    """Returns the URL of each input by its name. Nix reads the flake, and fetches nothing."""
    if not text_of(directory / "flake.nix"):
        return {}
    with nix.query("inputsOf") as function:
        return dict(nix.evaluate(function, str(directory / "flake.nix"), "read flake.nix"))


def directories(root: Path, file: str = "flake.nix") -> list[Path]:
    """Returns where such files lie that can import the project's plans, the nearest first."""
    top = tree_of(root).root
    inside = [path for path in (root, *root.parents) if path.is_relative_to(top)]
    return [path for path in inside if (path / file).is_file()]


def lock_with_nixpkgs(directory: Path) -> dict[str, Any] | None:
    """Returns flake.lock, if that has an input named nixpkgs which is no stub."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        lock: dict[str, Any] = json.loads((directory / "flake.lock").read_bytes())
        node = lock["nodes"][lock["root"]]["inputs"]["nixpkgs"]
        is_followed = isinstance(node, list)
        if is_followed or lock["nodes"][node]["locked"].get("path") != str(stub()):
            return lock
    return None


def has_nixpkgs(root: Path) -> bool:
    return inputs_of(root).get("nixpkgs") not in (None, f"path:{stub()}")
