"""Which wheel, if any, supplies a library."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.facts import decision_for, node

from gen2nix.model.errors import Gen2nixError
from gen2nix.model.settings import Rules


@given(st.sets(st.sampled_from(["user", "dependency", "another"])), st.randoms())
def test_own_wheel_then_dependency_then_any_wheel_then_system(holders, random):
    library = {"libgomp.so.1": []}
    nodes = [node(name, library if name in holders else {}) for name in ("dependency", "another")]
    files = {"_u.abi3.so": ["libgomp.so.1"]}
    if "user" in holders:
        files |= library
    nodes.append(node("user", files))
    random.shuffle(nodes)
    edges = {"user": {"between"}, "between": {"dependency"}}
    supply = decision_for(nodes, dependencies=edges).links["user"].supplies["libgomp.so.1"]
    preference = ["user", "dependency", "another"]
    assert supply.package == min(holders, key=preference.index, default=None)


def test_one_wheels_libstdcxx_does_not_serve_the_others():
    nodes = [node("a", {"libstdc++.so.6": []}), node("b", {"_b.abi3.so": ["libstdc++.so.6"]})]
    assert decision_for(nodes).links["b"].system_libraries() == ["libstdc++.so.6"]


def test_without_is_obeyed_or_refused_for_a_library_that_a_file_links():
    def declining(files, **rules):
        return decision_for([replace(node("a", files), rules=Rules(without=["libGL*"], **rules))])

    plugin = declining({"_a.abi3.so": [], "plugins/libqxcb.so": ["libGL.so.1"]})
    assert plugin.system_libraries() == set()
    with pytest.raises(Gen2nixError, match=r"needs libGL\.so\.1, which `without` names"):
        declining({"_a.abi3.so": ["libGL.so.1"]})
    ignoring = declining({"_a.abi3.so": ["libGL.so.1"]}, **{"ignore-missing": ["libGL*"]})
    assert ignoring.system_libraries() == set()
