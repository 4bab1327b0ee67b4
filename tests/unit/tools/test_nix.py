"""What gen2nix computes for itself agrees with Nix."""

import json
from pathlib import Path

import pytest
from support.project import run

from gen2nix.tools import nix


def test_store_paths_are_computed_as_nix_does(tmp_path):
    (tmp_path / "a+b.whl").write_text("")
    empty = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
    added = run(["nix-store", "--add-fixed", "sha256", tmp_path / "a+b.whl"]).stdout.strip()
    assert nix.store_path("a+b.whl", empty) == Path(added)
    assert not nix.missing([nix.store_path(tmp_path.name, nix.add_tree(tmp_path), tree=True)])


def test_a_long_build_shows_its_count_now_and_then(capsys):
    log = nix.BuildLog()
    events = [{"action": "start", "id": 1, "type": 105, "fields": ["/nix/store/0-mamba-2.drv"]}]
    for text in ("running build", "[1/9] nvcc a.cu", "[2/9] nvcc b.cu"):
        events.append({"action": "result", "id": 1, "type": 101, "fields": [text]})
    for event in events:
        log(f"@nix {json.dumps(event)}")
    assert capsys.readouterr().err.splitlines() == ["Building mamba-2", "  mamba-2: 1/9"]


@pytest.mark.parametrize("place", ["nowhere", "machine", "user", "variable"])
def test_builds_take_all_cores_unless_max_jobs_is_set(place, tmp_path, monkeypatch):
    def setting(here):
        return "max-jobs = 1\n" if place == here else ""

    (tmp_path / "nix.conf").write_text("include more.conf\n")
    (tmp_path / "more.conf").write_text(setting("machine"))
    (tmp_path / "user.conf").write_text(setting("user"))
    monkeypatch.setenv("NIX_CONF_DIR", str(tmp_path))
    monkeypatch.setenv("NIX_USER_CONF_FILES", str(tmp_path / "user.conf"))
    monkeypatch.setenv("NIX_CONFIG", setting("variable"))
    assert nix._job_flags.__wrapped__() == (["--max-jobs", "auto"] if place == "nowhere" else [])
