"""Stored facts stay readable when inspection learns to find more."""

import pytest

from gen2nix.model.facts import Facts


@pytest.mark.parametrize("more", [{}, {"manifests": ["Cargo.toml"], "toolchain": {}}])
def test_what_stored_facts_lack_is_empty(more):
    source = {"backend": "maturin", "requires": ["maturin"]} | more
    facts = Facts.model_validate({"file": "a-1.0.tar.gz", "source": source})
    assert facts.hints == facts.opens == facts.drivers == facts.source.routed == ()
    assert facts.size == 0
