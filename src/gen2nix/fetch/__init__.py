"""Puts each file into the Nix store once, checked against its hash."""
