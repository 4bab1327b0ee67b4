"""Builds the environment of a PEP 723 script, from a project of its own in the user's cache."""
