"""Solves for what is required, and for as many optional requests as the channel can meet."""

from collections.abc import Sequence
from dataclasses import dataclass

from gen2nix.programs import micromamba
from gen2nix.programs.micromamba import CondaPackage
from gen2nix.state import cache
from gen2nix.store.credentials import without_credentials

Request = Sequence[str]  # These specs are tried in turn.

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

    def best(
        self, required: Sequence[str], optional: Sequence[Request]
    ) -> list[CondaPackage] | None:
        """Grants all the requests it can. Returns None only if what is required cannot be had."""
        everything = self.solve([*required, *(request[0] for request in optional)])
        if everything or not optional or self.solve(required) is None:
            return everything
        return self.solve(self._grant(list(required), optional))

    def _grant(self, granted: list[str], optional: Sequence[Request]) -> list[str]:
        """Halves the list, since a solve takes a second and few requests fail."""
        if len(optional) == 1:
            return next(([*granted, s] for s in optional[0] if self.solve([*granted, s])), granted)
        hopeful = [*granted, *(request[0] for request in optional)]
        if self.solve(hopeful):
            return hopeful
        middle = len(optional) // 2
        return self._grant(self._grant(granted, optional[:middle]), optional[middle:])
