"""record.json: what a plan was made from and why, for `why`, `gpus` and the next `update`."""

from typing import Literal

from pydantic import Field

from gen2nix.lock.select import Package
from gen2nix.model import Stored


class LibraryRow(Stored):
    library: str
    supplier: Literal["system", "wheel", "driver", "open", "none"]
    package: str | None = None  # the wheel that has it, or that the system stands in for
    reason: str
    needed_by: tuple[str, ...] = ()


class Asked(Stored):
    """What a build backend answered, and to which sources and settings."""

    question: str
    requires: tuple[str, ...] = ()


class Record(Stored):
    format: int
    system: str
    python: str
    glibc: str
    cuda: str | None = None
    jit: bool = False
    packages: tuple[Package, ...] = ()
    shell: tuple[Package, ...] = ()  # what the dev shell has besides
    locked: dict[str, tuple[Package, ...]] = Field(default_factory=dict)  # by requirements
    asked: dict[str, Asked] = Field(default_factory=dict)
    libraries: tuple[LibraryRow, ...] = ()

    def everything(self) -> list[Package]:
        return [*self.packages, *self.shell, *(p for ps in self.locked.values() for p in ps)]
