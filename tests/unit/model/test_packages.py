import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.facts import node, packages

from gen2nix.model.packages import Target

BEST_FIRST = [
    "a-1-10-cp312-cp312-manylinux_2_34_x86_64.whl",
    "a-1-9-cp312-cp312-manylinux_2_34_x86_64.whl",
    "a-1-cp312-cp312-manylinux_2_34_x86_64.whl",
    "a-1-cp312-cp312-manylinux2014_x86_64.whl",
    "a-1-cp312-cp312-linux_x86_64.whl",
    "a-1-cp38-abi3-manylinux_2_28_x86_64.whl",
    "a-1-py3-none-any.whl",
]
UNFIT = [
    "a-1-cp312-cp312-manylinux_2_35_x86_64.whl",
    "a-1-cp312-cp312-musllinux_1_2_x86_64.whl",
    "a-1-cp313-cp313t-manylinux_2_17_x86_64.whl",
    "a-1-cp312-cp312-ios_13_0_x86_64_iphonesimulator.whl",
    "any.whl",
]


@given(st.lists(st.sampled_from(BEST_FIRST + UNFIT)))
def test_the_best_wheel_wins_in_any_order(offered):
    expected = next((name for name in BEST_FIRST if name in offered), None)
    assert Target("3.12", "x86_64-linux", "2.34").best_wheel(offered) == expected


def test_cython_brings_the_compilers_only_if_the_project_asks_for_it():
    nodes = [node("cython", {}), node("other", {})]
    assert packages(nodes).jit
    assert not packages(nodes, {"other": {"cython"}}).jit
    assert not packages(nodes, jit=False).jit


@pytest.mark.parametrize(("macos", "darwin"), [("13.0", 22), ("15.4", 24), ("26.0", 25)])
def test_markers_see_the_kernel_of_that_macos(macos, darwin):
    """PyObjC asks for each framework so."""
    target = Target("3.12", "aarch64-darwin", macos)
    assert target.accepts(f"platform_release >= '{darwin}.0'")
    assert not target.accepts(f"platform_release >= '{darwin + 1}.0'")
