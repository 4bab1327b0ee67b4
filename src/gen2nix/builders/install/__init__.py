"""Turns a wheel into a package."""
