"""What gen2nix computes for itself agrees with Nix."""

import json
from pathlib import Path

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
