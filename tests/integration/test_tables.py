"""scripts/check_tables.py, which checks the tables of libraries and programs against conda-forge."""

import importlib.util
from pathlib import Path

import pytest

from gen2nix.data import catalog
from gen2nix.model.needs import LibraryPackage, ProgramPackage

_spec = importlib.util.spec_from_file_location(
    "check_tables", Path(__file__).parents[2] / "scripts/check_tables.py"
)
check_tables = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(check_tables)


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
    ("row", "faults"),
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
def test_the_check_reports_a_wrong_row(row, faults, capsys):
    kind = ProgramPackage if "when" in row else LibraryPackage
    assert check_tables.check([kind.model_validate(row | {"nixpkgs": []})]) == 1
    printed = capsys.readouterr().out
    assert [fault for fault in faults if f"{row['conda']}: {fault}" not in printed] == []


def test_the_check_tells_a_package_that_the_channel_lacks_from_a_fault(capsys):
    row = LibraryPackage(conda="yaml", nixpkgs=[]).model_copy(update={"conda_with": ["yaml>99"]})
    assert check_tables.check([row]) == 0
    assert "has no yaml>99\nChecked 0 of 1 rows" in capsys.readouterr().out


def test_conda_forge_has_every_soname_that_wheels_expect():
    packages = check_tables.Packages()
    rows = [row for row in catalog.library_rows() if row.is_assumed]
    assert len(rows) > 80
    faults = []
    for row in rows:
        for fault in check_tables.soname_faults(packages, row):
            faults.append((row.key, fault))
    assert faults == []


def test_common_rows_have_all_that_a_build_needs(capsys):
    keys = {"cairo", "libcurl", "libpq", "openldap", "xmlsec", "swig", "pigz"}
    rows = [*catalog.library_rows(), *catalog.program_rows()]
    check_tables.check([row for row in rows if row.key in keys])
    assert capsys.readouterr().out == "Checked 7 of 7 rows, and found faults in 0.\n"
