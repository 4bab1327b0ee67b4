"""Which archives are refused."""

import contextlib
import io
import os
import tarfile
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.wheels import tar

from gen2nix.builders.bootstrap.files import UnsafeArchiveError, extract_tar
from gen2nix.builders.install import archives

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
