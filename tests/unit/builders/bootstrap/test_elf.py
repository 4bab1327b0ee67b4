"""Seeded fuzzing of the reader of ELF files."""

import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.wheels import library

from gen2nix.builders.bootstrap import elf

LIBRARY = library("liba.so", needs=["libb.so.1"])


@given(st.integers(0, len(LIBRARY) - 1))
def test_a_truncated_elf_file_is_reported(size):
    with pytest.raises(elf.DamagedElfError):
        elf.read(io.BytesIO(LIBRARY[:size]))


@pytest.mark.parametrize("size", [2**12, 2**14, 2**16])
def test_the_largest_page_that_an_arm_file_fits_is_its_linkers(size):
    content = bytearray(library("liba.so", flags=[f"-Wl,-z,max-page-size={size}"]))
    content[18] = elf.MACHINES["aarch64-linux"]
    assert elf.read(io.BytesIO(content)).page_size == size


@pytest.mark.parametrize(
    ("start", "is_native"),
    [
        (b"\xcf\xfa\xed\xfe\x0c\0\0\x01", True),
        (b"\xca\xfe\xba\xbe\0\0\0\x02", True),
        (b"\xcf\xfa\xed\xfe\x07\0\0\x01", False),
        (b"\xca\xfe\xba\xbe\0\0\0\x34", False),
        (LIBRARY[:20], False),
    ],
    ids=["arm", "universal", "intel", "java", "elf"],
)
def test_what_a_mac_runs(start, is_native):
    assert elf.is_native(start.ljust(elf.HEADER_SIZE, b"\0"), "aarch64-darwin") == is_native
