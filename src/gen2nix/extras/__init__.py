"""Serves the side commands: `doctor`, `exclude`, `run`, `sbom` and `size`."""
