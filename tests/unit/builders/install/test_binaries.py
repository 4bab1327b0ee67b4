"""The audit of a package's ELF files, and the inputs that it may link."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.wheels import library

from gen2nix.builders.bootstrap.job import BuildError
from gen2nix.builders.bootstrap.link import Linker
from gen2nix.builders.install.binaries import audit, with_propagated


def test_the_audit_names_a_missing_library_unless_it_is_ignored_or_the_drivers(tmp_path):
    (tmp_path / "libc").mkdir()
    (tmp_path / "libc/libc.so.6").write_bytes(library("libc.so.6"))
    (tmp_path / "out").mkdir()
    (tmp_path / "out/user.so").write_bytes(library("user.so", needs=["libx.so.1", "libcuda.so.1"]))
    linker = Linker(tmp_path / "out", "x86_64-linux", tmp_path / "libc/ld-linux-x86-64.so.2", [])
    with pytest.raises(BuildError, match=r"link:\n  user\.so needs libx\.so\.1, .*\nRun"):
        audit(linker, "a", [])
    audit(linker, "a", ["libx.*"])


@given(st.lists(st.lists(st.integers(0, 5)), min_size=6, max_size=6), st.lists(st.integers(0, 5)))
def test_inputs_come_first_and_then_all_that_they_propagate_once(graph, direct):
    with tempfile.TemporaryDirectory() as store:
        for number, others in enumerate(graph):
            if others:
                listing = Path(store, str(number), "nix-support/propagated-build-inputs")
                listing.parent.mkdir(parents=True)
                listing.write_text("".join(f" {store}/{other}" for other in others))
        inputs = [Path(store, str(number)) for number in direct]
        result = [int(package.name) for package in with_propagated(inputs)]
    reached = set(direct)
    for _ in graph:
        for number in list(reached):
            reached.update(graph[number])
    assert sorted(result) == sorted(reached)
    assert result[: len(set(direct))] == list(dict.fromkeys(direct))
