"""Gathers all that plans rest on, with every effect that this takes, and returns frozen data."""
