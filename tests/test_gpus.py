"""Which kernels run where, what `doctor` makes of a host, and CUDA sources."""

import pytest
from support.project import closure, python
from support.wheels import compile_c, sdist

from gen2nix.gpu import coverage
from gen2nix.host import checks
from gen2nix.inspection import fatbin
from gen2nix.model.facts import ElfFile, Facts
from gen2nix.nixlib.steps.bootstrap import elf


def facts(*files):
    return Facts(
        file="a",
        elf=tuple(ElfFile(path=str(n), kernels=dict.fromkeys(k, 1)) for n, k in enumerate(files)),
    )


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
    assert coverage.status(facts(*files), target, jit=False) == status


H100 = {
    "driver": "/d",
    "cuda": "13.0",
    "gpus": [{"name": "H100", "target": "sm_90"}],
    "launched": ["it"],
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
    found = checks.check_gpu(report, "13.0", {"a": facts([kernels])}, has_device)
    failed = [
        (it.check, failure and failure[1] in it.remedy) for it in found if it.status == "fail"
    ]
    assert failed == ([(failure[0], True)] if failure else [])


SETUP = """
import os, subprocess, sys
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

class Build(build_ext):
    def build_extension(self, extension):
        if os.getenv("KERNEL_FORCE_BUILD") != "TRUE":
            sys.exit("this would download a wheel")
        target = self.get_ext_fullpath(extension.name)
        os.makedirs(os.path.dirname(target), exist_ok=True)
        nvcc = os.getenv("PYTORCH_NVCC", os.environ["CUDA_HOME"] + "/bin/nvcc")
        flags = "-shared -Xcompiler -fPIC -cudart shared -gencode arch=compute_75,code=sm_75".split()
        subprocess.run([nvcc, *flags, "kernel.cu", "-o", target], check=True)

setup(name="kernel", version="1.0", ext_modules=[Extension("kernel", [])], cmdclass={"build_ext": Build})
"""
KERNEL = """
__global__ void twice(float *x) { x[threadIdx.x] *= 2; }
extern "C" int version() { int v; cudaRuntimeGetVersion(&v); return v; }
"""


def test_a_cuda_extension_builds_from_its_sdist_for_the_gpus_setting(project, index, tmp_path):
    index.add(sdist("kernel", {"setup.py": SETUP, "kernel.cu": KERNEL}))
    project.create(["kernel", "nvidia-cuda-runtime==13.0.96"], index=index).set('gpus = ["sm_90"]')
    environment = project.update_and_build()
    code = "import ctypes, importlib.util as u; print(ctypes.CDLL(u.find_spec('kernel').origin).version())"
    assert python(environment, code) == "13000"
    with next(environment.glob("lib/*/site-packages/kernel.*.so")).open("rb") as stream:
        assert list(fatbin.read(stream, *elf.read(stream).fatbin)) == ["sm_90"]
    assert not [
        path for path in closure(environment) if "cuda-toolkit" in path or "compilers" in path
    ]

    (tmp_path / "libcuda.so.1").write_bytes(
        compile_c("int cuInit() { return 100; } void cuGetErrorName() {}")
    )
    report = project.json("doctor", env={"GEN2NIX_DRIVER_PATH": str(tmp_path)}, status=1)
    (failure,) = [check for check in report["checks"] if check["status"] == "fail"]
    assert failure["detail"] == f"{tmp_path}/libcuda.so.1 does not start: cuInit gave error (100)"
