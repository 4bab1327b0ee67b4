"""Which kernels run where, what `doctor` makes of a host, and CUDA sources."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.facts import node, packages
from support.project import closure, python, run, run_bare
from support.wheels import compile_c, library, sdist

from gen2nix import data
from gen2nix.builders.bootstrap import elf
from gen2nix.decide import needs
from gen2nix.decide.assign import assign
from gen2nix.decide.cuda import coverage, gpus
from gen2nix.decide.cuda.coverage import GpuCode
from gen2nix.extras import host_checks
from gen2nix.inspect import native
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.facts import ElfFile, Facts, Source
from gen2nix.model.needs import Deferred
from gen2nix.model.packages import Build
from gen2nix.model.record import TrialResult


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
    assert coverage.status(facts([kernels]), target, release, jit=False) == status


def targets(wanted, release, torch="2.11.0+cu130"):
    return gpus.targets(packages([node("torch", {}, torch)], gpus=wanted.split()), release)


@pytest.mark.parametrize(
    ("wanted", "release", "for_nvcc", "for_torch", "for_flashinfer", "warning"),
    [
        ("sm_90 sm_103a sm_80", "13.0", "80;90;103a", "8.0;9.0;10.3a", "8.0 9.0a 10.3a", None),
        ("sm_100f sm_100", "13.0", "100f", "10.0", "10.0f", None),
        ("sm_107", "13.4", "107", "10.3", "10.7a", None),
        ("sm_107", "13.0", "103", "10.3", "10.3", "has no sm_107, so it compiles for sm_103"),
        ("sm_103a", "12.8", "100", "10.0", "10.0", "has no sm_103a, so it compiles for sm_100"),
        ("sm_101", "13.0", "110", "11.0", "11.0a", "has no sm_101, so it compiles for sm_110"),
        ("sm_70 sm_90", "13.0", "90", "9.0", "9.0a", "has no sm_70, so it is left out"),
        ("sm_70", "12.8", "70", "7.0", "7.0", None),
        ("sm_130", "14.0", "130", "13.0", "13.0a", None),
    ],
)
def test_gpus_are_translated(wanted, release, for_nvcc, for_torch, for_flashinfer, warning):
    found = targets(wanted, release)
    names = ("CUDAARCHS", "TORCH_CUDA_ARCH_LIST", "FLASHINFER_CUDA_ARCH_LIST")
    assert [found.variables[name] for name in names] == [for_nvcc, for_torch, for_flashinfer]
    assert [warning in it for it in found.warnings] == [True] * bool(warning)


def test_a_torch_that_knows_a_chip_is_told_of_it():
    assert targets("sm_107a", "13.4", "2.14.0").variables["TORCH_CUDA_ARCH_LIST"] == "10.7a"


@given(
    st.lists(st.from_regex(r"sm_([5-9]|1[0-2])[0-9][af]?", fullmatch=True), min_size=1, max_size=4),
    st.sampled_from(sorted(data.cuda().releases)),
)
def test_each_wanted_gpu_gets_code_that_runs_or_a_warning(wanted, release):
    found = targets(" ".join(wanted), release)
    for gpu in wanted:
        runs = any(
            GpuCode.parse(it).runs_on(GpuCode.parse(gpu), release) for it in found.architectures
        )
        assert runs != any(f"no {gpu}, so it is left out" in it for it in found.warnings)


def test_gpus_that_nvcc_lacks_are_refused_only_where_a_source_must_be_compiled():
    wheels = packages([], gpus=["sm_70"])
    assert gpus.targets(wheels, "13.0").variables == {}
    source = Source(backend="b", requires=(), languages=("cuda",))
    build = Build(source, [], {}, {}, "", (), TrialResult(question=""))
    with pytest.raises(Gen2nixError, match=r"kernel is built from CUDA source.*none of sm_70"):
        gpus.targets(replace(wheels, builds={"kernel": build}), "13.0")


def test_the_toolkit_has_nvtx_2_only_before_cuda_12_9():
    def supplier(version):
        runtime = node("nvidia-cuda-runtime-cu12", {"libcudart.so.12": []}, version)
        given = packages([runtime, node("a", {"a.so": ["libnvToolsExt.so.1"]})])
        decision = assign(given, needs.find(given), Deferred({}))
        return decision.links["a"].supplies["libnvToolsExt.so.1"].supplier

    assert supplier("12.8.90") == "system"
    with pytest.raises(Gen2nixError, match=r"libnvToolsExt\.so\.1, which no wheel has"):
        supplier("12.9.79")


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
    found = host_checks.check_gpu(report, "13.0", {"a": facts([kernels])}, has_device)
    failed = [
        (it.check, failure and failure[1] in it.remedy) for it in found if it.status == "fail"
    ]
    assert failed == ([(failure[0], True)] if failure else [])


@pytest.mark.parametrize(
    ("driver", "kernels", "status"),
    [("13.0", "compute_80 sm_80", "fail"), ("13.2", "compute_80", "ok"), ("13.0", "sm_90", "ok")],
)
def test_ptx_counts_only_on_a_driver_that_can_compile_it(driver, kernels, status):
    found = host_checks.check_gpu(H100 | {"cuda": driver}, "13.2", {"a": facts([kernels])}, True)
    (finding,) = [it for it in found if it.check == "kernels"]
    assert finding.status == status
    assert ("a driver for CUDA 13.2" in (finding.remedy or "")) == (status == "fail")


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
        assert list(native.read_fatbin(stream, *elf.read(stream).sections[".nv_fatbin"])) == [
            "sm_90"
        ]
    assert not [
        path for path in closure(environment) if "cuda-toolkit" in path or "compilers" in path
    ]

    (tmp_path / "libcuda.so.1").write_bytes(
        compile_c("int cuInit() { return 100; } void cuGetErrorName() {}")
    )
    report = project.json("doctor", env={"GEN2NIX_DRIVER_PATH": str(tmp_path)}, status=1)
    (failure,) = [check for check in report["checks"] if check["status"] == "fail"]
    assert failure["detail"] == f"{tmp_path}/libcuda.so.1 does not start: cuInit gave error (100)"


def test_nvcc_takes_the_stores_compiler_and_its_programs_find_the_driver(project, tmp_path):
    project.create(["nvidia-cuda-runtime==13.0.96"]).gen2nix("update")
    nvcc = project.build(".#default.systemSet.cudaHome") / "bin/nvcc"
    (tmp_path / "gcc").write_text("#!/bin/sh\necho another compiler ran >&2; exit 1\n")
    (tmp_path / "gcc").chmod(0o755)
    (tmp_path / "a.cu").write_text("#include <cuda.h>\nint main() { return cuInit(0); }")
    command = [nvcc, tmp_path / "a.cu", "-lcuda", "-o", tmp_path / "program"]
    run_bare(command, {"PATH": tmp_path})
    assert run([nvcc, "--version"]).stdout.startswith("nvcc: NVIDIA")
    listed = run([nvcc, "--list-gpu-code"]).stdout.split()
    every = " ".join(f"sm_{number}" for number in range(50, 130))
    assert sorted(targets(every, "13.0").architectures) == sorted(listed)
    chosen = run([*command, "-ccbin", tmp_path / "gcc"], status=1)
    assert "another compiler ran" in chosen.stderr

    # As on NixOS, the driver has a DT_RUNPATH.
    flags = ["-Wl,--enable-new-dtags,-rpath,/none"]
    driver = library("libcuda.so.1", "cuInit", 42, needs=["libutil.so.1"], flags=flags)
    (tmp_path / "libcuda.so.1").write_bytes(driver)
    run_bare([tmp_path / "program"], {"GEN2NIX_DRIVER_PATH": tmp_path}, status=42)
