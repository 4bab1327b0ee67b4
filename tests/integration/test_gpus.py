"""CUDA sources, and the nvcc that builds them."""

import json
import re

from support.facts import architectures_of, gpu_targets
from support.project import closure, python, run, run_bare
from support.wheels import compile_c, library, sdist, wheel

from gen2nix.builders.bootstrap import elf
from gen2nix.builders.install import fatbin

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


def test_a_cuda_extension_builds_from_its_sdist_for_the_gpus_setting(
    project, index, tmp_path, unique
):
    index.add(sdist("kernel", {"setup.py": SETUP + unique, "kernel.cu": KERNEL}))
    project.create(["kernel", "nvidia-cuda-runtime==13.0.96"], index=index).set('gpus = ["sm_90"]')
    project.gen2nix("update")
    assert {"package": "kernel", "status": {"sm_90": "unbuilt"}} in project.json("gpus")["packages"]
    environment = project.build()
    code = "import ctypes, importlib.util; print(ctypes.CDLL(importlib.util.find_spec('kernel').origin).version())"
    assert python(environment, code) == "13000"
    with next(environment.glob("lib/*/site-packages/kernel.*.so")).open("rb") as stream:
        kernels = fatbin.kernels(stream, elf.read(stream))
    assert list(kernels) == ["sm_90"]
    report = project.json("gpus", "--target", "sm_90", "--target", "sm_100", status=1)
    status = {"sm_90": "native", "sm_100": "missing"}
    assert {"package": "kernel", "status": status} in report["packages"]
    for path in closure(environment):
        assert "cuda-toolkit" not in path
        assert "compilers" not in path

    (tmp_path / "libcuda.so.1").write_bytes(
        compile_c("int cuInit() { return 100; } void cuGetErrorName() {}")
    )
    report = project.json("doctor", env={"GEN2NIX_DRIVER_PATH": str(tmp_path)}, status=1)
    (failure,) = [check for check in report["checks"] if check["status"] == "fail"]
    assert failure["detail"] == f"{tmp_path}/libcuda.so.1 does not start: cuInit gave error (100)"


def torch_extension(name, code):
    """Returns an sdist that, as Transformer Engine does, has no kernel and imports torch late."""
    setup = f"""
import os, sys
from setuptools import Extension, setup
try:
    import torch
except ImportError:
    sys.exit("this needs torch")
macros = [("TORCH", torch.number), ("JOBS", os.environ["MAX_JOBS"])]
directories = [os.environ["CUDA_HOME"] + "/include", torch.__path__[0] + "/include"]
module = Extension("{name}", ["a.c"], directories, macros, libraries=["tomorrow"])
setup(name="{name}", version="1.0", ext_modules=[module])
"""
    return sdist(name, {"setup.py": setup, "a.c": f"#include <cuda_runtime_api.h>\n{code}"})


def test_a_source_gets_the_locked_torch_and_nvidias_wheels_and_update_finds_its_headers(
    project, index
):
    for number in (1, 2):
        files = {
            "torch/__init__.py": f"number = '{number}'",
            "torch/include/handle.h": "#include <tomorrow.h>",
            "torch/include/other.h": "#include <nobody.h>",
        }
        index.add(wheel("torch", files, version=f"{number}.0"))
    files = {
        "nvidia/tomorrow/include/tomorrow.h": "int tomorrow(void);",
        "nvidia/tomorrow/lib/libtomorrow.so.9": library("libtomorrow.so.9", "tomorrow", 40),
    }
    index.add(wheel("nvidia-tomorrow", files))
    code = """
#include <handle.h>
#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif
int f(void) { return JOBS ? tomorrow() + TORCH : 0; }
"""
    index.add(torch_extension("fused", code), torch_extension("lacking", "#include <other.h>"))
    wheels = ["torch==1.0", "nvidia-tomorrow", "nvidia-cuda-runtime==13.0.96"]
    project.create([*wheels, "fused", "lacking"], index=index).set('gpus = ["sm_90"]')
    message = project.gen2nix("update", status=2).stderr
    assert "lacking needs the header nobody.h, which no table knows" in message

    project.edit(', "lacking"', "")
    project.gen2nix("update")
    assert not project.compiled("fused").exists()
    code = "import ctypes, importlib.util; print(ctypes.CDLL(importlib.util.find_spec('fused').origin).f())"
    assert python(project.build(), code) == "41"


def test_a_kernels_header_comes_from_the_system_without_a_compile(project, index, unique):
    kernel = f"#include <yaml.h>\n{KERNEL}"
    # The header stands behind a macro, where only a preprocessor sees it.
    files = {"setup.py": SETUP + unique, "kernel.cu": f"#ifdef __CUDACC__\n{kernel}#endif\n"}
    index.add(sdist("kernel", files))
    project.create(["kernel", "nvidia-cuda-runtime==13.0.96"], index=index)
    assert "kernel asks for the header yaml.h" in project.gen2nix("update").stderr
    assert not project.compiled("kernel").exists()
    assert list(project.build().glob("lib/*/site-packages/kernel.*.so"))


def test_cmakes_probes_are_compiled_and_its_kernels_only_preprocessed(project, index, unique):
    files = {
        "pyproject.toml": (
            '[project]\nname = "made"\nversion = "1.0"\n[build-system]\n'
            'requires = ["scikit-build-core"]\nbuild-backend = "scikit_build_core.build"\n'
        ),
        "CMakeLists.txt": f"""{unique}
cmake_minimum_required(VERSION 3.26)
project(made LANGUAGES CXX CUDA)
find_package(CUDAToolkit REQUIRED)
include(CheckIncludeFileCXX)
check_include_file_cxx(optional_absent.h HAS_IT)
add_library(made SHARED kernel.cu)
target_link_libraries(made CUDA::cudart)
install(TARGETS made DESTINATION .)
""",
        "kernel.cu": f"#ifdef __CUDACC__\n#include <yaml.h>\n#endif\n{KERNEL}",
    }
    index.add(sdist("made", files))
    project.create(["made", "nvidia-cuda-runtime==13.0.96"], index=index).set('gpus = ["sm_103"]')
    assert "made asks for the header yaml.h" in project.gen2nix("update").stderr
    assert not project.compiled("made").exists()
    project.build()
    assert {"package": "made", "status": {"sm_103": "native"}} in project.json("gpus")["packages"]


def test_the_toolkit_says_itself_what_it_compiles_for(project):
    project.create(["nvidia-cuda-runtime==13.0.96"]).gen2nix("update")
    pins = json.loads((project.generated / "default/x86_64-linux/pins.json").read_bytes())
    layer = pins["layers"]["cuda-toolkit"]
    toolkit = project.build(".#default.systemSet.cudaHome")
    allowed = run([toolkit / "bin/nvcc", "--help"]).stdout.rpartition(
        "Allowed values for this option:  'compute_"
    )[2]
    assert set(layer["architectures"]) == set(re.findall(r"'(sm_\w+)'", allowed))
    assert set(layer["architectures"]) == set(architectures_of("13.0"))
    assert f"#if __GNUC__ > {layer['gcc']}" in (toolkit / "include/crt/host_config.h").read_text()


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
