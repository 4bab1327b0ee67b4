"""Seeded property tests and fuzzing of the reader and the cutter of GPU code."""

import contextlib
import io
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.damage import DAMAGE, damaged
from support.fatbins import section

from gen2nix.builders.bootstrap.job import BuildError
from gen2nix.builders.install import fatbin

NAME = st.from_regex(r"(sm|compute|lto)_(80|90|120)[af]?", fullmatch=True)
SECTION = st.lists(st.lists(NAME, min_size=1, max_size=4), min_size=1, max_size=4)
UNWANTED = st.sets(NAME, min_size=4)


def read(data):
    return list(fatbin.read(io.BytesIO(data), 0, len(data)))


def kernels(data):
    """Returns the architecture and the bytes of each entry, by the place of its fat binary."""
    found = {}
    for binary in read(data):
        entries = binary.entries
        found[binary.start] = [(name, data[start : start + size]) for name, start, size in entries]
    return found


def cut(data, unwanted):
    stream = io.BytesIO(b"before" + data + b"after")
    stream.name = "libk.so"
    fatbin.cut(stream, 6, len(data), unwanted)
    result = stream.getvalue()
    assert (result[:6], result[6 + len(data) :]) == (b"before", b"after")
    return result[6:-5]


@given(SECTION)
def test_fat_binaries_read_back(binaries):
    assert [binary.architectures for binary in read(section(binaries))] == binaries


@given(SECTION, st.integers(1, 70))
def test_a_truncated_fat_binary_is_reported(binaries, lost):
    data = section(binaries)
    with pytest.raises(fatbin.DamagedFatbinError):
        list(fatbin.read(io.BytesIO(data[:-lost]), 0, len(data)))


def test_the_number_of_kernels_is_limited(monkeypatch):
    monkeypatch.setattr(fatbin, "MAX_ENTRIES", 1)
    with pytest.raises(fatbin.DamagedFatbinError, match="limit"):
        read(section([["sm_90"] * 2]))


@given(SECTION, UNWANTED, st.sampled_from([8, 104]))
def test_a_cut_takes_just_the_unwanted_unless_nothing_could_run(binaries, unwanted, size):
    data = section(binaries, size)
    expected = {}
    for place, entries in kernels(data).items():
        kept = [entry for entry in entries if entry[0] not in unwanted]
        expected[place] = kept if any("lto" not in name for name, _ in kept) else entries
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fatbin, "_BLOCK", 48)
        result = cut(data, unwanted)
    assert kernels(result) == expected
    rest = bytearray(result)
    for binary in read(result):
        rest[binary.start : binary.end] = bytes(binary.end - binary.start)
    assert not any(rest)


@settings(max_examples=1000)
@given(SECTION, UNWANTED, DAMAGE)
def test_a_damaged_section_stays_whole_or_keeps_every_wanted_kernel(binaries, unwanted, changes):
    data = damaged(section(binaries), changes)
    result = cut(data, unwanted)
    with contextlib.suppress(fatbin.DamagedFatbinError):
        assert len(read(data)) <= len(binaries)
    if result != data:
        after = kernels(result)
        for place, entries in kernels(data).items():
            assert after[place] in (entries, [pair for pair in entries if pair[0] not in unwanted])


@pytest.mark.parametrize(
    "data",
    [
        section([["sm_80", "sm_90", "tomorrow_90"]]),
        section([["sm_80", "sm_90"]], size=9),
        section([["sm_80", "sm_90"]]) + b"an index",
        section([["sm_80", "sm_90"]]) + struct.pack("<IHHQ", 0xBA55ED50, 2, 16, 0),
        section([["sm_80", "sm_90"]] * 2)[:-20],
    ],
    ids=["unknown kind", "unaligned", "other data", "later version", "cut off"],
)
def test_what_is_not_understood_stays_whole(data):
    assert cut(data, {"sm_80"}) == data


def test_a_cut_that_loses_a_kernel_fails_the_build(monkeypatch):
    rewrite = fatbin._rewrite
    monkeypatch.setattr(fatbin, "_rewrite", lambda file, old, kept: rewrite(file, old, kept[1:]))
    with pytest.raises(BuildError, match=r"would change the kernels that libk\.so has"):
        cut(section([["sm_80", "sm_90", "compute_90"]]), {"sm_80"})
