"""Solves for what is required, and for as many optional requests as the channel can meet."""

from collections.abc import Sequence
from dataclasses import dataclass

from gen2nix.model.conda import CondaPackage, name_in
from gen2nix.providers.pinned.channel import Channel

Request = Sequence[str]  # These specs are tried in turn.


@dataclass(frozen=True)
class Solver:
    channel: Channel
    platform: str
    glibc: str
    held: Sequence[str] = ()  # Every solution must meet these specs too.

    def solve(self, specs: Sequence[str]) -> list[CondaPackage] | None:
        return self.channel.solve([*specs, *self.held], self.platform, self.glibc)

    def as_of(self, day: str, spec: str, beside: Sequence[str] = ()) -> str:
        """Narrows the spec to the versions of that day, if one of them can still be had."""
        version = self.channel.version_on(day, spec, self.platform) if day else None
        narrowed = f"{name_in(spec)}<={version}"
        return narrowed if version and self.solve([narrowed, *beside]) else spec

    def best(
        self, required: Sequence[str], optional: Sequence[Request]
    ) -> list[CondaPackage] | None:
        """Grants all the requests it can. Returns None only if what is required cannot be had."""
        everything = self.solve([*required, *(request[0] for request in optional)])
        if everything or not optional or self.solve(required) is None:
            return everything
        return self.solve(self._grant(list(required), optional))

    def _grant(self, granted: list[str], optional: Sequence[Request]) -> list[str]:
        """Halves the list, since micromamba takes a second to solve and few requests fail."""
        if len(optional) == 1:
            return next(([*granted, s] for s in optional[0] if self.solve([*granted, s])), granted)
        hopeful = [*granted, *(request[0] for request in optional)]
        if self.solve(hopeful):
            return hopeful
        middle = len(optional) // 2
        return self._grant(self._grant(granted, optional[:middle]), optional[middle:])
