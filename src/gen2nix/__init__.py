"""gen2nix turns uv.lock into Nix derivations."""

__version__ = "0.3.0"
