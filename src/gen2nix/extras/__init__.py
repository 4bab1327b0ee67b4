"""Serves the side commands: `doctor`, `exclude`, `run` and `sbom`."""
