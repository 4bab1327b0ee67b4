"""The rows of data/libraries.toml and data/programs.toml: who provides what, in each system."""

from typing import Literal

from gen2nix.model.base import Table
from gen2nix.model.conda import name_in


class Provider(Table):
    """The package that supplies a need, in each system."""

    conda: str
    nixpkgs: list[str]  # The first of these attributes that exists is taken.
    name: str = ""  # Only a row that does not go by its conda package has one.
    conda_with: list[str] = []  # A program needs these beside it, and a library's headers do.
    nixpkgs_with: list[str] = []  # A build also gets the first of these that exists.
    # Sources and build logs ask for it by these names.
    programs: list[str] = []
    cmake: list[str] = []
    crates: list[str] = []
    aliases: list[str] = []

    @property
    def key(self) -> str:
        return self.name or name_in(self.conda)


class LibraryProvider(Provider):
    sonames: list[str] = []
    links: list[str] = []  # The linker's -l takes these, and the stems of the sonames.
    headers: list[str] = []  # These are globs.
    modules: list[str] = []  # pkg-config knows these.
    typelibs: list[str] = []  # PyGObject imports these, each with its version.
    runs_with: list[str] = []  # These conda packages have its data and its plug-ins.
    opens_drivers: bool = False  # It hands the work to a driver of the host.
    renderer: str = ""  # This row has a driver that needs no hardware.
    on_request: bool = False
    is_incidental: bool = False  # Much native code looks for it and works without it.
    is_assumed: bool = False  # Wheels expect it of a host, so any mention brings it in.

    @property
    def link_names(self) -> list[str]:
        stems = (soname.removeprefix("lib").partition(".so")[0] for soname in self.sonames)
        return [*stems, *self.links]


class ProgramProvider(Provider):
    when: Literal["build", "run", "both"]
    vague: list[str] = []  # These programs have names that are also ordinary words.
    is_incidental: bool = False  # Much code runs it and works without it.
    is_compiler: bool = False  # It is a part of GCC, so it must share the compilers' prefix.
