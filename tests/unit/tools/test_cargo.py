"""Where a registry serves its crates."""

import pytest

from gen2nix.tools.cargo import _download_url


@pytest.mark.parametrize(
    ("template", "name", "expected"),
    [
        ("https://m.example", "Serde", "https://m.example/Serde/1.0/download"),
        ("/{prefix}/{lowerprefix}/{crate}-{version}", "Serde", "/Se/rd/se/rd/Serde-1.0"),
        ("/{prefix}/{sha256-checksum}", "syn", "/3/s/abc"),
    ],
)
def test_a_crates_url(template, name, expected):
    assert _download_url(template, name, "1.0", "abc") == expected
