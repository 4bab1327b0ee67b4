"""What packages need of the system, which package supplies that, and what a provider offers."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from gen2nix.model.base import Table
from gen2nix.model.pins import Pins, name_in


class SystemPackage(Table):
    """A row of the tables, which names the package that meets a need at each provider."""

    conda: str
    nixpkgs: list[str]  # The first of these attributes that exists is taken.
    name: str = ""  # Only a row that does not go by its conda package has one.
    conda_with: list[str] = []  # A program, or a library's headers, need these packages too.
    nixpkgs_with: list[str] = []  # A build also gets the first of these that exists.
    # Sources and build logs ask for the package by these names.
    programs: list[str] = []
    cmake: list[str] = []
    crates: list[str] = []
    aliases: list[str] = []

    @property
    def key(self) -> str:
        return self.name or name_in(self.conda)


class LibraryPackage(SystemPackage):
    sonames: list[str] = []
    links: list[str] = []  # The linker's -l takes these, and the stems of the sonames.
    headers: list[str] = []  # Each is a glob.
    modules: list[str] = []  # pkg-config knows these.
    typelibs: list[str] = []  # PyGObject imports these, each with its version.
    runs_with: list[str] = []  # The library's data and plug-ins are in these conda packages.
    opens_drivers: bool = False  # The library hands the work to a driver of the host.
    renderer: str = ""  # The row of this name has a driver that needs no hardware.
    on_request: bool = False  # The library is part of a large stack that few packages use.
    is_incidental: bool = False  # Much native code looks for it and works without it.
    is_assumed: bool = False  # Wheels expect it of a host, so any mention brings it in.

    @property
    def link_names(self) -> list[str]:
        stems = (soname.removeprefix("lib").partition(".so")[0] for soname in self.sonames)
        return [*stems, *self.links]

    @property
    def setting_names(self) -> list[str]:
        """Returns its names for `system-libraries`. A soname that changes often has no version."""
        if self.sonames or self.is_assumed:
            return self.sonames
        return [f"lib{name}.so" for name in self.links[:1]]


class ProgramPackage(SystemPackage):
    when: Literal["build", "run", "both"]
    vague: list[str] = []  # The names of these programs are also ordinary words.
    embeds: list[str] = []  # A source that links one of these runs the program in its process.
    is_incidental: bool = False  # Much code runs it and works without it.
    is_server: bool = False  # Most packages that are about it only talk to one.
    is_compiler: bool = False  # A part of GCC must share the compilers' prefix.


@dataclass(frozen=True)
class SystemDependency:
    """A need. Whatever its kind, every provider can meet one that has a `system_package`."""

    package: str  # The package of this id has the need, or the environment if the id is empty.
    name: str
    when: Literal["build", "run"]  # The supplier goes to the derivation, or to the environment.
    evidence: str  # `why` shows the evidence.
    system_package: SystemPackage | None = None
    alternatives: tuple[str, ...] = ()  # Any of these names serves too, if the provider has it.
    is_optional: bool = False
    is_met: bool = False  # A wheel or the driver has it, so no provider is asked.
    exclude_newer: str = ""  # A version from after this day is to be avoided.
    remedy: str = ""  # If the need is not met, the error gives this advice instead of the usual.


class Library(SystemDependency):
    """A need for a library, whose name is a soname."""


class Input(SystemDependency):
    """A source's need for a library with its headers. Its name is the system package's key."""


class Opened(SystemDependency):
    """A need for a system package's libraries, whatever their sonames are."""


@dataclass(frozen=True)
class Program(SystemDependency):
    oldest: str = ""
    version: str = ""  # Only this version will do, and the name ends with it, as in "rust-1.85".


class ShellProgram(Program):
    """A need for a program that only the dev shell gets."""


class HostDrivers(SystemDependency):
    """A need for the host's PAM or its drivers of a library, which no provider supplies."""


class Bash(SystemDependency):
    """A need for /bin/bash, which the provider's shell meets on a host that has none."""


class Compilers(SystemDependency):
    """A need for the provider's compilers, which are otherwise fetched only at their first use."""


class Glibc(SystemDependency):
    """A need for glibc, whose name is the oldest version that will do."""


class Cuda(SystemDependency):
    """A need for the CUDA toolkit, whose name is the release."""


@dataclass(frozen=True)
class CudaComponent(SystemDependency):
    version: str = ""


def needed_cuda(needs: Iterable[SystemDependency]) -> str | None:
    for need in needs:
        if isinstance(need, Cuda):
            return need.name
    return None


def build_needs(needs: Iterable[SystemDependency], package_id: str) -> list[SystemDependency]:
    """Returns the needs whose suppliers go to the package's derivation."""
    return [need for need in needs if need.package == package_id and need.when == "build"]


@dataclass(frozen=True)
class Solved:
    """The offer of a provider whose contents are known."""

    places: Mapping[str, str] = field(default_factory=dict)  # Each name has its layer.
    cuda: str | None = None
    versions: Mapping[str, str] = field(default_factory=dict)  # The keys are CUDA components.
    component_sonames: Mapping[str, frozenset[str]] = field(default_factory=dict)
    architectures: Sequence[str] = ()  # The toolkit's nvcc compiles for these.
    absences: Mapping[str, str] = field(default_factory=dict)  # Each lacking name has its cause.
    inputs: Mapping[str, Collection[str]] = field(default_factory=dict)  # The keys are sources.
    programs: Mapping[str, object] = field(default_factory=dict)
    pins: Pins | None = None
    postponed: Collection[str] = ()  # The store need not have these files of the pins yet.
    moves: Sequence[tuple[str, str | None, str | None]] = ()  # An upgrade moved these pins.
    warnings: Sequence[str] = ()

    def meets(self, need: SystemDependency) -> bool:
        if isinstance(need, Input):
            return need.name in self.inputs.get(need.package, ())
        names = self.programs if isinstance(need, Program) else self.places
        return any(name in names for name in (need.name, *need.alternatives))


@dataclass(frozen=True)
class Deferred:
    """The offer of a provider that only Nix can see, so the plan says where Nix is to look."""

    places: Mapping[str, Mapping[str, object]]
    toolkit: Sequence[Sequence[str]] | None = None
    programs: Mapping[str, object] = field(default_factory=dict)
    architectures: Sequence[str] = ()  # nvcc compiles for these, if any are known.


Offer = Solved | Deferred
