"""What packages need of a system, and what a system offers for that."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from gen2nix.model.pins import Pins
from gen2nix.model.providers import Provider


@dataclass(frozen=True)
class Need:
    """Every system can meet a need that has a provider, whatever its kind."""

    package: str  # This is the id of the package that has the need.
    name: str
    when: Literal["build", "run"]  # The supplier goes to the derivation, or to the environment.
    evidence: str  # `why` shows this.
    provider: Provider | None = None
    alternatives: tuple[str, ...] = ()  # These names serve too, if the system happens to have one.
    is_optional: bool = False
    is_met: bool = False  # A wheel or the driver has it, so no system is asked.
    as_of: str = ""  # A version from after this day is to be avoided.
    remedy: str = ""  # If the system lacks it, this replaces the usual next step.


class Library(Need):
    """A need for a library, whose name is a soname."""


class Input(Need):
    """A source's need for a library with its headers. Its name is the provider's, as below."""


class Opened(Need):
    """A need for a provider's libraries, whatever their sonames are."""


@dataclass(frozen=True)
class Program(Need):
    oldest: str = ""
    version: str = ""  # No other will do. The name then ends with it, as in "rust-1.85".


class ShellProgram(Program):
    """A need for a program that only the dev shell gets."""


class HostDrivers(Need):
    """A need for the host's drivers of a library, which no system supplies."""


class Compilers(Need):
    """A need for the system's compilers, which are otherwise fetched only at their first use."""


class Glibc(Need):
    """A need for glibc, whose name is the oldest version that will do."""


class Cuda(Need):
    """A need for the CUDA toolkit, whose name is the release."""


@dataclass(frozen=True)
class CudaComponent(Need):
    version: str = ""


@dataclass(frozen=True)
class Solved:
    """The offer of a system whose contents are known."""

    places: Mapping[str, str] = field(default_factory=dict)  # Each name has its layer.
    cuda: str | None = None
    versions: Mapping[str, str] = field(default_factory=dict)  # The keys are CUDA components.
    component_sonames: Mapping[str, frozenset[str]] = field(default_factory=dict)
    absences: Mapping[str, str] = field(default_factory=dict)  # Each lacking name has its cause.
    inputs: Mapping[str, Collection[str]] = field(default_factory=dict)  # The keys are sources.
    programs: Mapping[str, object] = field(default_factory=dict)
    pins: Pins | None = None
    postponed: Collection[str] = ()  # The store need not have these files of the pins yet.
    moves: Sequence[tuple[str, str | None, str | None]] = ()  # An upgrade moved these pins.
    warnings: Sequence[str] = ()

    def meets(self, need: Need) -> bool:
        if isinstance(need, Input):
            return need.name in self.inputs.get(need.package, ())
        names = self.programs if isinstance(need, Program) else self.places
        return any(name in names for name in (need.name, *need.alternatives))


@dataclass(frozen=True)
class Deferred:
    """The offer of a system that only Nix can see. The plan says where to look, and Nix decides."""

    places: Mapping[str, Mapping[str, object]]
    toolkit: Sequence[Sequence[str]] | None = None
    programs: Mapping[str, object] = field(default_factory=dict)


Offer = Solved | Deferred
