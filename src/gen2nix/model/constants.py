"""The names of what gen2nix writes into a project."""

GENERATED = "nix/generated"
SOURCES = "sources.json"
LIBRARY = "gen2nix.nix"
BUILDERS = "builders.json"
FLAKE_FILES = ("flake.lock", "flake.nix", "pyproject.toml")
HEADER = "# Written by `gen2nix update`. Change pyproject.toml or uv.lock, not this file.\n"
# Every generated file states this version. A later gen2nix must read it, or migrate it.
FORMAT = 3

STATE = ".gen2nix"  # This directory belongs to one checkout, and git ignores it.
# This holds garbage-collector roots and stamps. hatchling packs every directory that the project's own
# .gitignore does not name, but for a few such as this one, and an sdist cannot hold these links.
KEPT = f"{STATE}/.hatch"
