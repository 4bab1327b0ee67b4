"""What `doctor` makes of a host's GPU."""

import pytest
from support.facts import with_kernels

from gen2nix.extras import host_checks

H100 = {
    "driver": "/d",
    "cuda": "13.0",
    "gpus": [{"name": "H100", "target": "sm_90"}],
    "launched": ["kernel"],
}


@pytest.mark.parametrize(
    ("report", "kernels", "has_device", "failure"),
    [
        (H100, "sm_90", True, None),
        ({"error": "no libcuda"}, "sm_90", False, None),
        ({"error": "no libcuda"}, "sm_90", True, ("driver", "GEN2NIX_DRIVER_PATH")),
        ({"driver": "/d", "error": "cuInit"}, "sm_90", True, ("driver", "nvidia-smi")),
        (H100 | {"cuda": "12.8"}, "sm_90", True, ("driver", "580.65.06")),
        (H100, "sm_80", True, ("kernels", "gpus --target sm_90")),
        (H100 | {"error": "out of memory"}, "sm_90", True, ("launch", "nvidia-smi")),
    ],
)
def test_each_failure_of_doctor_has_its_remedy(report, kernels, has_device, failure):
    findings = host_checks.check_gpu(report, "13.0", {"a": with_kernels([kernels])}, has_device)
    failed = [finding for finding in findings if finding.status == "fail"]
    if failure:
        check, remedy = failure
        assert [finding.check for finding in failed] == [check]
        assert remedy in failed[0].remedy
    else:
        assert failed == []


@pytest.mark.parametrize(
    ("driver", "kernels", "status"),
    [("13.0", "compute_80 sm_80", "fail"), ("13.2", "compute_80", "ok"), ("13.0", "sm_90", "ok")],
)
def test_ptx_counts_only_on_a_driver_that_can_compile_it(driver, kernels, status):
    report = H100 | {"cuda": driver}
    findings = host_checks.check_gpu(report, "13.2", {"a": with_kernels([kernels])}, True)
    (finding,) = [finding for finding in findings if finding.check == "kernels"]
    assert finding.status == status
    assert ("a driver for CUDA 13.2" in (finding.remedy or "")) == (status == "fail")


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
