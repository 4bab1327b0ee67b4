"""Completes a list of inputs as nixpkgs' stdenv does."""

from collections.abc import Iterable
from pathlib import Path


def with_propagated(inputs: Iterable[Path]) -> list[Path]:
    """Returns the inputs, followed by all that they propagate, the nearest first.

    stdenv hands a build each input's `dev` output, which has no library. That output names the
    one that has, and the packages that its headers and pkg-config files refer to.
    """
    found = list(dict.fromkeys(inputs))
    for package in found:  # The loop also reaches what it appends.
        listing = package / "nix-support/propagated-build-inputs"
        if listing.is_file():
            named = dict.fromkeys(map(Path, listing.read_text(encoding="utf-8").split()))
            found += [other for other in named if other not in found]
    return found
