"""format-2.tar.gz holds nix/generated as commit d4ce43c wrote it for the project of format 1."""

import shutil
from pathlib import Path

from support.project import run, run_bare
from test_released import PLAN, release, stored  # noqa: F401


def test_an_update_replaces_only_the_library(stored, index):  # noqa: F811
    shutil.rmtree(stored.generated)
    run(["tar", "-xf", Path(__file__).with_name("format-2.tar.gz"), "-C", stored.folder / "nix"])
    sources = (stored.generated / "sources.json").read_text()
    stored.write(
        {"nix/generated/sources.json": sources.replace("http://127.0.0.1:1", index.address)}
    )
    stored.commit()
    plan = {path: path.read_bytes() for path in (stored.folder / PLAN).iterdir()}

    assert [it["changes"] for it in stored.json("update")["plans"]] == [[]]
    assert {path: path.read_bytes() for path in plan} == plan
    assert not (stored.generated / "_library/steps/wheel.py.src").exists()
    overridden = stored.build_expression("(import ./overridden.nix).environments.default")
    assert run_bare([overridden / "bin/app"]) == "42 7 patched 9"
