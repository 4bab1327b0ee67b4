"""`gen2nix list` against what uv installs."""

import json

import pytest
from support.project import REPOSITORY, Project

LOCKS = REPOSITORY.parent / "shared/locks"


def selections():
    cases = []
    for path in sorted(LOCKS.glob("*/expected.json")):
        for number, selection in enumerate(json.loads(path.read_text())):
            cases.append(pytest.param(path.parent, selection, id=f"{path.parent.name}-{number}"))
    return cases or [pytest.param(None, None, marks=pytest.mark.skip(reason=f"{LOCKS} is absent"))]


@pytest.mark.parametrize(("directory", "selection"), selections())
def test_real_locks(directory, selection):
    flags = [f"--{key}={selection[key]}" for key in ("python", "platform", "glibc")]
    flags += [f"--extra={name}" for name in selection["extras"]]
    flags += [f"--group={name}" for name in selection["groups"]]
    rows = Project(directory).json("list", *flags, env={"UV_OFFLINE": "1"})
    dependencies = [row for row in rows if row["source"] != "workspace"]
    listed = [[row["name"], row["version"], row["file"] or "-"] for row in dependencies]
    assert listed == selection["packages"]
    assert any(row["source"] == "workspace" for row in rows)


def test_a_newer_lock_is_refused_by_name(tmp_path):
    project = Project(tmp_path)
    project.write(
        {"pyproject.toml": '[project]\nname = "a"\nversion = "1"', "uv.lock": "version = 2"}
    )
    for command in ("list", "update"):
        assert "lock format version 2" in project.gen2nix(command, status=2).stderr
    assert (tmp_path / "uv.lock").read_text() == "version = 2"
