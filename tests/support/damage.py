"""Random changes to the bytes of a file, for fuzzing."""

from hypothesis import strategies as st

DAMAGE = st.lists(st.tuples(st.integers(0, 2**16), st.integers(0, 255)), min_size=1, max_size=8)


def damaged(data, changes):
    result = bytearray(data)
    for position, value in changes:
        result[position % len(result)] = value
    return bytes(result)
