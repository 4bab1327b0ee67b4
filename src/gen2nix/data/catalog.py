"""Looks up the tables of libraries and programs, by any name that a source or a log may use."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache

from gen2nix.data import read
from gen2nix.model.facts import Hint, HintKind
from gen2nix.model.needs import LibraryPackage, ProgramPackage, SystemPackage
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
    found = {soname: row for row in reversed(library_rows()) for soname in row.sonames}
    for soname, package in settings.system_packages.items():
        row = {"sonames": [soname], "conda": package, "nixpkgs": [package], "is-assumed": True}
        found[soname] = LibraryPackage.model_validate(row)
    return found


def _names(row: SystemPackage) -> Iterator[tuple[HintKind, str]]:
    words = [row.key, *row.aliases, *row.programs]
    yield from (("program", name) for name in row.programs)
    yield from (("crate", name) for name in row.crates)
    yield from (("cmake", name.lower()) for name in row.cmake)
    if isinstance(row, LibraryPackage):
        yield from (("link", name) for name in row.link_names)
        yield from (("module", name) for name in row.modules)
        yield from (("typelib", it) for name in row.typelibs for it in (name, name.split("-")[0]))
        words += [*row.link_names, *row.modules]
    if isinstance(row, ProgramPackage):
        yield from (("program", name) for name in row.vague)
    yield from (("name", _word(name)) for name in words)


def _word(name: str) -> str:
    """Returns what libfoo-dev, libfoo, foo-devel and Foo share."""
    return re.sub(r"^lib|-(dev|devel)$", "", name.lower())


@cache
def _index() -> dict[tuple[HintKind, str], SystemPackage]:
    rows: list[SystemPackage] = [*library_rows(), *program_rows()]
    return {name: row for row in reversed(rows) for name in _names(row)}


@cache
def _of_header(name: str) -> SystemPackage | None:
    return next(
        (it for it in library_rows() if any(fnmatchcase(name, g) for g in it.headers)), None
    )


def find(kind: HintKind, name: str) -> SystemPackage | None:
    if kind == "header":
        return _of_header(name)
    if kind == "name":
        return _index().get((kind, _word(name)))
    # meson asks pkg-config and CMake for one name, and a module often has its library's.
    exact = _index().get((kind, name.lower() if kind == "cmake" else name))
    return exact or (find("name", name) if kind in ("module", "cmake") else None)


def of(hint: Hint) -> SystemPackage | None:
    return find(hint.kind, hint.name)


def of_soname(soname: str) -> LibraryPackage | None:
    """Takes libfoo-7.Q16.so.10 for the row that links foo, if no row has that very soname."""
    stem, rows = soname.removeprefix("lib").partition(".so")[0], library_rows()
    exact = [row for row in rows if soname in row.sonames]
    names = (stem, re.sub(r"[-_]?[\d.]+$|-\d.*", "", stem))
    return next(iter(exact + [row for it in names for row in rows if it in row.link_names]), None)


def has_module(name: str) -> bool:
    return ("module", name) in _index()


def known_program(name: str) -> ProgramPackage | None:
    rows = program_rows()
    return next((it for it in rows if name in (it.key, *it.programs, *it.vague, *it.aliases)), None)


def program(name: str) -> ProgramPackage:
    """Returns the table's row, or else the system's package of that name."""
    return known_program(name) or ProgramPackage(conda=name, nixpkgs=[name], when="both")


def of_setting(name: str) -> list[SystemPackage]:
    """Returns the rows that `build-inputs` means by a name, or else the system's package of it."""
    rows = [row for row in (find("name", name), known_program(name)) if row]
    return rows or [LibraryPackage(conda=name, nixpkgs=[name])]
