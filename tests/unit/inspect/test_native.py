"""Seeded property tests and fuzzing of the reader of GPU code."""

import contextlib
import io
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.damage import DAMAGE, damaged

from gen2nix.inspect import native

ENTRY = st.tuples(
    st.sampled_from(["sm", "compute"]), st.integers(50, 130), st.sampled_from(["", "a", "f"])
)
SECTION = st.lists(st.lists(ENTRY, min_size=1, max_size=4), min_size=1, max_size=4)


def section(binaries):
    data = b""
    for entries in binaries:
        body = b""
        for kind, arch, suffix in entries:
            flags = {"": 0, "a": 0x100000, "f": 0x200000}[suffix]
            kind_number = 2 if kind == "sm" else 1
            body += struct.pack("<HHIQ12xI8xQ16x", kind_number, 0x101, 64, 8, arch, flags)
            body += b"payload!"
        data += struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(body)) + body + bytes(8)
    return data


@given(SECTION)
def test_fat_binaries_read_back(binaries):
    data = section(binaries)
    expected = []
    for entries in binaries:
        expected.append([f"{kind}_{arch}{suffix}" for kind, arch, suffix in entries])
    assert list(native.fat_binaries(io.BytesIO(data), 0, len(data))) == expected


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


def test_the_number_of_kernels_is_limited(monkeypatch):
    monkeypatch.setattr(native, "MAX_ENTRIES", 1)
    data = section([[("sm", 90, "")] * 2])
    with pytest.raises(native.DamagedFatbinError, match="limit"):
        native.read_fatbin(io.BytesIO(data), 0, len(data))
