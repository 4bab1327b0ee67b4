"""Seeded property tests and fuzzing of our own readers and writers."""

import contextlib
import io
import json
import os
import struct
import tarfile
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.project import nix_library, run
from support.wheels import library, tar, wheel

from gen2nix.builders.bootstrap import conda, elf
from gen2nix.builders.bootstrap.files import UnsafeArchiveError, extract_tar
from gen2nix.builders.install import archives
from gen2nix.builders.source import narrow_nvcc
from gen2nix.inspect import native
from gen2nix.inspect import wheel as wheel_facts
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.plan import Entry
from gen2nix.output import syntax
from gen2nix.output.syntax import to_json
from gen2nix.tools import nix

LIBRARY = library("liba.so", needs=["libb.so.1"])
DAMAGE = st.lists(st.tuples(st.integers(0, 2**16), st.integers(0, 255)), min_size=1, max_size=8)
ENTRY = st.tuples(
    st.sampled_from(["sm", "compute"]), st.integers(50, 130), st.sampled_from(["", "a", "f"])
)
SECTION = st.lists(st.lists(ENTRY, min_size=1, max_size=4), min_size=1, max_size=4)
TRICKY = st.lists(
    st.sampled_from(
        ["${", "$", "{", "}", "''", '"', "\\", "\n", "\r", " ", "é", "a", "#", "%", "!"]
    )
).map("".join)


def damaged(data, changes):
    result = bytearray(data)
    for position, value in changes:
        result[position % len(result)] = value
    return bytes(result)


def section(binaries):
    data = b""
    for entries in binaries:
        body = b""
        for kind, arch, suffix in entries:
            flags = {"": 0, "a": 0x100000, "f": 0x200000}[suffix]
            body += (
                struct.pack("<HHIQ12xI8xQ16x", 2 if kind == "sm" else 1, 0x101, 64, 8, arch, flags)
                + b"payload!"
            )
        data += struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(body)) + body + bytes(8)
    return data


@given(SECTION)
def test_fat_binaries_read_back(binaries):
    data = section(binaries)
    found = list(native.fat_binaries(io.BytesIO(data), 0, len(data)))
    assert found == [[f"{kind}_{arch}{suffix}" for kind, arch, suffix in it] for it in binaries]


@given(SECTION, st.integers(1, 70))
def test_a_truncated_fat_binary_is_reported(binaries, cut):
    data = section(binaries)
    with pytest.raises(native.DamagedFatbinError):
        native.read_fatbin(io.BytesIO(data[:-cut]), 0, len(data))


@settings(max_examples=500)
@given(SECTION, DAMAGE)
def test_a_damaged_fat_binary_is_reported_or_read(binaries, changes):
    data = damaged(section(binaries), changes)
    with contextlib.suppress(native.DamagedFatbinError):
        assert sum(native.read_fatbin(io.BytesIO(data), 0, len(data)).values()) <= len(binaries)


@given(st.integers(0, len(LIBRARY) - 1))
def test_a_truncated_elf_file_is_reported(size):
    with pytest.raises(elf.DamagedElfError):
        elf.read(io.BytesIO(LIBRARY[:size]))


@settings(max_examples=400)
@given(DAMAGE, st.booleans())
def test_a_damaged_wheel_is_reported_or_read(changes, inside):
    name, data = wheel(
        "a", {"a/liba.so": damaged(LIBRARY, changes) if inside else LIBRARY, "a/b.py": "x"}
    )
    with tempfile.NamedTemporaryFile() as file:
        file.write(data if inside else damaged(data, changes))
        file.flush()
        try:
            facts = wheel_facts.inspect(Path(file.name), name, "a", "x86_64-linux")
        except Gen2nixError as error:
            assert name in str(error)
        else:
            assert len(facts.elf) <= 1


PATHS = st.lists(st.sampled_from(["a", "b", "..", "."]), min_size=1, max_size=3).map("/".join)


@settings(max_examples=400)
@given(st.dictionaries(PATHS, PATHS | st.just("/"), max_size=3), st.lists(PATHS, max_size=2))
def test_an_accepted_archive_stays_in_its_directory(links, files):
    with (
        tempfile.TemporaryDirectory() as scratch,
        tarfile.open(fileobj=io.BytesIO(tar(dict.fromkeys(files, "x"), links))) as archive,
    ):
        target = Path(scratch, "1/2/3/4/5/6/tree")
        target.mkdir(parents=True)
        try:
            archives.check_tar(archive)
        except UnsafeArchiveError:
            return
        with contextlib.suppress(OSError):
            extract_tar(archive, target)
        made = [path for path in Path(scratch).rglob("*") if path not in target.parents]
        assert all(Path(os.path.realpath(path)).is_relative_to(target) for path in made)


