"""A program that gets another loader and search path still runs, and keeps its contents."""

import shutil
import tempfile
from functools import cache
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile
from hypothesis import given, settings
from hypothesis import strategies as st
from support.project import run
from support.wheels import compile_c, library, wheel

from gen2nix.builders.bootstrap import elf, link, programs
from gen2nix.builders.bootstrap.job import BuildError

LOADER = "/lib64/ld-linux-x86-64.so.2"
PROGRAM = """
#include <stdio.h>
int f(void);
static char zeroes[1 << 20];
int main(void) { printf("%d", f() + zeroes[12345]); }
"""
# Each of these lays the file out in another way.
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
    with path.open("rb") as stream:
        sections = (it for it in ELFFile(stream).iter_sections() if it["sh_type"] != "SHT_NOBITS")
        return {it.name: (it["sh_offset"], it.data()) for it in sections}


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
        path, before = Path(directory, "tool"), built(flags) + payload
        path.write_bytes(before)
        path.chmod(0o755)
        Path(directory, "libx.so").write_bytes(library("libx.so", value=42))
        sections = contents(path)
        for of_loader, of_path in lengths:
            loader, search_path = "/" * of_loader + LOADER, ["/none"] * (of_path // 6) + [directory]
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


def test_a_file_that_patchelf_damages_fails_the_build(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/user.so").write_bytes(
        library("user.so", needs=["libc.so.6"], flags=["-Wl,-rpath,/usr/lib"])
    )
    linker = link.Linker(tmp_path / "out", "x86_64-linux", Path(LOADER), [])
    cutting = [shutil.which("sh"), "-c", 'truncate -s 5000 "$4"', "patchelf"]
    with pytest.raises(BuildError, match=r"user\.so did not survive .* `untouched`"):
        linker.apply(linker.edits(), cutting)


def test_the_untouched_setting_leaves_a_template_as_it_is(project, index):
    template = built(("-no-pie",))
    index.add(wheel("freezer", {"freezer/bases/run": template}))
    more = '[tool.gen2nix.packages.freezer]\nuntouched = ["freezer/bases/*"]\n'
    environment = project.create(["freezer"], index=index, more=more).update_and_build()
    assert (environment / "lib/python3.12/site-packages/freezer/bases/run").read_bytes() == template
