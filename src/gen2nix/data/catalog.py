"""Looks up the tables of libraries and programs, by any name that a source or a log may use."""

import re
from collections.abc import Iterator
from functools import cache

from gen2nix.builders.bootstrap import names
from gen2nix.data import read, toolkit_sonames
from gen2nix.model.facts import Hint, HintKind
from gen2nix.model.needs import LibraryPackage, ProgramPackage, SystemPackage
from gen2nix.model.packages import matches_any
from gen2nix.model.settings import Environment


@cache
def library_rows() -> list[LibraryPackage]:
    table = read("libraries.toml")
    assumed = (row | {"is-assumed": True} for row in table["libraries"])
    return [LibraryPackage.model_validate(row) for row in (*assumed, *table["bound"])]


@cache
def program_rows() -> list[ProgramPackage]:
    return [ProgramPackage.model_validate(row) for row in read("programs.toml")["programs"]]


def libraries(settings: Environment) -> dict[str, LibraryPackage]:
    """Returns the known libraries by soname, with the user's `system-packages` on top."""
    by_soname = {}
    for row in reversed(library_rows()):  # Of two rows with one soname, the first counts.
        for soname in row.setting_names:
            by_soname[soname] = row
    for soname, package in settings.system_packages.items():
        table = {"sonames": [soname], "conda": package, "nixpkgs": [package], "is-assumed": True}
        by_soname[soname] = LibraryPackage.model_validate(table)
    return by_soname


def _lookup_keys(row: SystemPackage) -> Iterator[tuple[HintKind, str]]:
    words = [row.key, *row.aliases, *row.programs]
    for name in row.programs:
        yield "program", name
    for name in row.crates:
        yield "crate", name
    for name in row.cmake:
        yield "cmake", name.lower()
    if isinstance(row, LibraryPackage):
        for name in row.link_names:
            yield "link", name
        for name in row.modules:
            yield "module", name
        for name in row.typelibs:
            yield "typelib", name
            yield "typelib", name.split("-")[0]
        words += [*row.link_names, *row.modules]
    if isinstance(row, ProgramPackage):
        for name in row.vague:
            yield "program", name
    for word in words:
        yield "name", _normalize(word)


def _normalize(name: str) -> str:
    """Returns what libfoo-dev, libfoo, foo-devel and Foo share."""
    return re.sub(r"^lib|-(dev|devel)$", "", name.lower())


@cache
def _index() -> dict[tuple[HintKind, str], SystemPackage]:
    index: dict[tuple[HintKind, str], SystemPackage] = {}
    for row in (*library_rows(), *program_rows()):
        for key in _lookup_keys(row):
            index.setdefault(key, row)
    return index


@cache
def _find_header(name: str) -> SystemPackage | None:
    for row in library_rows():
        if matches_any(name, row.headers):
            return row
    return None


def find(kind: HintKind, name: str) -> SystemPackage | None:
    if kind == "header":
        return _find_header(name)
    if kind == "name":
        return _index().get((kind, _normalize(name)))
    row = _index().get((kind, name.lower() if kind == "cmake" else name))
    # meson asks pkg-config and CMake for one name, and a module often has its library's.
    if row is None and kind in ("module", "cmake"):
        return find("name", name)
    return row


def of(hint: Hint) -> SystemPackage | None:
    return find(hint.kind, hint.name)


def of_soname(soname: str) -> LibraryPackage | None:
    """Takes libfoo-7.Q16.so.10 for the row that links foo, if no row has that very soname."""
    for row in library_rows():
        if soname in row.sonames:
            return row
    stem = soname.removeprefix("lib").partition(".so")[0]
    unversioned = re.sub(r"[-_]?[\d.]+$|-\d.*", "", stem)
    for name in (stem, unversioned):
        row_that_links = find("link", name)
        if isinstance(row_that_links, LibraryPackage):
            return row_that_links
    return None


def is_unknown(soname: str) -> bool:
    """Tells whether no table has the library. A part of CUDA's toolkit is known in any version."""
    stem = soname.partition(".so")[0]
    is_of_toolkit = any(name.startswith(f"{stem}.so") for name in toolkit_sonames(None))
    is_listed = any(soname in row.sonames for row in library_rows())
    return not (is_of_toolkit or is_listed or names.is_of_the_host(soname))


def has_module(name: str) -> bool:
    return ("module", name) in _index()


def known_program(name: str) -> ProgramPackage | None:
    for row in program_rows():
        if name in (row.key, *row.programs, *row.vague, *row.aliases):
            return row
    return None


def program(name: str) -> ProgramPackage:
    """Returns the table's row, or else the provider's package of that name."""
    return known_program(name) or ProgramPackage(conda=name, nixpkgs=[name], when="both")


def of_setting(name: str) -> list[SystemPackage]:
    """Returns the rows that `build-inputs` means by a name, or else the package so named."""
    rows = [row for row in (find("name", name), known_program(name)) if row]
    return rows or [LibraryPackage(conda=name, nixpkgs=[name])]
