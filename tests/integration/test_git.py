"""Git sources have the content of uv's checkout, and `update` logs in wherever uv does."""

import json
import shutil

import pytest
from support.project import flit_project, python
from support.wheels import sdist, wheel

from gen2nix.model.artifacts import GitUrl

PASSWORD = "s3cr3t/@word"
QUOTED_PASSWORD = "s3cr3t%2F%40word"
LFS_ATTRIBUTES = "*.bin filter=lfs -text\n"


@pytest.fixture
def gitconfig(monkeypatch, tmp_path):
    """The file of the user's settings for git."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    return tmp_path / "gitconfig"


def source(name, url, more=""):
    return f'[tool.uv.sources]\n{name} = {{ git = "{url}"{more} }}\n'


@pytest.mark.parametrize("way", ["url", "helper", "insteadOf"])
def test_no_credentials_are_kept(base, project, git_server, gitconfig, unique, tmp_path, way):
    git_server.add("inner", {"__init__.py": f"v = 7\n{unique}"})
    files = {"pyproject.toml": flit_project("pkg"), "pkg/__init__.py": ""}
    url, _ = git_server.add("pkg", files, {"pkg/inner": "inner"})
    git_server.credentials = f"ann:{PASSWORD}"
    private_server = git_server.address.replace("//", f"//ann:{QUOTED_PASSWORD}@")
    if way == "url":
        url = f"{private_server}/pkg.git"
    elif way == "helper":
        gitconfig.write_text(
            f'[credential]\nhelper = "!echo username=ann; echo password={PASSWORD}; :"'
        )
    else:
        gitconfig.write_text(f'[url "{private_server}/"]\ninsteadOf = {git_server.address}/')
    project.create(["pkg"], more=source("pkg", url))

    shutil.copytree(base.generated, project.generated)  # Its pins spare a solve on empty caches.
    cache = tmp_path / "cache"
    uv_cache = project.uv("cache", "dir").stdout.strip()
    variables = {"XDG_CACHE_HOME": str(cache), "UV_CACHE_DIR": uv_cache}
    messages = project.gen2nix("update", env=variables).stderr
    git_server.requests.clear()
    messages += project.nix("build", env=variables).stderr
    assert python(project.directory / "result", "from pkg.inner import v; print(v)") == "7"
    assert not git_server.requests

    tree = project.evaluate("(load { }).environments.default.packageSet.pkg.src")
    assert "s3cr3t" not in messages
    state = project.directory / ".gen2nix"
    for directory in (cache, project.generated, state, project.directory / tree):
        for path in directory.rglob("*"):
            if path.is_file():
                assert b"s3cr3t" not in path.read_bytes(), path


@pytest.mark.small
def test_lfs_follows_the_lock(project, git_server, gitconfig, unique):
    gitconfig.write_text('[filter "lfs"]\nprocess = git-lfs filter-process')  # uv needs this.
    pointer = git_server.pointer_to(unique.encode())
    files = {"pyproject.toml": flit_project("pkg"), "pkg/__init__.py": "", "pkg/a.bin": pointer}
    url, _ = git_server.add("pkg", files | {".gitattributes": LFS_ATTRIBUTES})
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
    urls = json.loads(project.snapshot()["sources.json"])["urls"]
    assert [GitUrl.parse(stored).url for stored in urls["built"].values()] == [url]