def test_limits_on_sizes_and_counts(monkeypatch):
    with pytest.raises(UnsafeArchiveError, match="64 GiB"):
        archives.check([archives.Member("a", 2**36 + 1)])
    monkeypatch.setattr(archives, "MAX_FILES", 2)
    with pytest.raises(UnsafeArchiveError, match="limit of 2 files"):
        archives.check([archives.Member(name, 1) for name in "abc"])
    monkeypatch.setattr(native, "MAX_ENTRIES", 1)
    data = section([[("sm", 90, "")] * 2])
    with pytest.raises(native.DamagedFatbinError, match="limit"):
        native.read_fatbin(io.BytesIO(data), 0, len(data))


VALUES = st.recursive(
    TRICKY | st.integers(-9, 9) | st.booleans() | st.none(),
    lambda inner: (
        st.lists(inner)
        | st.dictionaries(TRICKY | st.sampled_from(["in", "or", "a-b", "1a"]), inner)
    ),
)


@settings(max_examples=40)
@given(VALUES, TRICKY)
def test_nix_reads_back_what_we_write(value, text):
    rendered = syntax.to_nix({"value": value, "entry": Entry(comment=text, version=text)})
    expression = (
        f"({rendered}) // {{ name = {nix_library()}.util.storeName {syntax.nix_string(text)}; }}"
    )
    answer = json.loads(run(["nix", "eval", "--impure", "--json", "--expr", expression]).stdout)
    assert answer == {"value": value, "entry": {"version": text}, "name": nix.store_name(text)}
    assert json.loads(to_json(value)) == value


def test_store_paths_are_computed_as_nix_does(tmp_path):
    (tmp_path / "a+b.whl").write_text("")
    empty = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
    added = run(["nix-store", "--add-fixed", "sha256", tmp_path / "a+b.whl"]).stdout.strip()
    assert nix.store_path("a+b.whl", empty) == Path(added)
    assert not nix.missing([nix.store_path(tmp_path.name, nix.add_tree(tmp_path), tree=True)])


@given(st.lists(st.sampled_from([b"/old/prefix", b"/lib", b":", b"\0"])).map(b"".join))
def test_a_prefix_is_replaced_without_moving_anything(data):
    result = conda.replace_in_binary(data, b"/old/prefix", b"/new")
    assert len(result) == len(data)
    assert [s for s in result.split(b"\0") if s] == [
        s.replace(b"/old/prefix", b"/new") for s in data.split(b"\0") if s
    ]


def gencode(architectures):
    """Returns a flag for each word, such as 90a, or 90+PTX for PTX alone."""
    return [
        f"-gencode=arch=compute_{number},code={'compute' if ptx else 'sm'}_{number}"
        for number, ptx, _ in (word.partition("+") for word in architectures.split())
    ]


@pytest.mark.parametrize(
    ("listed", "gpus", "expected"),
    [
        ("80 90a", "90 103", "90a 103"),
        ("80 90 100f 120f 120+PTX", "103 121", "100f 120f"),
        ("100f 103a", "103", "103a"),
        ("80 100f", "100 103", "100f"),
        ("80 100f", "101", "101"),
        ("90a", "80 90", "90a"),
        ("90a 100a", "80 103", "90a 100a"),
        ("89", "80 90", "90"),
        ("80 90", "75", "75"),
        ("80 90+PTX", "90", "90+PTX 90"),
        ("90 100", "100f", "100f"),
        ("", "90", ""),
    ],
)
def test_nvcc_is_narrowed_to_the_wanted_gpus(listed, gpus, expected):
    wanted = [f"sm_{gpu}" for gpu in gpus.split()]
    narrowed = narrow_nvcc.narrow(["-c", "a.cu", *gencode(listed)], wanted)
    assert narrowed == ["-c", "a.cu", *gencode(expected)]


def test_each_spelling_of_gencode_is_narrowed_and_other_arguments_stay():
    kept = "--generate-code=arch=compute_80,code=[compute_80,sm_86]"
    arguments = ["-gencode", "arch=compute_75,code=sm_75", "-D", "", kept, "sm_75.cu"]
    assert narrow_nvcc.narrow(arguments, ["sm_86"]) == ["-D", "", "sm_75.cu", kept]
