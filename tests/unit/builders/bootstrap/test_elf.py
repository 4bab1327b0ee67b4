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
