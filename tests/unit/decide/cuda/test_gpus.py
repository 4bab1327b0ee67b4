"""What the `gpus` setting tells nvcc, torch and FlashInfer."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.facts import architectures_of, gpu_targets, node, packages

from gen2nix.decide.cuda import gpus
from gen2nix.decide.cuda.coverage import GpuCode
from gen2nix.decide.cuda.gpus import pruning
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.facts import Facts, Source
from gen2nix.model.packages import Build
from gen2nix.model.record import TrialResult


@pytest.mark.parametrize(
    ("wanted", "release", "for_nvcc", "for_torch", "for_flashinfer", "warning"),
    [
        ("sm_90 sm_103a sm_80", "13.0", "80;90;103a", "8.0;9.0;10.3a", "8.0 9.0a 10.3a", None),
        ("sm_100f sm_100", "13.0", "100f", "10.0", "10.0f", None),
        ("sm_107", "13.4", "107", "10.3", "10.7a", None),
        ("sm_107", "13.0", "103", "10.3", "10.3f", "has no sm_107, so it compiles for sm_103"),
        ("sm_89", "13.0", "89", "8.9", "8.9", None),
        ("sm_101", "13.0", "110", "11.0", "11.0a", "has no sm_101, so it compiles for sm_110"),
        ("sm_70 sm_90", "13.0", "90", "9.0", "9.0a", "has no sm_70, so it is left out"),
        ("sm_70", "12.8", "70", "7.0", "7.0", None),
        ("sm_130", "14.0", "130", "13.0", "13.0a", None),
    ],
)
def test_gpus_are_translated(wanted, release, for_nvcc, for_torch, for_flashinfer, warning):
    targets = gpu_targets(wanted, release)
    names = ("CUDAARCHS", "TORCH_CUDA_ARCH_LIST", "FLASHINFER_CUDA_ARCH_LIST")
    assert [targets.variables[name] for name in names] == [for_nvcc, for_torch, for_flashinfer]
    if warning:
        (message,) = targets.warnings
        assert warning in message
    else:
        assert targets.warnings == []


def test_flashinfer_is_never_told_an_earlier_chip_whose_code_would_not_load():
    targets = gpu_targets("sm_90 sm_103a", "12.8")
    assert targets.variables["CUDAARCHS"] == "90;100"
    assert targets.variables["TORCH_CUDA_ARCH_LIST"] == "9.0;10.0"
    assert targets.variables["FLASHINFER_CUDA_ARCH_LIST"] == "9.0a"
    assert "has no sm_103a, so it compiles for sm_100" in targets.warnings[0]
    assert "FlashInfer cannot compile for sm_103a" in targets.warnings[1]
    environment = packages([node("flashinfer-python", {})], precompile=["sampling"])
    with pytest.raises(Gen2nixError, match="`precompile` cannot build for sm_103a"):
        gpus.kernels_to_precompile(environment, targets)


@pytest.mark.parametrize(("jit", "told"), [(False, {"VLLM_HAS_FLASHINFER_CUBIN": "1"}), (True, {})])
def test_vllm_is_told_to_use_flashinfer_where_it_would_find_no_nvcc(jit, told):
    nodes = [node("flashinfer-python", {}), node("vllm", {})]
    environment = packages(nodes, precompile=["sampling"], jit=jit)
    assert gpus.kernels_to_precompile(environment, gpu_targets("sm_90", "13.0")).variables == told


def test_a_torch_that_knows_a_chip_is_told_of_it():
    assert gpu_targets("sm_107a", "13.4", "2.14.0").variables["TORCH_CUDA_ARCH_LIST"] == "10.7a"


@given(
    st.lists(st.from_regex(r"sm_([5-9]|1[0-2])[0-9][af]?", fullmatch=True), min_size=1, max_size=4),
    st.sampled_from(["12.0", "12.6", "12.8", "12.9", "13.0", "13.2", "13.4"]),
)
def test_each_wanted_gpu_gets_code_that_runs_or_a_warning(wanted, release):
    targets = gpu_targets(" ".join(wanted), release)
    codes = [GpuCode.parse(architecture) for architecture in targets.architectures]
    for gpu in wanted:
        runs = any(code.runs_on(GpuCode.parse(gpu), release) for code in codes)
        is_left_out = any(f"no {gpu}, so it is left out" in warning for warning in targets.warnings)
        assert runs != is_left_out


def test_gpus_that_nvcc_lacks_are_refused_only_where_a_source_must_be_compiled():
    wheels = packages([], gpus=["sm_70"])
    assert gpus.targets(wheels, "13.0", architectures_of("13.0")).variables == {}
    source = Source(backend="b", requires=(), languages=("cuda",))
    build = Build(source, [], {}, {}, "", (), TrialResult(cache_key=""))
    with pytest.raises(Gen2nixError, match=r"kernel is built from CUDA source.*none of sm_70"):
        gpus.targets(replace(wheels, builds={"kernel": build}), "13.0", architectures_of("13.0"))


architectures = st.lists(st.from_regex(r"sm_([7-9]|1[0-2])[0-3][af]?", fullmatch=True), min_size=1)


@given(architectures, architectures)
def test_nothing_is_pruned_that_a_wanted_gpu_runs(cubins, gpus):
    loose = replace(node("loose", {}), facts=Facts(file="", cubins=tuple(cubins)))
    settings = packages([], gpus=gpus, **{"prune-gpus": True}).settings
    pruned = pruning(loose, settings, "13.0").architectures
    running = set()
    for cubin in cubins:
        if any(GpuCode.parse(cubin).runs_on(GpuCode.parse(gpu), "13.0") for gpu in gpus):
            running.add(cubin)
    assert running.isdisjoint(pruned)
    assert any(gpu.endswith("f") for gpu in gpus) or running | set(pruned) == set(cubins)
