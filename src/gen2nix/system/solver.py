"""Gets as much of a wish list from the channel as it can give."""

from collections.abc import Sequence
from dataclasses import dataclass

from gen2nix.fetch import cache
from gen2nix.fetch.credentials import without_credentials
from gen2nix.programs import micromamba
from gen2nix.programs.micromamba import CondaPackage

Wish = Sequence[str]  # specs to try in turn

_FRESH_FOR = 6 * 3600


@dataclass(frozen=True)
class Solver:
    platform: str
    glibc: str

    def solve(self, specs: Sequence[str]) -> list[CondaPackage] | None:
        key = [micromamba.channel_address(), self.platform, self.glibc, sorted(specs)]
        known = cache.load("solutions", key, _FRESH_FOR)
        if known is not None:
            return [CondaPackage.model_validate(package) for package in known] or None
        packages = micromamba.solve(specs, self.platform, self.glibc)
        if all(package.url == without_credentials(package.url) for package in packages or []):
            cache.save("solutions", key, [package.plain() for package in packages or []])
        return packages

    def best(self, required: Sequence[str], wishes: Sequence[Wish]) -> list[CondaPackage] | None:
        """None only if what is required cannot be had."""
        everything = self.solve([*required, *(wish[0] for wish in wishes)])
        if everything or not wishes or self.solve(required) is None:
            return everything
        return self.solve(self._grant(list(required), wishes))

    def _grant(self, granted: list[str], wishes: Sequence[Wish]) -> list[str]:
        """Halves the list, since a solve takes a second and few wishes fail."""
        if len(wishes) == 1:
            return next(([*granted, s] for s in wishes[0] if self.solve([*granted, s])), granted)
        hopeful = [*granted, *(wish[0] for wish in wishes)]
        if self.solve(hopeful):
            return hopeful
        middle = len(wishes) // 2
        return self._grant(self._grant(granted, wishes[:middle]), wishes[middle:])
