"""A provider supplies Python, compilers and libraries. Each one turns needs into an offer."""

from collections.abc import Callable, Sequence
from typing import Protocol

from gen2nix.fetch.store import Store
from gen2nix.model.artifacts import File
from gen2nix.model.needs import Offer, SystemDependency
from gen2nix.model.packages import Target
from gen2nix.model.pins import Pins
from gen2nix.providers.nixpkgs import Nixpkgs
from gen2nix.providers.pinned import Pinned


class Provider(Protocol):
    def prepare(self) -> None:
        """Does the work that depends on no need, while the wheels are fetched."""

    def offer(self, needs: Sequence[SystemDependency]) -> Offer: ...


# A factory gets the target, the store, the earlier pins, a function that locks one of our own
# tools, and the globs of the pins to upgrade.
ProviderFactory = Callable[
    [Target, Store, Pins | None, Callable[[str], File], Sequence[str] | None], Provider
]
# The keys are the values of the `system` setting.
PROVIDERS: dict[str, ProviderFactory] = {
    "nixpkgs": lambda *_: Nixpkgs(),
    "pinned": Pinned,
}
