"""`prune-gpus`, `gen2nix kernels`, and the settings of `precompile`. test_vllm.py compiles."""

import tomllib

import pytest
from support.project import Project, python
from support.wheels import wheel

CUBINS = ["a_sm80", "a_sm_86", "aSm90a_b", "a_sm100f", "a_sm103a", "nameless"]
LISTING = """
import importlib.metadata, loose, os
recorded = sorted(file.stem for file in importlib.metadata.files("loose") if file.suffix == ".cubin")
assert recorded == sorted(name.removesuffix(".cubin") for name in os.listdir(loose.__path__[0]))
print(*recorded)
"""


def test_pruning_leaves_what_the_gpus_run_and_the_reports_know(project, index):
    index.add(wheel("loose", {f"loose/{name}.cubin": name for name in CUBINS}))
    project.create(["loose"], index=index).set('gpus = ["sm_90", "sm_89"]')
    assert python(project.update_and_build(), LISTING).split() == sorted(CUBINS)
    report = project.json("gpus", "--target", "sm_100")
    assert report["packages"][0]["status"] == {"sm_100": "native"}

    project.set("prune-gpus = true")
    kept = ["aSm90a_b", "a_sm80", "a_sm_86", "nameless"]
    assert python(project.update_and_build(), LISTING).split() == kept
    assert project.json("gpus")["packages"][0]["status"] == {"sm_90": "native", "sm_89": "native"}
    report = project.json("gpus", "--target", "sm_100", "--target", "sm_120", status=1)
    assert report["packages"][0]["status"] == {"sm_100": "pruned", "sm_120": "unused"}
    assert "Add that to `gpus`" in project.gen2nix("gpus", "--target", "sm_103", status=1).stdout


@pytest.mark.parametrize(
    ("dependency", "setting", "message"),
    [
        ("other", "prune-gpus = true", "which GPUs to keep"),
        ("other", 'precompile = ["sampling"]', "has no flashinfer-python"),
        ("flashinfer-python", 'precompile = ["sampling"]', "needs GPUs that nvcc compiles for"),
        ("other", 'precompile = ["../a"]', 'should look like "sampling"'),
    ],
)
def test_a_setting_that_cannot_work_is_refused(project, index, dependency, setting, message):
    index.add(wheel(dependency, {}))
    project.create([dependency], index=index).set(setting)
    assert message in project.gen2nix("update", status=2).stderr


def test_the_list_comes_from_the_caches_of_runs(tmp_path):
    home = Project(tmp_path)
    variables = {"HOME": str(tmp_path), "XDG_CACHE_HOME": ""}
    assert "compiled nothing" in home.gen2nix("kernels", env=variables, status=2).stderr
    ours = ".cache/gen2nix/jit/0/flashinfer/.cache/flashinfer/0.6.12/90a/cached_ops"
    plain = ".cache/flashinfer/0.6.12/90a/cached_ops"
    files = [f"{ours}/sampling/sampling.so", f"{ours}/failed/build.ninja", f"{plain}/rope/rope.so"]
    home.write(dict.fromkeys(files, ""))
    assert home.json("kernels", ".cache/flashinfer") == {"precompile": ["rope"]}
    home.write({"pyproject.toml": '[tool.gen2nix]\nprecompile = ["norm"]'})
    listed = tomllib.loads(home.gen2nix("kernels", env=variables).stdout)
    assert listed == {"precompile": ["norm", "rope", "sampling"]}
