"""nix/generated: what is in it, and how it is read and replaced."""

FOLDER = "nix/generated"
STATE = ".gen2nix"  # It belongs to one checkout, and git ignores it.
# Garbage-collector roots and stamps. hatchling packs every folder that the project's own
# .gitignore does not name, but for a few such as this one, and an sdist cannot hold these links.
KEPT = f"{STATE}/.hatch"

# The version of every file there. A later gen2nix must read this one, or migrate it.
FORMAT = 2
