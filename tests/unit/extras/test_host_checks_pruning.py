"""What `doctor` says of a GPU whose kernels `prune-gpus` left out."""

import pytest

from gen2nix.extras import host_checks


@pytest.mark.parametrize(("target", "status"), [("sm_90", "ok"), ("sm_103", "fail")])
def test_doctor_fails_on_a_gpu_whose_kernels_were_pruned(target, status):
    report = {
        "driver": "/d",
        "cuda": "13.0",
        "launched": [],
        "gpus": [{"name": "G", "target": target}],
    }
    results = host_checks.check_gpu(report, "13.0", {}, True, {"loose": ["sm_100f"]})
    assert [result.status for result in results if result.check == "kernels"] == [status]
