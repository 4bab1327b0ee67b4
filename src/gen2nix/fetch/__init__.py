"""Puts each file or git tree into the Nix store once, checked against its hash."""
