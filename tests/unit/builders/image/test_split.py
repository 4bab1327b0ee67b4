"""How a layer is spread over blobs."""

import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gen2nix.builders.image import split


def files_below(paths):
    files = []
    for path in map(Path, paths):
        files += sorted(path.iterdir()) if path.is_dir() else [path]
    return files


@given(st.lists(st.lists(st.integers(0, 150), max_size=5), max_size=8), st.integers(1, 50))
def test_each_file_is_in_one_blob_within_the_limits(packages, most):
    with tempfile.TemporaryDirectory() as store, pytest.MonkeyPatch.context() as patch:
        patch.setattr(split, "LARGE", 20)
        patch.setattr(split, "LARGEST_BLOB", 100)
        paths = [f"{store}/{number}" for number in range(len(packages))]
        for path, sizes in zip(paths, packages, strict=True):
            os.mkdir(path)
            for number, size in enumerate(sizes):
                Path(path, str(number)).write_bytes(bytes(size))

        blobs = [files_below(blob) for blob in split.split(paths, most)]
        assert len(blobs) <= most
        assert sorted(file for blob in blobs for file in blob) == files_below(paths)
        for blob in map(files_below, split.split(paths, 1000)):
            assert len(blob) == 1 or sum(map(os.path.getsize, blob)) <= 100
