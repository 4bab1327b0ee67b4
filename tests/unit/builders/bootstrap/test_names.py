import pytest
from hypothesis import given
from hypothesis import strategies as st

from gen2nix.builders.bootstrap import names

PATHS = st.builds(
    "a/{}/{}".format,
    st.sampled_from(["rhel8", "debian_ubuntu", "manylinux_2_28", "el9", "core", "model9"]),
    st.sampled_from(["liba.so", "libb.so", "liba-suse15.so"]),
)


@pytest.mark.parametrize(
    ("first", "second", "are_copies"),
    [
        ("a/debian_ubuntu/x86_64/liba.so.2", "a/rhel/x86_64/liba.so.2", True),
        ("a/liba-ubuntu22.04.so", "a/liba-el9.so", True),
        ("a/manylinux_2_17/b.so", "a/musl/b.so", True),
        ("a/linalg/_core.so", "a/sparse/_core.so", False),
        ("a/model9/_core.so", "a/model8/_core.so", False),
        ("a/rhel/liba.so", "a/suse/libb.so", False),
    ],
)
def test_copies_differ_only_in_a_distribution(first, second, are_copies):
    assert (names.without_distribution(first) == names.without_distribution(second)) == are_copies


@given(st.sets(PATHS), st.sets(PATHS))
def test_a_failure_is_excused_only_by_a_working_copy(failing, others):
    unreplaced = names.unreplaced(failing, failing | others)
    assert set(names.unreplaced(failing, failing)) == failing
    for path in failing - set(unreplaced):
        assert names.without_distribution(path) in map(names.without_distribution, others - failing)
