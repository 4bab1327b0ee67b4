"""Finishes the user's environment and dev shell. No package depends on this group."""
