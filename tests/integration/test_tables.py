"""The tables of libraries and programs: in themselves, and against conda-forge."""

import importlib.util
from collections import Counter
from pathlib import Path

import pytest

from gen2nix.data import catalog
from gen2nix.model.needs import LibraryPackage, ProgramPackage
from gen2nix.model.settings import Environment

_spec = importlib.util.spec_from_file_location(
    "check_tables", Path(__file__).parents[2] / "scripts/check_tables.py"
)
check_tables = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(check_tables)

LIBRARIES, PROGRAMS = catalog.library_rows(), catalog.program_rows()
# Two rows have each of these names for the linker, and this one is meant to win.
SHARED_LINKS = {"crypt": "libxcrypt", "mpi": "openmpi", "xml2": "libxml2"}
SHARED_LINKS |= dict.fromkeys(catalog.find("link", "avcodec").links, "libavcodec")


def claims(row):
    """Yields each name by which a source may ask for the row."""
    kinds = {"program": row.programs, "crate": row.crates, "cmake": row.cmake}
    if isinstance(row, LibraryPackage):
        # This makes a name that fits the glob.
        headers = [it.replace("*", "x") for it in row.headers if "[" not in it]
        kinds |= {"link": row.link_names, "module": row.modules, "header": headers}
    else:
        kinds["program"] = [*row.programs, *row.vague]
    yield from ((kind, name) for kind, names in kinds.items() for name in names)


@pytest.mark.parametrize("rows", [LIBRARIES, PROGRAMS], ids=["libraries", "programs"])
def test_each_row_has_a_key_of_its_own_and_an_attribute(rows):
    assert [key for key, count in Counter(it.key for it in rows).items() if count > 1] == []
    assert [it.key for it in rows if not it.nixpkgs] == []


def test_every_name_leads_to_the_row_that_has_it():
    rows = [*LIBRARIES, *PROGRAMS]
    lost = {
        it: catalog.find(*it).key
        for row in rows
        for it in claims(row)
        if catalog.find(*it) is not row
    }
    assert lost == {("link", name): key for name, key in SHARED_LINKS.items()}


def test_every_soname_leads_to_the_row_that_has_it():
    assert [it for row in LIBRARIES for it in row.sonames if catalog.of_soname(it) is not row] == []


def test_a_bare_name_opens_the_soname_that_most_hosts_have():
    sonames = list(catalog.libraries(Environment()))
    assert sonames.index("libxml2.so.2") < sonames.index("libxml2.so.16")
    assert sonames.index("libcrypt.so.1") < sonames.index("libcrypt.so.2")


def test_the_settings_can_name_each_row():
    rows = [*LIBRARIES, *PROGRAMS]
    named = [(row, name) for row in rows for name in (row.key, *row.aliases)]
    assert [name for row, name in named if row not in catalog.of_setting(name)] == []


def test_a_module_is_read_without_versions_and_comments():
    text = "base=glib\nRequires: ${base}-2.0 >= 2.5, \\\n  zlib # not this\nLibs: -L/lib -la\n"
    expected = {"Requires": ["glib-2.0", "zlib"], "Requires.private": [], "Libs": ["-L/lib", "-la"]}
    assert check_tables.fields(text) == expected


def test_only_what_a_header_always_includes_counts():
    text = """
#ifndef GUARD
#define GUARD
#include <always.h>
/* #include <comment.h> */
#ifdef _WIN32
#  include <windows.h>
#else
#  include <other.h>
#endif
#  include "beside.h"
#endif
"""
    assert check_tables.inclusions(text) == ["always.h", "beside.h"]


@pytest.mark.parametrize(
    ("row", "said"),
    [
        (
            {"conda": "yaml", "sonames": ["libyaml-0.so.9"], "links": ["no"], "headers": ["no.h"]},
            ["no soname libyaml-0.so.9", "no library for the link no", "no header no.h"],
        ),
        ({"conda": "libpng", "modules": ["libpng"]}, ["no module zlib, which libpng requires"]),
        (
            {"conda": "xorg-libx11", "headers": ["X11/Xlib.h"]},
            ["no header X11/X.h, which X11/Xlib.h includes"],
        ),
        (
            {"conda": "libglib", "modules": ["glib-2.0"]},
            ["no libglib-2.0.so, which glib-2.0 links"],
        ),
        ({"conda": "m4", "programs": ["m5"], "when": "build"}, ["no program m5"]),
    ],
    ids=["own files", "required module", "included header", "linked library", "program"],
)
def test_the_check_reports_a_wrong_row(row, said, capsys):
    kind = ProgramPackage if "when" in row else LibraryPackage
    assert check_tables.check([kind.model_validate(row | {"nixpkgs": []})]) == 1
    printed = capsys.readouterr().out
    assert [line for line in said if f"{row['conda']}: {line}" not in printed] == []


def test_the_check_tells_a_package_that_the_channel_lacks_from_a_fault(capsys):
    row = LibraryPackage(conda="yaml", nixpkgs=[]).model_copy(update={"conda_with": ["yaml>99"]})
    assert check_tables.check([row]) == 0
    assert "has no yaml>99\nChecked 0 of 1 rows" in capsys.readouterr().out


def test_conda_forge_has_every_soname_that_wheels_expect():
    packages, rows = check_tables.Packages(), [it for it in LIBRARIES if it.is_assumed]
    assert len(rows) > 80
    assert [
        (it.key, fault) for it in rows for fault in check_tables.soname_faults(packages, it)
    ] == []


def test_common_rows_have_all_that_a_build_needs(capsys):
    keys = {"cairo", "libcurl", "libpq", "openldap", "xmlsec", "swig", "pigz"}
    check_tables.check([it for it in (*LIBRARIES, *PROGRAMS) if it.key in keys])
    assert capsys.readouterr().out == "Checked 7 of 7 rows, and found faults in 0.\n"
