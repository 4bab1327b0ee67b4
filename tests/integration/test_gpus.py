"""CUDA sources, and the nvcc that builds them."""

from support.facts import gpu_targets
from support.project import closure, python, run, run_bare
from support.wheels import compile_c, library, sdist

from gen2nix.builders.bootstrap import elf
from gen2nix.inspect import native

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
    code = "import ctypes, importlib.util; print(ctypes.CDLL(importlib.util.find_spec('kernel').origin).version())"
    assert python(environment, code) == "13000"
    with next(environment.glob("lib/*/site-packages/kernel.*.so")).open("rb") as stream:
        kernels = native.read_fatbin(stream, *elf.read(stream).sections[".nv_fatbin"])
    assert list(kernels) == ["sm_90"]
    for path in closure(environment):
        assert "cuda-toolkit" not in path
        assert "compilers" not in path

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
    assert sorted(gpu_targets(every, "13.0").architectures) == sorted(listed)
    chosen = run([*command, "-ccbin", tmp_path / "gcc"], status=1)
    assert "another compiler ran" in chosen.stderr

    # As on NixOS, the driver has a DT_RUNPATH.
    flags = ["-Wl,--enable-new-dtags,-rpath,/none"]
    driver = library("libcuda.so.1", "cuInit", 42, needs=["libutil.so.1"], flags=flags)
    (tmp_path / "libcuda.so.1").write_bytes(driver)
    run_bare([tmp_path / "program"], {"GEN2NIX_DRIVER_PATH": tmp_path}, status=42)
