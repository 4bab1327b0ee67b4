"""Packages that link one another are joined."""

from hypothesis import given
from hypothesis import strategies as st

from gen2nix.decide import cycles
from gen2nix.model.packages import reachable


@given(st.dictionaries(st.sampled_from("abcdef"), st.sets(st.sampled_from("abcdef"))))
def test_no_cycle_is_left_once_each_is_joined(links):
    groups = cycles.find(links)
    leaders = {}
    for group in groups:
        leaders |= dict.fromkeys(group, group[0])
        for member in group:
            assert set(group) - {member} <= set(reachable(member, links))

    joined = {}
    for package, others in links.items():
        leader = leaders.get(package, package)
        linked_leaders = {leaders.get(other, other) for other in others}
        joined.setdefault(leader, set()).update(linked_leaders - {leader})
    for package, others in joined.items():
        for other in others:
            assert package not in reachable(other, joined)
