"""How a step deals its work out to the cores."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gen2nix.builders.bootstrap import job
from gen2nix.builders.bootstrap.job import BuildError, Job


@given(st.lists(st.integers(1, 500)), st.integers(1, 100), st.integers(100, 400))
def test_batches_hold_each_item_once_and_differ_by_one_item_at_most(weights, least, most):
    weighed = [(weight, index) for index, weight in enumerate(weights)]
    dealt = []
    totals = []
    for batch in job.batches(weighed, least, most):
        dealt += batch
        totals.append(sum(weights[index] for index in batch))
    assert sorted(dealt) == list(range(len(weights)))
    assert all(totals)
    assert all(0 <= totals[0] - total <= max(weights) for total in totals)
    assert all(total < 2 * most + max(weights) for total in totals)


class ExampleJob(Job):
    build_inputs: list[Path]
    driver_stub: Path | None
    flags: list[str] = []


def test_a_record_converts_its_attributes_and_passes_over_others():
    job = ExampleJob({"buildInputs": ["/a"], "driverStub": "", "meta": {}}, Path(), Path())
    assert (job.build_inputs, job.driver_stub, job.flags) == ([Path("/a")], None, [])
    with pytest.raises(BuildError, match="`buildInputs` has 1 for a Path"):
        ExampleJob({"buildInputs": [1], "driverStub": ""}, Path(), Path())
