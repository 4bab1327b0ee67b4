"""Seeded fuzzing of the inspection of wheels."""

import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from support.damage import DAMAGE, damaged
from support.wheels import library, wheel

from gen2nix.inspect import wheel as wheel_facts
from gen2nix.model.errors import Gen2nixError

LIBRARY = library("liba.so", needs=["libb.so.1"])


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
