"""The two promises: what a release offered keeps working, and what it wrote keeps opening.

Each folder of released/ holds a project as that release left it, and the index that it was locked
on. Never regenerate one: a new format gets a new folder.
"""

import json
import shutil
import tomllib
from pathlib import Path

import pytest
from support.project import run, run_bare
from support.wheels import library, wheel

RELEASES = sorted(Path(__file__).with_name("released").iterdir())
PLAN = "nix/generated/default/x86_64-linux"


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


@pytest.fixture
def stored(release, project, index):
    """The index has newer versions by now, which nothing may move to."""
    index.add(*((path.name, path.read_bytes()) for path in (release / "index").iterdir()))
    index.add(*(wheel(name, {f"{name}.py": ""}, version="2.0") for name in ("pure", "helper")))
    shutil.copytree(release / "project", project.folder)
    run(["tar", "-xf", release / "lib.tar.gz", "-C", project.generated])
    for name in ("pyproject.toml", "uv.lock", "nix/generated/sources.json"):
        text = (project.folder / name).read_text()
        project.write({name: text.replace("http://127.0.0.1:1", index.address)})
    # These stand for the public registries, whose addresses `update` asks its tools for.
    sources = json.loads((project.generated / "sources.json").read_text())
    sources["addresses"] = {k: v for k, v in sources["addresses"].items() if ".example" not in v}
    project.write({"nix/generated/sources.json": json.dumps(sources)})
    project.git("init", "-q")
    project.commit()
    return project


def pinned(project):
    """Every file of the system, and every version of a package or a build requirement."""
    files = json.loads((project.folder / PLAN / "pins.json").read_text())["files"]
    packages = project.evaluate(f"(import ./{PLAN}/plan.nix).packages")
    return files, {id: it["version"] for id, it in packages.items() if not id.startswith("uv-")}


def has_key(value, path):
    if not path:
        return True
    if path[0] == "*":
        return bool(value) and all(has_key(item, path[1:]) for item in value)
    return path[0] in value and has_key(value[path[0]], path[1:])


def test_a_stored_project_is_read_updated_in_place_and_built(stored):
    before = pinned(stored)
    assert [row["needed_by"] for row in stored.json("why")] == [["user"]]
    assert stored.json("gpus")["targets"] == ["sm_90"]

    done = stored.gen2nix("update", "--json")
    assert [plan["changes"] for plan in json.loads(done.stdout)["plans"]] == [[]]
    assert "Solving" not in done.stderr
    assert pinned(stored) == before
    assert stored.git("status", "--porcelain", "--", ":!nix/generated") == ""
    stored.gen2nix("update", "--check")

    assert stored.nix("run", ".#app").stdout == "42 7 plain 1\n"
    assert (
        stored.develop("sh", "-c", "python -c 'import devtool' && app").stdout == "42 7 plain 1\n"
    )
    overridden = stored.build_expression("(import ./overridden.nix).environments.default")
    assert run_bare([overridden / "bin/app"]) == "42 7 patched 9"


def test_flags_json_keys_and_nix_attributes_remain(stored, release):
    offered = tomllib.loads((release / "interface.toml").read_text())
    for command, flags in offered["flags"].items():
        words = stored.gen2nix(command, "--help").stdout.split()
        assert {*flags, "--project", "--env", "--json"} <= set(words)

    stored.edit('extras = ["more"]', "extras = []")  # This gives `update` a change to report.
    stored.write({"cuda/lib64/libcudart.so.13.0.96": library("libcudart.so.13")})
    (stored.folder / "cuda/lib64/libcudart.so.13").symlink_to("libcudart.so.13.0.96")
    for command, keys in offered["json"].items():
        answer = stored.json(*command.split())
        assert [key for key in keys if not has_key(answer, key.split("."))] == []

    for expression, names in offered["nix"].items():
        assert set(names) <= set(stored.evaluate(f"builtins.attrNames ({expression})"))


def test_an_environment_that_is_not_updated_yet_builds_as_before(stored):
    stored.edit(
        "[tool.gen2nix.packages.made]",
        "[tool.gen2nix.envs]\ndefault = {}\nother = {}\n[tool.gen2nix.packages.made]",
    )
    before = (stored.folder / PLAN / "plan.nix").read_text()
    stored.gen2nix("update", "--env", "other")
    assert (stored.folder / PLAN / "plan.nix").read_text() == before
    assert "older gen2nix" in stored.gen2nix("update", "--check", status=1).stdout
    assert run_bare([stored.build() / "bin/app"]) == "42 7 plain 1"
    assert stored.develop("app").stdout == "42 7 plain 1\n"


def test_the_users_files_among_the_stored_ones_stay(stored):
    stored.write({"nix/generated/lib/helpers.nix": "mine"})
    stored.gen2nix("update")
    assert [path.name for path in (stored.generated / "lib").rglob("*")] == ["helpers.nix"]
