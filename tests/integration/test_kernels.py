"""`prune-gpus`, `gen2nix kernels`, and `precompile`. test_vllm.py has the real FlashInfer."""

import re
import tomllib

import pytest
from support.flashinfer import flashinfer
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
    assert "pyproject.toml has changed" in project.gen2nix("gpus", status=2).stderr
    assert "this shows the last plan" in project.gen2nix("why").stderr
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


def test_the_build_fails_unless_a_kernel_is_really_found(project, index):
    runtime = ["nvidia-cuda-runtime==13.0.96"]
    index.add(flashinfer("1.0", requires=runtime))
    index.add(flashinfer("2.0", looks_in="env.MOVED", requires=runtime))
    uses = (
        "import os\ndef has_flashinfer(): return os.environ.get('VLLM_HAS_FLASHINFER_CUBIN') == '1'"
    )
    index.add(wheel("vllm", {"vllm/utils/flashinfer.py": uses}))
    index.add(
        wheel("vllm", {"vllm/utils/flashinfer.py": uses.replace("VLLM_", "NEW_")}, version="2.0")
    )
    project.create(["flashinfer-python==1.0", "vllm==1.0"], index=index)
    project.set('gpus = ["sm_90"]\njit = false\nprecompile = ["prefill_64_fa3_paged"]')
    code = """
from flashinfer.jit.core import gen_jit_spec
print([gen_jit_spec(name, []).is_aot for name in ("prefill_64_fa3_paged", "shipped", "other")])
"""
    assert python(project.update_and_build(), code) == "[True, True, False]"

    failures = {
        "vllm": "vLLM 2.0 turns FlashInfer off",
        "flashinfer-python": "FlashInfer 2.0 does not take 'prefill_64_fa3_paged' from the store",
    }
    for name, message in failures.items():
        project.edit(f"{name}==1.0", f"{name}==2.0")
        project.gen2nix("update")
        assert message in project.nix("build", "--no-link", "-L", status=1).stderr


def test_update_says_how_to_pin_the_kernels_that_flashinfer_would_download(project, index):
    own_index = index.beside("whl")
    index.add(flashinfer("1.0"))
    for version in ("1.0", "2.0"):
        own_index.add(
            wheel("flashinfer-cubin", {"cubins/a_sm100f.cubin": version}, version=version)
        )
    project.create(["flashinfer-python"], index=index).set("jit = false")
    advice = re.search(r"run `uv (add .*=)https://\S+`", project.gen2nix("update").stderr)
    project.uv(*f"{advice[1]}{own_index.url}".split(), "--no-sync")
    cubin = project.update_and_build() / "lib/python3.12/site-packages/cubins/a_sm100f.cubin"
    assert cubin.read_text() == "1.0"

    project.edit("flashinfer-cubin==1.0", "flashinfer-cubin==2.0")
    message = project.gen2nix("update", status=2).stderr
    assert "flashinfer-python 1.0 does not use flashinfer-cubin 2.0" in message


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
