"""What becomes of a need that the provider lacks."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.facts import decision_for, node, packages

from gen2nix.decide import explain
from gen2nix.model.needs import Solved
from gen2nix.model.settings import Rules

PLUGIN = {"_a.abi3.so": [], "plugins/libsound.so": ["libportaudio.so.2"]}


def lacking(rules=None, files=None, **facts):
    """Returns what a package lacks with a provider that has nothing, and the rows of `why`."""
    user = replace(node("a", files or {}, **facts), rules=Rules(**rules or {}))
    decision = decision_for([user], Solved(absences={"libportaudio.so.2": "it is gone"}))
    rows = explain.library_rows(packages([user]), decision)
    unmet = [(need.name, need.is_settled) for need in decision.unmet]
    return unmet, {row.library: row.reason for row in rows if row.supplier == "none"}


@pytest.mark.parametrize("user", [{"loads": ("libportaudio.so",)}, {"files": PLUGIN}])
def test_an_optional_need_that_the_provider_lacks_is_reported_until_it_is_settled(user):
    name = "libportaudio.so.2"
    assert lacking(**user) == ([(name, False)], {name: "it is gone"})
    assert lacking({"ignore-missing": ["libportaudio*"]}, **user) == (
        [(name, True)],
        {name: "it is gone, and ignore-missing names it"},
    )


def test_why_shows_what_no_provider_was_asked_for():
    ignored = lacking({"ignore-missing": ["libno.so"]}, {"_a.abi3.so": ["libno.so"]})
    assert ignored == ([], {"libno.so": "ignore-missing names it"})
    unmet, rows = lacking(loads=("libtbb.so.12",))
    assert unmet == []
    assert "only system-libraries brings in" in rows["libtbb.so.12"]


@given(st.sets(st.sampled_from(["libpq.so.5", "libxml2.so.2", "libxml2.so.16", "libnuma.so.1"])))
def test_each_opened_library_is_either_supplied_or_reported(offered):
    user = node("a", {}, loads=("libpq.so", "libxml2.so", "libnuma.so.1"))
    decision = decision_for([user], Solved(dict.fromkeys(offered, "libraries")))
    supplied = list(decision.links["a"].loads)
    reported = [need.name for need in decision.unmet]
    assert set(supplied) <= offered
    assert offered.isdisjoint(reported)
    stems = [soname.partition(".")[0] for soname in supplied + reported]
    assert sorted(stems) == ["libnuma", "libpq", "libxml2"]
