"""Which loose kernels `prune-gpus` leaves out."""

from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st
from support.facts import node, packages

from gen2nix.decide.cuda.coverage import GpuCode
from gen2nix.decide.cuda.gpus import pruned_kernels
from gen2nix.model.facts import Facts

architectures = st.lists(st.from_regex(r"sm_([7-9]|1[0-2])[0-3][af]?", fullmatch=True), min_size=1)


@given(architectures, architectures)
def test_nothing_is_pruned_that_a_wanted_gpu_runs(cubins, gpus):
    loose = replace(node("loose", {}), facts=Facts(file="", cubins=tuple(cubins)))
    settings = packages([], gpus=gpus, **{"prune-gpus": True}).settings
    pruned = pruned_kernels(loose, settings, "13.0")
    running = set()
    for cubin in cubins:
        if any(GpuCode.parse(cubin).runs_on(GpuCode.parse(gpu), "13.0") for gpu in gpus):
            running.add(cubin)
    assert running.isdisjoint(pruned)
    assert any(gpu.endswith("f") for gpu in gpus) or running | set(pruned) == set(cubins)
