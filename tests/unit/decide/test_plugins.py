"""Which files of a wheel are optional, and which of its alternatives is linked."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.facts import decision_for, node

from gen2nix.model.errors import Gen2nixError
from gen2nix.model.settings import Rules


@pytest.mark.parametrize(
    ("files", "optional"),
    [
        ({"_a.abi3.so": [], "libextra.so": ["libno.so"]}, ["a/libextra.so"]),
        ({"libv_cpu.so": [], "libv_rocm.so": ["libno.so"]}, ["a/libv_rocm.so"]),
        ({"_a.abi3.so": [], "x/_a.abi3.so": ["libmpi.so.40"]}, ["a/x/_a.abi3.so"]),
        ({"_a.abi3.so": [], "_b.abi3.so": ["libno.so"]}, None),
        ({"x_cu13.so": ["libz.so.1"], "x_cu12.so": ["libz.so.0"]}, ["a/x_cu12.so"]),
        ({"x_cu13.so": ["libz.so.1"], "x.so": ["libz.so.0"]}, ["a/x.so"]),
        ({"x_cu13.so": ["libz.so.1"], "x_cu12.so": ["libno.so"]}, None),
        ({"x.so": ["libno.so.1"], "libno.so.1": [], "y.so": ["libno.so.2"]}, None),
        ({"_a.abi3.so": ["libcore.so"], "libcore.so": ["libno.so"]}, None),
        ({"libone.so": [], "libtwo.so": ["libno.so"]}, None),
    ],
)
def test_what_counts_as_an_optional_plugin(files, optional):
    if optional:
        assert list(decision_for([node("a", files)]).links["a"].plugins) == optional
    else:
        with pytest.raises(Gen2nixError, match=r"needs libno\.so"):
            decision_for([node("a", files)])


def versions(name, *majors):
    return node(name, {f"libcore{major}.so": [f"libavcodec.so.{major}"] for major in majors})


@given(st.lists(st.sets(st.sampled_from([1, 58, 60, 61, 62]), min_size=1), min_size=1, max_size=3))
def test_wheels_with_a_file_for_each_version_agree_on_one(choices):
    nodes = [versions(f"p{number}", 2, 60, *majors) for number, majors in enumerate(choices)]
    shared = set.intersection(*({60, *majors} for majors in choices))
    assert decision_for(nodes).system_libraries() == {f"libavcodec.so.{max(shared)}"}


def test_without_passes_a_version_over():
    both = replace(versions("a", 61, 62), rules=Rules(without=["ffmpeg-8"]))
    assert decision_for([both]).system_libraries() == {"libavcodec.so.61"}
