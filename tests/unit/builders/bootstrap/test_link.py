"""The linker's choice of search paths, on real ELF files, outside Nix."""

import shutil
from pathlib import Path

import pytest
from support.wheels import compile_c, library

from gen2nix.builders.bootstrap import elf, link
from gen2nix.builders.bootstrap.job import BuildError


@pytest.fixture
def linker(tmp_path, monkeypatch):
    """Returns a function that lays files out in a store, and links the package `out` there."""
    monkeypatch.setattr(link, "_STORE", str(tmp_path))

    def make(files, inputs=(), **options):
        for name, data in ({"libc/libc.so.6": library("libc.so.6")} | files).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(data)
        loader = tmp_path / "libc/ld-linux-x86-64.so.2"
        packages = [tmp_path / name for name in inputs]
        return link.Linker(tmp_path / "out", "x86_64-linux", loader, packages, **options)

    return make


def user(search_path=None, *flags):
    if search_path:
        flags = [f"-Wl,-rpath,{search_path}", *flags]
    return {"out/user.so": library("user.so", needs=["libx.so.1"], flags=flags)}


def holders(*directories):
    return {f"{directory}/libx.so.1": library("libx.so.1") for directory in directories}


def search_paths(linker):
    return [edit.search_path for edit in linker.edits()]


def test_a_file_that_finds_its_library_is_only_retagged(linker, tmp_path):
    made = linker(user("$ORIGIN/libs", "-Wl,--enable-new-dtags") | holders("out/libs"))
    assert search_paths(made) == []
    info = elf.read_path(tmp_path / "out/user.so")
    assert (info.has_runpath, info.search_path) == (False, ("$ORIGIN/libs",))


def test_a_library_that_the_interpreter_hands_down_needs_no_edit(linker, tmp_path):
    assert search_paths(linker(user() | holders("python"), ambient=[tmp_path / "python"])) == []


@pytest.mark.parametrize("foreign", ["/usr/lib", "$ORIGIN/stubs"])
def test_the_hosts_directories_and_stubs_leave_the_search_path(linker, foreign):
    made = linker(user(foreign) | holders("out/deep/libs", "other/lib"), ["other"])
    assert search_paths(made) == [["$ORIGIN/deep/libs"]]


def test_the_plans_supplier_outranks_other_inputs_and_the_wheels_own_copy(linker, tmp_path):
    files = user("$ORIGIN/libs") | holders("out/libs", "first/lib", "planned/lib")
    made = linker(files, ["first", "planned"], chosen={"libx.so.1": tmp_path / "planned"})
    assert search_paths(made) == [[str(tmp_path / "planned/lib"), "$ORIGIN/libs"]]


def test_a_program_gets_the_stores_loader_and_a_static_one_is_left(linker, tmp_path):
    code = "int main(void) { return 0; }"
    static = compile_c(code, name="static", flags=["-static-pie"])
    (edit,) = linker({"out/tool": compile_c(code, name="tool"), "out/static": static}).edits()
    assert (edit.path, edit.set_interpreter) == (tmp_path / "out/tool", True)


def test_a_damaged_library_fails_unless_it_is_an_optional_plugin(linker, tmp_path):
    files = {"out/libcut.so": library("libcut.so")[:200]}
    with pytest.raises(BuildError, match=r"libcut\.so is a damaged ELF file"):
        linker(files).edits()
    assert linker(files, untouched=frozenset([tmp_path / "out/libcut.so"])).edits() == []


def test_a_file_that_patchelf_damages_fails_the_build(tmp_path):
    (tmp_path / "out").mkdir()
    data = library("user.so", needs=["libc.so.6"], flags=["-Wl,-rpath,/usr/lib"])
    (tmp_path / "out/user.so").write_bytes(data)
    loader = Path("/lib64/ld-linux-x86-64.so.2")
    linker = link.Linker(tmp_path / "out", "x86_64-linux", loader, [])
    cutting = [shutil.which("sh"), "-c", 'truncate -s 5000 "$4"', "patchelf"]
    with pytest.raises(BuildError, match=r"user\.so did not survive .* `untouched`"):
        linker.apply(linker.edits(), cutting)
