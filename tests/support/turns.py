"""Divides the slow tests into turns, so that CI runs a few of them for each commit."""

import math

MOST_TESTS_IN_A_TURN = 4


def choose(tests, commit):
    """Returns the tests whose turn it is. `commit` is the commit's hash, as a number."""
    if not tests:
        return []
    turns = math.ceil(len(tests) / MOST_TESTS_IN_A_TURN)
    # A stride gives each turn tests of several files, and so work for each xdist worker.
    return sorted(tests)[commit % turns :: turns]
