import hashlib
import uuid

import pytest

from gen2nix.fetch import files
from gen2nix.fetch.client import Client
from gen2nix.fetch.store import store_path
from gen2nix.model.artifacts import File, GitTree
from gen2nix.model.errors import Gen2nixError


def locked(name, url, content):
    sha256 = hashlib.sha256(content).hexdigest()
    return File(name="a", source="wheel", file=name, url=url, sha256=sha256)


def served(index, name):
    content = uuid.uuid4().bytes
    index.add((name, content))
    return locked(name, f"{index.address}/files/{name}", content)


def test_large_files_come_first_and_alone_and_small_ones_in_even_groups():
    def of_size(size):
        return File(name="a", source="wheel", file=f"{size}.whl", size=size)

    small = [of_size(size) for size in range(1, 21)]
    tree = GitTree(name="a", source="git", rev="1")
    groups = files.in_groups([*small, of_size(0), of_size(10**7), tree, of_size(10**8)])
    assert groups[:4] == [[of_size(10**8)], [of_size(10**7)], [of_size(0)], [tree]]
    assert list(map(len, groups[4:])) == [10, 10]
    assert sorted(groups[4] + groups[5], key=files.size_of) == small


def test_a_group_may_mix_origins_and_repeat_a_name(index, tmp_path):
    contents = [uuid.uuid4().bytes, uuid.uuid4().bytes]
    (tmp_path / "by-path").write_bytes(contents[0])
    (tmp_path / "by-url").write_bytes(contents[1])
    group = [
        locked("a+b c.whl", str(tmp_path / "by-path"), contents[0]),
        locked("a+b c.whl", (tmp_path / "by-url").as_uri(), contents[1]),
        served(index, "a+b c.whl"),
    ]
    assert files.fetch(group, Client()) == [file.sha256 for file in group]
    stored = [store_path(file).read_bytes() for file in group]
    assert stored == [*contents, index.files["a+b c.whl"]]


def test_what_arrived_before_a_failure_is_kept(index):
    first = served(index, "first.whl")
    second = served(index, "second.whl")
    index.faults["second.whl"] = [b"<html>Please log in</html>"]
    with pytest.raises(Gen2nixError, match=r"second\.whl.*its hash is not the locked one"):
        files.fetch([first, second], Client())
    assert store_path(first).exists()
    assert not store_path(second).exists()


def test_the_client_takes_over_where_nix_fails(index):
    file = served(index, "a.whl")
    index.faults["a.whl"] = [500, None]
    assert files.fetch([file], Client()) == [file.sha256]
    assert index.downloads == ["a.whl", "a.whl"]
