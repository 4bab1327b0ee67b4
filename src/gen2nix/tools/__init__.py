"""Runs uv, Nix, git and cargo, turns their failures into our errors, and prints progress."""
