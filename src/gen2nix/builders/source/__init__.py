"""Turns a source into a wheel."""
