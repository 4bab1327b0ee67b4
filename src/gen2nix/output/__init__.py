"""Reads nix/generated back, compares it with new plans, replaces it, and tells the user."""
