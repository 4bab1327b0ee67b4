"""Which packages bring the GPU driver into an environment. test_driver.py has the search for it."""

import json

import pytest
from support import images
from support.facts import packages
from support.project import python
from support.wheels import compile_c, library, wheel

from gen2nix.decide import explain, needs
from gen2nix.decide.assign import assign
from gen2nix.inspect.wheel import inspect
from gen2nix.model.artifacts import File
from gen2nix.model.needs import Compilers, Deferred

CUDA = "libcuda.so.1"
OPENS = f'import ctypes\ndef start(): return ctypes.CDLL("{CUDA}")\n'
# The CPU wheel of onnxruntime has this shape: only a tool beside the library names the driver.
ASIDE = {"runtime/__init__.py": "", "runtime/tools/tune.py": OPENS}


def native(name):
    return compile_c(f'const char *name(void) {{ return "{name}"; }}', name="_a.abi3.so")


def driver_of(tmp_path, name, files, **settings):
    """Returns whether the package gets the driver and the compilers, and what `why` says of it."""
    file, data = wheel(name, files)
    (tmp_path / file).write_bytes(data)
    facts = inspect(tmp_path / file, file, name, "x86_64-linux")
    artifact = File(name=name, version="1.0", source="wheel", file=file, sha256=name)
    node = data.node(name, artifact, facts, packages([], **settings).settings)
    given = packages([node], **settings)
    found = needs.find(given)
    decision = assign(given, found, Deferred({}))
    has_driver = decision.links[name].driver or decision.own.driver
    assert any(isinstance(need, Compilers) for need in found) == (has_driver or given.jit)
    rows = explain.library_rows(given, decision)
    return has_driver, {row.supplier for row in rows if row.library == CUDA}


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("probe", lambda: {"probe/__init__.py": OPENS}),
        ("runtime-gpu", lambda: ASIDE),
        ("runtime-cuda", lambda: ASIDE),
        ("cuda-bindings", lambda: {"_a.abi3.so": native(CUDA)}),
        ("linked", lambda: {"_a.abi3.so": library("_a.abi3.so", needs=[CUDA])}),
        ("triton", lambda: {"triton/__init__.py": ""}),
    ],
)
def test_why_shows_what_brings_the_driver_in_and_without_keeps_it_out(tmp_path, name, files):
    assert driver_of(tmp_path, name, files()) == (True, {"driver"})
    without = {name: {"without": ["libcuda*"]}}
    assert driver_of(tmp_path, name, files(), packages=without) == (False, {"none"})


@pytest.mark.parametrize("files", [lambda: ASIDE, lambda: {"_a.abi3.so": native(CUDA)}])
def test_a_name_alone_brings_no_driver_until_a_setting_asks(tmp_path, files):
    assert driver_of(tmp_path, "runtime", files()) == (False, {"none"})
    asked = {"system-libraries": [CUDA]}
    assert driver_of(tmp_path, "runtime", files(), **asked) == (True, {"driver"})
    assert driver_of(tmp_path, "runtime", files(), packages={"runtime": asked}) == (
        True,
        {"driver"},
    )


def test_an_image_asks_for_gpus_only_with_the_gpu_driver(project, index, tmp_path):
    def asks_for_gpus():
        variables = images.config(project.build(".#default.image"))["config"]["Env"]
        return "NVIDIA_VISIBLE_DEVICES=all" in variables

    odbc = {"database.libs/libodbc-0123abcd.so.2": library("libodbc-0123abcd.so.2")}
    index.add(wheel("runtime", ASIDE), wheel("database", odbc))
    project.create(["runtime", "database"], index=index).gen2nix("update")
    assert not asks_for_gpus()
    (row,) = project.json("why", CUDA)
    assert (row["supplier"], "runtime/tools/tune.py" in row["reason"]) == ("none", True)
    assert [row["supplier"] for row in project.json("why", "database")] == ["driver"]

    project.set(f'system-libraries = ["{CUDA}"]')
    environment = project.update_and_build()
    assert asks_for_gpus()
    (tmp_path / CUDA).write_bytes(library(CUDA, "cuInit", 7))
    code = "from runtime.tools import tune; print(tune.start().cuInit())"
    assert python(environment, code, {"GEN2NIX_DRIVER_PATH": tmp_path}) == "7"


def test_facts_that_do_not_judge_the_drivers_name_are_gathered_again(project, index):
    index.add(wheel("probe", {"probe.py": OPENS}))
    project.create(["probe"], index=index).gen2nix("update")
    facts = json.loads((project.generated / "facts.json").read_text())
    for known in facts["files"]["probe"].values():
        del known["drivers"]
    project.write({"nix/generated/facts.json": json.dumps(facts)})
    project.gen2nix("update")
    assert [row["supplier"] for row in project.json("why", CUDA)] == ["driver"]
