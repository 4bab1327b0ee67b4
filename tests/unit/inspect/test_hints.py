"""What is read from sources, modules and logs, without a build."""

import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.project import Project, run

from gen2nix.data import catalog
from gen2nix.inspect import hints, logs
from gen2nix.inspect.usage import Usage
from gen2nix.tools.cargo import _address


def keys(found):
    return sorted({row.key for hint in found if (row := catalog.of(hint))})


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


@pytest.mark.parametrize(
    ("line", "kind", "name"),
    [
        ("a.c:1:10: fatal error: foo/bar.h: No such file or directory", "header", "foo/bar.h"),
        ("Package 'xproto', required by 'x11', not found", "module", "xproto"),
        ("No package 'gtk+-3.0' found", "module", "gtk+-3.0"),
        ('meson.build:3:0: ERROR: Dependency "foo" not found, tried pkgconfig', "module", "foo"),
        ("  Could NOT find Foo (missing: FOO_LIBRARY)", "cmake", "Foo"),
        ("ld: cannot find -lfoo: No such file or directory", "link", "foo"),
        ("/bin/sh: line 1: foo-config: command not found", "program", "foo-config"),
        ("/bin/sh: 1: /usr/bin/foo: not found", "program", "foo"),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'swig'", "program", "swig"),
        ("error: can't find Rust compiler", "program", "cargo"),
        ("Cargo metadata failed. Do you have cargo in your PATH?", "program", "cargo"),
        ("a.c:1: \x1b[01;31m\x1b[Kfatal error: \x1b[m\x1b[Kfoo.h: No such file", "header", "foo.h"),
        ("sh: 1: foo: not found\r", "program", "foo"),
    ],
)
def test_a_log_says_what_is_absent(line, kind, name):
    assert [(it.kind, it.name) for it in logs.absent(f"before\n{line}\nafter")] == [(kind, name)]


def test_a_log_complains_in_its_own_words():
    log = "copying cairo.py\nusing zlib\nPlease install the libpq-dev package,\nand libyaml.\nGo on"
    assert keys(logs.mentioned(log)) == ["libpq", "yaml"]
    assert logs.absent("FileNotFoundError: [Errno 2] No such file or directory: 'README.md'") == []
    assert logs.absent("Cargo metadata failed. Does your crate compile with `cargo build`?") == []


def test_a_header_that_another_lacks_leads_to_its_library():
    log = (
        "In file included from /a/include/glib-2.0/glib/galloca.h:34,\n     from own.c:3:\n"
        "/a/include/glib-2.0/glib/gtypes.h:34:10: fatal error: generated.h: No such file\n"
    )
    assert keys(logs.mentioned(log))[0] == "libglib"


RUNS = b"import subprocess\nsubprocess.run(['ffmpeg', '-i', name])\n"
FILLER = b"x = 1\n" * 100


@pytest.mark.parametrize(
    ("name", "summary", "modules", "expected"),
    [
        ("clips", "A wrapper for FFmpeg", {"a/b.py": RUNS, "a/c.py": FILLER}, {"ffmpeg": False}),
        ("clips", "", {"a/__init__.py": b"from .b import *", "a/b.py": RUNS}, {"ffmpeg": False}),
        ("web", "", {"a/__init__.py": b"", "a/b.py": RUNS}, {"ffmpeg": True}),
        ("web", "", {"a/__init__.py": RUNS, "a/b.py": FILLER}, {"ffmpeg": True}),
        ("web", "", {"a.py": RUNS.replace(b"ffmpeg", b"git")}, {}),
        ("gitpython", "", {"a.py": RUNS.replace(b"ffmpeg", b"git")}, {"git": False}),
        ("dot-env", "A dot file", {"a.py": b"import subprocess\nstyle = 'dot'"}, {}),
        ("gpus", "", {"a.py": b"CDLL(name)\n\nfields = ['uuid']"}, {}),
        ("ids", "", {"a.py": b"for name in ['uuid']: CDLL(name)"}, {"uuid": False}),
        ("ghostscript", "", {"a.py": b"find_library('gs')"}, {"gs": False}),
        ("gitpython", "", {"a.py": b"os.popen('which ' + 'git')"}, {"git": False, "which": False}),
        ("web", "", {"a.py": b"os.popen('which ' + 'git')"}, {}),
        ("a", "", {"a.py": b"from gi.repository import (\n Gst, Mine)"}, {"Gst": False}),
        ("a", "", {"a.py": b"gi.require_version('Gtk', '4.0')"}, {"Gtk-4.0": False}),
        ("ffmpeg-words", "", {"a.py": b"name = 'ffmpeg'"}, {}),
    ],
)
def test_whether_a_need_at_run_time_is_optional(name, summary, modules, expected):
    usage = Usage(name, f"Summary: {summary}".encode())
    for path, code in modules.items():
        usage.add(path, code)
    assert {it.name: it.is_optional for it in usage.hints()} == expected


@pytest.mark.parametrize(
    ("template", "name", "expected"),
    [
        ("https://m.example", "Serde", "https://m.example/Serde/1.0/download"),
        ("/{prefix}/{lowerprefix}/{crate}-{version}", "Serde", "/Se/rd/se/rd/Serde-1.0"),
        ("/{prefix}/{sha256-checksum}", "syn", "/3/s/abc"),
    ],
)
def test_a_crates_address(template, name, expected):
    assert _address(template, name, "1.0", "abc") == expected
