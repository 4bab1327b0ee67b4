"""Chooses the pinned system's conda-forge packages and their layers. nix/lib builds them."""
