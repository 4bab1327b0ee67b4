"""A program that gets another loader and search path still runs, and keeps its contents."""

import tempfile
from functools import cache
from pathlib import Path

from elftools.elf.elffile import ELFFile
from hypothesis import given, settings
from hypothesis import strategies as st
from support.project import run
from support.wheels import compile_c, library

from gen2nix.builders.bootstrap import elf, programs

LOADER = "/lib64/ld-linux-x86-64.so.2"
PROGRAM = """
#include <stdio.h>
int f(void);
static char zeroes[1 << 20];
int main(void) { printf("%d", f() + zeroes[12345]); }
"""
# Each choice of flags lays the file out in another way.
CHOICES = [
    ("-pie", "-no-pie"),
    ("-Wl,-z,separate-code", "-Wl,-z,noseparate-code", "-fuse-ld=gold"),
    ("-Wl,--build-id", "-Wl,--build-id=none"),
    ("-Wl,--spare-dynamic-tags=1", "-Wl,--spare-dynamic-tags=5", "-Wl,-rpath,/old"),
    ("-s", "-g"),
]
REWRITTEN = (".interp", ".note", ".dynamic")


@cache
def built(flags):
    return compile_c(PROGRAM, name="tool", links={"libx.so": library("libx.so")}, flags=flags)


def contents(path):
    """Returns each section's offset and bytes."""
    sections = {}
    with path.open("rb") as stream:
        for section in ELFFile(stream).iter_sections():
            if section["sh_type"] != "SHT_NOBITS":
                sections[section.name] = (section["sh_offset"], section.data())
    return sections


@settings(max_examples=40)
@given(
    st.tuples(*map(st.sampled_from, CHOICES)),
    st.lists(
        st.tuples(st.integers(0, 150), st.sampled_from([0, 300, 2000, 9000])),
        min_size=1,
        max_size=2,
    ),
    st.sampled_from([b"", b"a payload" * 9]),
    st.booleans(),
)
def test_an_edited_program_runs_and_keeps_its_contents(flags, lengths, payload, may_copy_itself):
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "tool")
        before = built(flags) + payload
        path.write_bytes(before)
        path.chmod(0o755)
        Path(directory, "libx.so").write_bytes(library("libx.so", value=42))
        sections = contents(path)
        for loader_length, path_length in lengths:
            loader = "/" * loader_length + LOADER
            search_path = ["/none"] * (path_length // 6) + [directory]
            entries = {elf.DT_RPATH: ":".join(search_path)}
            programs.edit(path, loader, entries, may_copy_itself=may_copy_itself)
            assert run([path]).stdout == "42"
            info = elf.read_path(path)
            assert (info.interpreter, list(info.search_path)) == (loader, search_path)
            shown = run(["readelf", "-dW", path]).stdout
            assert may_copy_itself or f"rpath: [{':'.join(search_path)}]" in shown

        after = path.read_bytes()
        assert after.endswith(payload)
        assert after[len(before) - len(payload) : len(before)] == payload
        moved = contents(path)
        for name, (offset, data) in sections.items():
            if name.startswith(".note"):
                assert moved[name][1] == data
            elif not name.startswith(REWRITTEN):
                assert after[offset : offset + len(data)] == data
