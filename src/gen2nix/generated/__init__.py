"""nix/generated: what is in it, and how it is read and replaced."""

FOLDER = "nix/generated"
STATE = ".gen2nix"  # what belongs to one checkout: lock, staging, garbage-collector roots

# The version of every file there. A later gen2nix must read this one, or migrate it.
FORMAT = 1
