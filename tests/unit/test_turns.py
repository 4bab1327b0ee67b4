"""The choice of the slow tests that CI runs for a commit."""

import hashlib

import pytest
from support import turns

COMMITS = [int(hashlib.sha1(bytes([number])).hexdigest(), 16) for number in range(100)]


def names(count):
    return [f"test_case[{number}]" for number in range(count)]


@pytest.mark.parametrize("count", [0, 1, 4, 5, 21, 40])
def test_every_test_is_chosen_in_some_turn_and_no_turn_is_long(count):
    chosen = set()
    for commit in COMMITS:
        turn = turns.choose(names(count), commit)
        assert len(turn) <= turns.MOST_TESTS_IN_A_TURN
        chosen.update(turn)
    assert chosen == set(names(count))


def test_six_turns_run_each_of_21_tests_once():
    chosen = []
    for commit in range(6):
        chosen += turns.choose(names(21), commit)
    assert sorted(chosen) == sorted(names(21))


def test_the_same_hash_gives_the_same_choice_in_any_order_of_collection():
    tests = names(21)
    for commit in COMMITS:
        assert turns.choose(tests, commit) == turns.choose(tests[::-1], commit)
