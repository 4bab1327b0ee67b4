"""Which kernels run on which GPU."""

import pytest
from support.facts import with_kernels

from gen2nix.decide.cuda import coverage


@pytest.mark.parametrize(
    ("files", "target", "status"),
    [
        ([["sm_100"]], "sm_103", "native"),
        ([["sm_100f"]], "sm_103", "native"),
        ([["sm_100", "sm_100a sm_90"]], "sm_103", "missing"),
        ([["sm_100", "sm_90a"], ["sm_90a"]], "sm_103", "native"),
        ([["compute_80 sm_80"]], "sm_103", "ptx"),
        ([["compute_90a"]], "sm_103", "missing"),
        ([["compute_100f"]], "sm_120", "missing"),
        ([["sm_100"], ["sm_80 sm_90"]], "sm_103", "missing"),
        ([["sm_86"]], "sm_80", "missing"),
    ],
)
def test_coverage(files, target, status):
    assert coverage.status(with_kernels(*files), target, jit=False) == status


@pytest.mark.parametrize(
    ("kernels", "target", "release", "status"),
    [
        ("sm_80", "sm_87", "13.0", "missing"),
        ("sm_80", "sm_87", "13.2", "native"),
        ("compute_80 sm_80", "sm_87", "12.8", "ptx"),
        ("sm_87", "sm_89", "13.2", "missing"),
        ("sm_100", "sm_101", "12.9", "missing"),
        ("sm_100f", "sm_101", "13.2", "missing"),
        ("sm_101", "sm_103", "12.9", "missing"),
        ("sm_101a", "sm_110", "12.9", "native"),
    ],
)
def test_jetsons_chips_stand_apart(kernels, target, release, status):
    assert coverage.status(with_kernels([kernels]), target, release, jit=False) == status
