"""Seeded property tests of the Nix and JSON that gen2nix writes."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st
from support.project import nix_library, run

from gen2nix.model.plan import Entry
from gen2nix.output import render
from gen2nix.output.render import to_json
from gen2nix.tools import nix

TRICKY = st.lists(
    st.sampled_from(
        ["${", "$", "{", "}", "''", '"', "\\", "\n", "\r", " ", "é", "a", "#", "%", "!"]
    )
).map("".join)
VALUES = st.recursive(
    TRICKY | st.integers(-9, 9) | st.booleans() | st.none(),
    lambda inner: (
        st.lists(inner)
        | st.dictionaries(TRICKY | st.sampled_from(["in", "or", "a-b", "1a"]), inner)
    ),
)


@settings(max_examples=40)
@given(VALUES, TRICKY)
def test_nix_reads_back_what_we_write(value, text):
    rendered = render.to_nix({"value": value, "entry": Entry(comment=text, version=text)})
    expression = (
        f"({rendered}) // {{ name = {nix_library()}.util.storeName {render.nix_string(text)}; }}"
    )
    result = json.loads(run(["nix", "eval", "--impure", "--json", "--expr", expression]).stdout)
    assert result == {"value": value, "entry": {"version": text}, "name": nix.store_name(text)}
    assert json.loads(to_json(value)) == value
