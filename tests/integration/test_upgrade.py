"""`update --upgrade-system`, on pins that were taken back to older builds of the real channel."""

import json

import pytest
from support.project import python
from support.wheels import library, wheel

from gen2nix.model.pins import split_file_name
from gen2nix.providers.pinned.channel import Channel

PINS = "nix/generated/default/x86_64-linux/pins.json"


def pinned(project):
    """Returns the version and the build for each pair of a layer and a package."""
    layers = json.loads((project.directory / PINS).read_text())["layers"]
    packages = {}
    for layer_name, layer in layers.items():
        for name, version, build in map(split_file_name, layer["files"]):
            packages[layer_name, name] = (version, build)
    return packages


def take_back(project, *names):
    """Replaces the packages, in every layer, with the version before theirs."""
    text = (project.directory / PINS).read_text()
    pins = json.loads(text)
    # Where two layers have a package, the file of Python's layer counts.
    all_files = [*pins["files"], *pins["layers"]["python"]["files"]]
    files = {split_file_name(file)[0]: file for file in all_files}
    specs = [f"{name}<{split_file_name(files[name])[1]}" for name in names]
    for older in Channel().solve(specs, "x86_64-linux", "2.34"):
        if older.name in names:
            file = files[older.name]
            text = text.replace(file, older.fn).replace(pins["files"][file]["sha256"], older.sha256)
    project.write({PINS: text})
    project.gen2nix("update")


def moved(before, after):
    return {key for key in before | after if before.get(key) != after.get(key)}


def test_one_package_moves_and_nothing_else(project, index):
    index.add(wheel("user", {"user/liba.so": library("liba.so", needs=["libpq.so.5"])}))
    project.create(["user"], index=index).gen2nix("update")
    newest = pinned(project)
    lock = (project.directory / "uv.lock").read_bytes()
    take_back(project, "openssl", "tzdata", "sed")
    old = pinned(project)
    files = project.snapshot()
    assert {name for _, name in moved(newest, old)} == {"openssl", "tzdata", "sed"}

    (plan,) = project.json("update", "--upgrade-system", "openssl")["plans"]
    key = ("python", "openssl")
    change = {"kind": "pin", "name": "openssl", "old": old[key][0], "new": newest[key][0]}
    assert plan["changes"] == [change]
    assert moved(old, pinned(project)) == {key}
    changed = {name for name, data in project.snapshot().items() if files[name] != data}
    assert changed == {PINS.removeprefix("nix/generated/"), "sources.json"}
    assert (project.directory / "uv.lock").read_bytes() == lock
    assert newest[key][0] in python(project.build(), "import ssl; print(ssl.OPENSSL_VERSION)")
    upgraded = project.snapshot()
    again = project.gen2nix("update", "--upgrade-system", "openssl")
    assert project.snapshot() == upgraded
    assert "no newer build" in again.stdout
    assert "would move python" not in again.stderr

    listed = project.gen2nix("update", "--upgrade-system").stdout
    assert [line.split()[1] for line in listed.splitlines() if "~" in line] == ["sed:", "tzdata:"]
    assert pinned(project) == newest
    project.gen2nix("update", "--check")


def test_python_itself_moves_alone(project):
    project.create().set('python = "3.12.11"')
    project.gen2nix("update")
    project.edit('"3.12.11"', '"3.12"')
    pins = json.loads((project.directory / PINS).read_text())
    pins["sets"]["base"]["request"][0] = "python 3.12"
    project.write({PINS: json.dumps(pins)})
    take_back(project, "tzdata")
    old = pinned(project)
    assert old["python", "python"][0] == "3.12.11"
    project.gen2nix("update", "--upgrade-system", "python")
    assert {key for key in moved(old, pinned(project)) if key in old} == {("python", "python")}


def test_a_pin_in_the_way_is_named(project):
    project.create().set('programs = ["curl"]')
    project.gen2nix("update")
    take_back(project, "curl", "libcurl")
    old = pinned(project)
    assert "would move curl too" in project.gen2nix("update", "--upgrade-system", "libcurl").stderr
    assert pinned(project) == old
    project.gen2nix("update", "--upgrade-system", "*curl")
    assert {key[1] for key in moved(old, pinned(project)) if key in old} == {"curl", "libcurl"}


@pytest.mark.parametrize(
    ("words", "message"),
    [(["opensl"], "Did you mean 'openssl'?"), (["--check"], "not allowed with")],
)
def test_a_bad_request_changes_nothing(base, words, message):
    before = base.snapshot()
    assert message in base.gen2nix("update", "--upgrade-system", *words, status=2).stderr
    assert base.snapshot() == before
