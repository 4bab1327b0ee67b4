from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gen2nix.fetch.credentials import Credentials, _basic
from gen2nix.model.credentials import without_credentials

SEGMENTS = st.lists(st.sampled_from(["a", "ab", "a@b"]), max_size=3).map(tuple)


@given(st.sets(SEGMENTS, min_size=1), SEGMENTS)
def test_a_file_gets_the_credentials_of_the_nearest_index_above_it(roots, directory):
    def password_of(root):
        return "pw-" + "-".join(root)

    credentials = Credentials()
    for root in roots:
        server = f"https://u:{quote(password_of(root))}@host.example"
        credentials.learn("/".join([server, *root, "simple"]))
    above = [root for root in roots if directory[: len(root)] == root]
    expected = _basic("u", password_of(max(above, key=len))) if above else None
    url = "/".join(["https://host.example", *directory, "x.whl"])
    assert next(credentials.to_try(url)) == expected
    assert not credentials.are_needed(url.replace("example", "example:8443"))


def test_a_repository_gets_only_its_own_credentials(monkeypatch):
    monkeypatch.setenv("TOKEN", "t0k")
    credentials = Credentials()
    credentials.learn("a @ git+https://u:${TOKEN}@git.example/org/a.git@v1")
    credentials.learn("https://i:pw@git.example")
    assert credentials.added_to("https://git.example/org/a") == "https://u:t0k@git.example/org/a"
    assert credentials.added_to("https://git.example/org/b.git") == "https://git.example/org/b.git"


@pytest.mark.parametrize(
    ("url", "public_url"),
    [
        ("https://u:p@ss@h.example/a@1.whl", "https://h.example/a@1.whl"),
        ("https://h.example/t/tk-1/forge/noarch/a.conda", "https://h.example/forge/noarch/a.conda"),
        ("https://h.example/t/torch/torch-1.tar.bz2", "https://h.example/t/torch/torch-1.tar.bz2"),
        ("ssh://git@h.example/a.git", "ssh://git@h.example/a.git"),
    ],
)
def test_what_is_written_down_of_a_url(url, public_url):
    assert without_credentials(url) == public_url
