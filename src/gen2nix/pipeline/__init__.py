"""Keeps what gen2nix remembers on one machine. The quick check of `update` imports only this."""
