"""What a source's files ask of the system."""

import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.project import Project, run

from gen2nix.data import catalog
from gen2nix.inspect import hints


def keys(found_hints):
    rows = [catalog.of(hint) for hint in found_hints]
    return sorted({row.key for row in rows if row})


@pytest.mark.parametrize(
    ("file", "text", "expected"),
    [
        (
            "meson.build",
            "c = dependency(\n  'cairo', required: false)\n# dependency('zlib')",
            ["cairo"],
        ),
        ("meson.build", "project('a', 'c', 'fortran')", ["gfortran"]),
        ("CMakeLists.txt", "find_package(CURL 7 REQUIRED)\nfind_package(ZLIB)", ["libcurl"]),
        ("CMakeLists.txt", "pkg_check_modules(Y REQUIRED IMPORTED_TARGET yaml-0.1>=0.2)", ["yaml"]),
        ("setup.py", "Extension('a', ['a.i'], libraries = [\n'pq', 'unheard'])", ["libpq", "swig"]),
        ("setup.py", "libs.append('gmp'); os.popen('curl-config --libs')", ["gmp", "libcurl"]),
        ("setup.py", "run('pkg-config --cflags cairo'); run(['git', 'describe'])", ["cairo"]),
        ("setup.py", "setup(description='Like cairo or swig', keywords=['cairo'])", []),
        ("a/_build.py", 'ffi.set_source("a", "#include <sodium.h>")', ["libsodium"]),
        ("setup.cfg", "[build_ext]\nlibraries = gmp yaml", ["gmp", "yaml"]),
        ("a.pyx", 'cdef extern from "yaml.h":', ["yaml"]),
        ("a.c", "\ufeff#include <yaml.h>\r\n#include <stdio.h>\r\n", ["yaml"]),
        ("examples/a.c", "#include <yaml.h>", []),
        ("yaml.h", "#include <yaml.h>", []),
    ],
)
def test_a_source_asks_in_many_ways(tmp_path, file, text, expected):
    Project(tmp_path).write({file: text})
    assert keys(hints.find(tmp_path, [file])) == expected


CONDITIONS = ["ifdef HAVE", "ifndef HAVE", "ifdef __linux__", "ifndef __linux__", "if 0", "if 1"]
CONDITIONS += ["if defined(_WIN32)", "if !defined(_WIN32)"]
BLOCKS = st.recursive(
    st.sampled_from("abcd").map(lambda name: f"#include <{name}.h>\n"),
    lambda inner: st.builds(
        "#{}\n{}#elif {}\n{}#else\n{}#endif\n".format,
        st.sampled_from(CONDITIONS),
        inner,
        st.sampled_from(["0", "1", "defined(__linux__)", "HAVE"]),
        inner,
        inner,
    ),
)


@given(st.lists(BLOCKS, max_size=3).map("".join))
def test_the_includes_are_those_that_the_preprocessor_reaches(code):
    command = ["gcc", "-xc", "-nostdinc", f"-I{sys.prefix}", "-M", "-MG", "-MT", "", "-"]
    listed = run(command, input=code).stdout
    assert set(hints.find_includes(code)) == {
        word for word in listed.split() if word.endswith(".h")
    }


def test_external_may_name_a_tool_that_has_no_program():
    (hint,) = hints.external_hints({"external": {"build-requires": ["dep:generic/libclang"]}})
    assert (hint.kind, hint.name) == ("name", "libclang")
