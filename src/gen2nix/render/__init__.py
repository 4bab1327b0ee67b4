"""Turns plans into the text of nix/generated. Nothing here has an effect."""
