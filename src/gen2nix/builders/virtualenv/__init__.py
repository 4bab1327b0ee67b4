"""Joins packages into a virtual environment, for a source build or for the user."""
