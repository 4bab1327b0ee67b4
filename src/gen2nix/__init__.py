"""gen2nix turns uv.lock into Nix derivations."""
