"""What a need for the GPU driver does to an environment. test_driver.py has the search for it."""

import json

from support import images
from support.drivers import ASIDE, CUDA, OPENS
from support.project import python
from support.wheels import library, wheel


def test_an_image_asks_for_gpus_only_with_the_gpu_driver(project, index, tmp_path):
    def asks_for_gpus():
        variables = images.config(project.build(".#default.image"))["config"]["Env"]
        return "NVIDIA_VISIBLE_DEVICES=all" in variables

    odbc = {"database.libs/libodbc-0123abcd.so.2": library("libodbc-0123abcd.so.2")}
    index.add(wheel("runtime", ASIDE), wheel("database", odbc))
    project.create(["runtime", "database"], index=index).gen2nix("update")
    assert not asks_for_gpus()
    (row,) = project.json("why", CUDA)
    assert row["supplier"] == "none"
    assert "runtime/tools/tune.py" in row["reason"]
    assert [row["supplier"] for row in project.json("why", "database")] == ["driver"]

    project.set(f'system-libraries = ["{CUDA}"]')
    environment = project.update_and_build()
    assert asks_for_gpus()
    (tmp_path / CUDA).write_bytes(library(CUDA, "cuInit", 7))
    code = "from runtime.tools import tune; print(tune.start().cuInit())"
    assert python(environment, code, {"GEN2NIX_DRIVER_PATH": tmp_path}) == "7"


def test_facts_of_a_lower_revision_are_gathered_again(project, index):
    index.add(wheel("probe", {"probe.py": OPENS}))
    project.create(["probe"], index=index).gen2nix("update")
    facts = json.loads((project.generated / "facts.json").read_text())
    facts["revision"] -= 1
    for file_facts in facts["files"]["probe"].values():
        del file_facts["drivers"]
    project.write({"nix/generated/facts.json": json.dumps(facts)})
    project.gen2nix("update")
    assert [row["supplier"] for row in project.json("why", CUDA)] == ["driver"]
