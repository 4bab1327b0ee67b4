import pytest

from gen2nix.fetch import git_trees
from gen2nix.fetch.client import Client
from gen2nix.model.artifacts import File, GitTree, GitUrl
from gen2nix.model.errors import Gen2nixError
from gen2nix.tools import nix


@pytest.fixture
def gitconfig(monkeypatch, tmp_path):
    """The file of the user's settings for git."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    return tmp_path / "gitconfig"


def fetched(url, rev, sha256=""):
    tree = GitTree(name="pkg", source="git", rev=rev, sha256=sha256)
    return nix.store_path("source", git_trees.fetch(tree, url, Client()), tree=True)


def test_wrong_credentials_are_named_and_not_shown(git_server):
    url, rev = git_server.add("pkg", {"a": ""})
    git_server.credentials = "ann:other"
    with pytest.raises(Gen2nixError, match=r"(?s)cannot fetch .*your credentials") as failure:
        fetched(url.replace("//", "//ann:s3cr3t%2F%40word@"), rev)
    assert "s3cr3t" not in str(failure.value)


def test_a_server_that_gives_no_commit_by_its_hash(git_server, gitconfig):
    url, first = git_server.add("pkg", {"a": "first"})
    git_server.add("pkg", {"a": "second"})
    gitconfig.write_text("[protocol]\nversion = 0")
    assert (fetched(url, first) / "a").read_text() == "first"


def test_the_repository_decides_on_line_ends_and_not_the_user(git_server, gitconfig):
    attributes = "*.bat eol=crlf\nleft-out export-ignore\n"
    files = {".gitattributes": attributes, "a.bat": "a\n", "b.py": "b\n", "left-out": "c\n"}
    url, rev = git_server.add("pkg", files)
    gitconfig.write_text("[core]\nautocrlf = true")
    contents = {path.name: path.read_bytes().decode() for path in fetched(url, rev).iterdir()}
    assert contents == files | {"a.bat": "a\r\n"}


def test_a_tree_must_have_its_recorded_hash(git_server):
    url, rev = git_server.add("pkg", {"a": ""})
    tree = fetched(url, rev)
    assert fetched(url, rev, sha256=nix.tree_hash(tree)) == tree
    with pytest.raises(Gen2nixError, match="other content than before"):
        fetched(url, rev, sha256="1" * 64)


@pytest.mark.parametrize(
    ("path", "sha256", "problem"),
    [("b.whl", "", "has no file"), ("../a.whl", "", "has no file"), ("a.whl", "1" * 64, "locked")],
)
def test_a_file_that_the_commit_does_not_have(git_server, path, sha256, problem):
    url, rev = git_server.add("files", {"a.whl": ""})
    file = File(name="a", source="wheel", file="a.whl", sha256=sha256)
    with pytest.raises(Gen2nixError, match=problem):
        git_trees.fetch(file, str(GitUrl(url, rev=rev, path=path)), Client())
