"""The pinned system: which conda-forge packages, in which layers. nix/lib builds them."""
