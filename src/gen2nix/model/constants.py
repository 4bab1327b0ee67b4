"""The names of what gen2nix writes into a project."""

from typing import Literal

from gen2nix import __version__

GENERATED = "nix/generated"
SOURCES = "sources.json"
INPUTS = "inputs.json"
FACTS = "facts.json"
RECORD = "record.json"
PINS = "pins.json"
ASSETS = "assets.json"
WARM = "warm.json"
# Formatters and linters of Nix take every file that ends in .nix, and Nix imports any name.
LIBRARY = "gen2nix.lib"
BUILDERS = "builders.json"
REGISTRY = "registry.json"
FLAKE_FILES = ("flake.lock", "flake.nix", "pyproject.toml")
HEADER = "# Written by `gen2nix update`. Change pyproject.toml or uv.lock, not this file.\n"
# Each plan and JSON file states its format. A later gen2nix must read that, or migrate it.
FORMAT = 3
GENERATOR = f"gen2nix {__version__}"

# Each has a class in providers/, and a file of this name in nix/lib/providers/.
ProviderName = Literal["pinned", "nixpkgs"]

Platform = Literal["x86_64-linux", "aarch64-linux", "aarch64-darwin"]
MAC: Platform = "aarch64-darwin"

STATE = ".gen2nix"  # This directory belongs to one checkout, and git ignores it.
# Garbage-collector roots and stamps lie here. hatchling packs every directory that the project's
# own .gitignore does not name, but for a few like this one, and an sdist cannot hold such links.
KEPT = f"{STATE}/.hatch"
STAMP = f"{KEPT}/stamp.json"
