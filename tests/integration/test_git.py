"""Git sources have the content of uv's checkout, and `update` logs in wherever uv does."""

import json
import shutil

import pytest
from support.project import flit_project, python
from support.wheels import sdist, wheel

from gen2nix.fetch import git_trees
from gen2nix.fetch.client import Client
from gen2nix.model.artifacts import File, GitTree, GitUrl
from gen2nix.model.errors import Gen2nixError
from gen2nix.tools import nix

PASSWORD, QUOTED = "s3cr3t/@word", "s3cr3t%2F%40word"
LFS = "*.bin filter=lfs -text\n"


@pytest.fixture
def configure(monkeypatch, tmp_path):
    """Gives git a user's settings."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    return (tmp_path / "gitconfig").write_text


def fetched(url, rev, **more):
    tree = GitTree(name="pkg", source="git", rev=rev, **more)
    return nix.store_path("source", git_trees.fetch(tree, url, Client()), tree=True)


def source(name, url, more=""):
    return f'[tool.uv.sources]\n{name} = {{ git = "{url}"{more} }}\n'


@pytest.mark.parametrize("way", ["address", "helper", "insteadOf"])
def test_no_login_is_kept(base, project, git_server, configure, unique, tmp_path, way):
    git_server.add("inner", {"__init__.py": f"v = 7\n{unique}"})
    files = {"pyproject.toml": flit_project("pkg"), "pkg/__init__.py": ""}
    url, _ = git_server.add("pkg", files, {"pkg/inner": "inner"})
    git_server.login = f"ann:{PASSWORD}"
    logged_in = git_server.address.replace("//", f"//ann:{QUOTED}@")
    if way == "address":
        url = f"{logged_in}/pkg.git"
    elif way == "helper":
        configure(f'[credential]\nhelper = "!echo username=ann; echo password={PASSWORD}; :"')
    else:
        configure(f'[url "{logged_in}/"]\ninsteadOf = {git_server.address}/')
    project.create(["pkg"], more=source("pkg", url))

    shutil.copytree(base.generated, project.generated)  # Its pins spare a solve on empty caches.
    cache, of_uv = tmp_path / "cache", project.uv("cache", "dir").stdout.strip()
    variables = {"XDG_CACHE_HOME": str(cache), "UV_CACHE_DIR": of_uv}
    said = project.gen2nix("update", env=variables).stderr
    git_server.requests.clear()
    said += project.nix("build", env=variables).stderr
    assert python(project.directory / "result", "from pkg.inner import v; print(v)") == "7"
    assert not git_server.requests

    tree = project.evaluate("(load { }).environments.default.packageSet.pkg.src")
    directories = (
        cache,
        project.generated,
        project.directory / ".gen2nix",
        project.directory / tree,
    )
    kept = [path.read_bytes() for it in directories for path in it.rglob("*") if path.is_file()]
    assert not any(b"s3cr3t" in data for data in [*kept, said.encode()])


def test_a_wrong_login_is_named_and_not_shown(git_server):
    url, rev = git_server.add("pkg", {"a": ""})
    git_server.login = "ann:other"
    with pytest.raises(Gen2nixError, match=r"(?s)cannot fetch .*your credentials") as failure:
        fetched(url.replace("//", f"//ann:{QUOTED}@"), rev)
    assert "s3cr3t" not in str(failure.value)


def test_a_server_that_gives_no_commit_by_its_hash(git_server, configure):
    url, first = git_server.add("pkg", {"a": "first"})
    git_server.add("pkg", {"a": "second"})
    configure("[protocol]\nversion = 0")
    assert (fetched(url, first) / "a").read_text() == "first"


def test_the_repository_decides_on_line_ends_and_not_the_user(git_server, configure):
    attributes = "*.bat eol=crlf\nleft-out export-ignore\n"
    files = {".gitattributes": attributes, "a.bat": "a\n", "b.py": "b\n", "left-out": "c\n"}
    url, rev = git_server.add("pkg", files)
    configure("[core]\nautocrlf = true")
    found = {path.name: path.read_bytes().decode() for path in fetched(url, rev).iterdir()}
    assert found == files | {"a.bat": "a\r\n"}


def test_a_tree_with_another_hash_than_the_recorded_one_is_refused(git_server):
    url, rev = git_server.add("pkg", {"a": ""})
    with pytest.raises(Gen2nixError, match="other content than before"):
        fetched(url, rev, sha256="1" * 64)


@pytest.mark.small
def test_lfs_follows_the_lock(project, git_server, configure, unique):
    configure('[filter "lfs"]\nprocess = git-lfs filter-process')  # uv needs this.
    pointer = git_server.pointer_to(unique.encode())
    files = {"pyproject.toml": flit_project("pkg"), "pkg/__init__.py": "", "pkg/a.bin": pointer}
    url, _ = git_server.add("pkg", files | {".gitattributes": LFS})
    code = "import pkg; print(open(pkg.__path__[0] + '/a.bin').read())"
    project.create(["pkg"], more=source("pkg", url, ", lfs = false"))
    assert python(project.update_and_build(), code) == pointer.strip()
    project.edit("lfs = false", "lfs = true")
    assert python(project.update_and_build(), code) == unique.strip()


@pytest.mark.small
def test_a_wheel_and_an_sdist_inside_a_repository(project, git_server, unique):
    built = wheel("built", {"built.py": f"v = 1\n{unique}"})
    made = sdist("made", {"pyproject.toml": flit_project("made"), "made.py": f"v = 2\n{unique}"})
    url, _ = git_server.add("files", {f"my files/{name}": data for name, data in (built, made)})
    more = source("built", url, f', path = "my files/{built[0]}"')
    more += f'made = {{ git = "{url}", path = "my files/{made[0]}" }}'
    environment = project.create(["built", "made"], more=more).update_and_build()
    assert python(environment, "import built, made; print(built.v, made.v)") == "1 2"
    project.gen2nix("update", "--check")
    addresses = json.loads(project.snapshot()["sources.json"])["urls"]
    assert [GitUrl.parse(it).url for it in addresses["built"].values()] == [url]


@pytest.mark.parametrize(
    ("path", "sha256", "problem"),
    [("b.whl", "", "has no file"), ("../a.whl", "", "has no file"), ("a.whl", "1" * 64, "locked")],
)
def test_a_file_that_the_commit_does_not_have(git_server, path, sha256, problem):
    url, rev = git_server.add("files", {"a.whl": ""})
    file = File(name="a", source="wheel", file="a.whl", sha256=sha256)
    with pytest.raises(Gen2nixError, match=problem):
        git_trees.fetch(file, str(GitUrl(url, rev=rev, path=path)), Client())
