"""Finds the files that one Python on one platform installs for a uv project."""
