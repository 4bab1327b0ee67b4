"""The relocation of conda packages."""

from hypothesis import given
from hypothesis import strategies as st

from gen2nix.builders.bootstrap import conda


@given(st.lists(st.sampled_from([b"/old/prefix", b"/lib", b":", b"\0"])).map(b"".join))
def test_a_prefix_is_replaced_without_moving_anything(data):
    result = conda.replace_in_binary(data, b"/old/prefix", b"/new")
    assert len(result) == len(data)
    strings = [string for string in data.split(b"\0") if string]
    expected = [string.replace(b"/old/prefix", b"/new") for string in strings]
    assert [string for string in result.split(b"\0") if string] == expected
