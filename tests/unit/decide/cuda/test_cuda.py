"""Whether the provider or the wheel supplies a CUDA component."""

import pytest
from support.facts import decision_for, node, packages

from gen2nix.decide import needs
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.needs import Solved

RUNTIME = node("nvidia-cuda-runtime", {"libcudart.so.13": []}, "13.0.96")
CUBLAS = node("nvidia-cublas", {"libcublas.so.13": [], "libhelper.so": []}, "13.1.0.3")


def toolkit(version="13.1.0.3", soname="libcublas.so.13", release="13.0"):
    return Solved({}, release, {"cublas": version}, {"cublas": frozenset([soname])})


@pytest.mark.parametrize(
    ("offer", "setting", "supplier", "words"),
    [
        (toolkit(), "auto", "system", "no older"),
        (toolkit("13.1.10.0"), "auto", "system", "no older"),
        (toolkit("13.0.0.19"), "auto", "wheel", "older than"),
        (toolkit(soname="libcublas.so.14"), "auto", "wheel", "has no libcublas.so.13"),
        (toolkit(release="13.1"), "auto", "wheel", "CUDA 13.1, not 13.0"),
        (Solved(), "auto", "wheel", "has no cublas"),
        (toolkit(), "wheel", "wheel", "libraries.cublas"),
        (toolkit("13.0.0.19"), "system", "system", "libraries.cublas"),
    ],
)
def test_a_toolkit_component(offer, setting, supplier, words):
    choice = decision_for([RUNTIME, CUBLAS], offer, libraries={"cublas": setting}).components[
        CUBLAS.id
    ]
    assert choice.supplier == supplier
    assert words in choice.reason
    assert bool(choice.warning) == (setting == "system")


@pytest.mark.parametrize(
    ("libraries", "words"),
    [
        ({"cublas": "system"}, "cannot work: .* has no libcublas.so.13"),
        ({"cublass": "wheel"}, "Did you mean 'cublas'"),
    ],
)
def test_a_choice_that_cannot_work_is_an_error(libraries, words):
    with pytest.raises(Gen2nixError, match=words):
        decision_for([RUNTIME, CUBLAS], toolkit(soname="libcublas.so.14"), libraries=libraries)


def test_the_release_is_that_of_the_runtime_which_torch_links():
    old = node("nvidia-cuda-runtime-cu12", {"libcudart.so.12": []}, "12.8.90")
    decision = decision_for(
        [RUNTIME, old, CUBLAS, node("torch", {"libtorch.so": ["libcudart.so.12"]})], toolkit()
    )
    assert decision.cuda == "12.8"
    assert decision.components[CUBLAS.id].reason == "the wheel is not of CUDA 12.8"


def test_without_wheels_the_provider_supplies_cuda():
    decision = decision_for([node("a", {"_a.abi3.so": ["libcublas.so.12", "libcuda.so.1"]})])
    assert (decision.cuda, decision.system_libraries()) == ("12.8", {"libcublas.so.12"})
    assert decision.links["a"].supplies["libcuda.so.1"].supplier == "driver"


def test_a_misspelt_key_of_libraries_fails_before_any_provider_is_asked():
    with pytest.raises(Gen2nixError, match="Did you mean 'cublas'"):
        needs.find(packages([RUNTIME, CUBLAS], libraries={"cublass": "wheel"}))


def test_the_toolkit_has_nvtx_2_only_before_cuda_12_9():
    def supplier(version):
        runtime = node("nvidia-cuda-runtime-cu12", {"libcudart.so.12": []}, version)
        decision = decision_for([runtime, node("a", {"a.so": ["libnvToolsExt.so.1"]})])
        return decision.links["a"].supplies["libnvToolsExt.so.1"].supplier

    assert supplier("12.8.90") == "system"
    with pytest.raises(Gen2nixError, match=r"libnvToolsExt\.so\.1, which no wheel has"):
        supplier("12.9.79")
