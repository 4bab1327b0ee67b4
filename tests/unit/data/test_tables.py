"""The tables of libraries and programs agree with themselves."""

from collections import Counter

import pytest

from gen2nix.data import catalog
from gen2nix.model.needs import LibraryPackage
from gen2nix.model.settings import Environment

LIBRARIES = catalog.library_rows()
PROGRAMS = catalog.program_rows()
# Two rows have each of these names for the linker, and the row of this key is meant to win.
SHARED_LINKS = {"crypt": "libxcrypt", "mpi": "openmpi", "xml2": "libxml2"}
SHARED_LINKS |= dict.fromkeys(catalog.find("link", "avcodec").links, "libavcodec")


def claims(row):
    """Yields each kind and name by which a source may ask for the row."""
    names_by_kind = {"program": row.programs, "crate": row.crates, "cmake": row.cmake}
    if isinstance(row, LibraryPackage):
        # An x in place of each * makes a name that fits the glob.
        headers = [glob.replace("*", "x") for glob in row.headers if "[" not in glob]
        names_by_kind |= {"link": row.link_names, "module": row.modules, "header": headers}
    else:
        names_by_kind["program"] = [*row.programs, *row.vague]
    for kind, names in names_by_kind.items():
        for name in names:
            yield kind, name


@pytest.mark.parametrize("rows", [LIBRARIES, PROGRAMS], ids=["libraries", "programs"])
def test_each_row_has_a_key_of_its_own_and_an_attribute(rows):
    counts = Counter(row.key for row in rows)
    assert [key for key, count in counts.items() if count > 1] == []
    assert [row.key for row in rows if not row.nixpkgs] == []


def test_every_name_leads_to_the_row_that_has_it():
    lost_to = {}
    for row in (*LIBRARIES, *PROGRAMS):
        for kind, name in claims(row):
            winner = catalog.find(kind, name)
            if winner is not row:
                lost_to[kind, name] = winner.key
    assert lost_to == {("link", name): key for name, key in SHARED_LINKS.items()}


def test_every_soname_leads_to_the_row_that_has_it():
    for row in LIBRARIES:
        for soname in row.sonames:
            assert catalog.of_soname(soname) is row, soname


def test_a_bare_name_opens_the_soname_that_most_hosts_have():
    sonames = list(catalog.libraries(Environment()))
    assert sonames.index("libxml2.so.2") < sonames.index("libxml2.so.16")
    assert sonames.index("libcrypt.so.1") < sonames.index("libcrypt.so.2")


def test_the_settings_can_name_each_row():
    for row in (*LIBRARIES, *PROGRAMS):
        for name in (row.key, *row.aliases):
            assert row in catalog.of_setting(name), name
