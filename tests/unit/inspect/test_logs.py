"""What the log of a failed build asks of the system."""

import pytest

from gen2nix.data import catalog
from gen2nix.inspect import logs


def keys(found_hints):
    rows = [catalog.of(hint) for hint in found_hints]
    return sorted({row.key for row in rows if row})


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
    (hint,) = logs.absent(f"before\n{line}\nafter")
    assert (hint.kind, hint.name) == (kind, name)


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
