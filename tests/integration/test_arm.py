"""Arm environments with the real Arm wheels, built and run under qemu."""

import json
import os
import shutil
import sys

import pytest
from support import arm, images
from support.arm import ARM
from support.project import (
    HATCH,
    REPOSITORY,
    Project,
    closure,
    committed_copy_of_gen2nix,
    run,
)

from gen2nix.builders.bootstrap import elf
from gen2nix.builders.install import fatbin

pytestmark = pytest.mark.skipif(
    os.getuid() != 0, reason="qemu is registered for this test alone, so Nix's daemon lacks it"
)

BOTH = f'platforms = ["x86_64-linux", "{ARM}"]'
FROM_SOURCE = '[tool.uv]\nno-binary-package = ["markupsafe"]\n'
PROGRAM = """
import platform, markupsafe._speedups, numpy, six
print(platform.machine(), numpy.linalg.det(numpy.eye(3) * 2).round(), markupsafe.escape("<"))
"""
PRINTED = "aarch64 8.0 &lt;"
KERNEL = """
#include <cstdio>
#include <cublas_v2.h>
__global__ void twice(float *values) { values[threadIdx.x] *= 2; }
int main() { int version; cublasGetProperty(MAJOR_VERSION, &version); printf("%d\\n", version); }
"""
# This driver has one GB10, and runs nothing.
DRIVER = """
#include <string.h>
int cuInit(void) { return 0; }
int cuDriverGetVersion(int *version) { *version = 13000; return 0; }
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDeviceGetName(char *name) { strcpy(name, "GB10"); return 0; }
int cuDeviceGetAttribute(int *value, int which) { *value = which == 75 ? 12 : 1; return 0; }
"""
# The first is that of DGX OS, and the others are those of Jetsons.
DRIVER_DIRECTORIES = [f"/usr/lib/aarch64-linux-gnu{name}" for name in ("", "/nvidia", "/tegra")]


def run_on_arm(*command, **options):
    return run([*arm.emulating(), *command], **options).stdout.strip()


def files_for_small_pages(environment):
    """Returns the files that a kernel with pages of 64 KiB would not load."""
    unfit = []
    for path in closure(environment):
        for file in elf.find_all(path, ARM):
            if elf.read_path(file).page_size < 2**16:
                unfit.append(file)
    return unfit


def test_an_environment_its_shell_and_its_image(arm_channel, project, tmp_path):
    project.write({"program.py": PROGRAM, "hello.c": "int main(void) { return 7; }"})
    project.create(["markupsafe", "numpy", "six"], more=FROM_SOURCE)
    project.set(f'{BOTH}\nchecks.runs = "python program.py >$out"')
    said = arm.with_emulation(project.directory).gen2nix("update").stderr
    assert said.count("Building markupsafe, to see what it needs") == 2

    there = arm.on_arm(project.directory)
    environment = there.build()
    assert run_on_arm("env", "-i", environment / "bin/python", "-c", PROGRAM) == PRINTED
    assert files_for_small_pages(environment) == []
    assert there.build(f".#checks.{ARM}.runs").read_text().strip() == PRINTED
    script = "python program.py; uv --version; cc hello.c -o hello; ./hello || echo $?"
    printed, uv, status = there.develop("bash", "-ec", script).stdout.splitlines()
    assert (printed, status) == (PRINTED, "7")
    assert "aarch64" in uv

    image = there.build(".#default.image")
    assert images.config(image)["architecture"] == "arm64"
    with images.Box(image, tmp_path / "box") as box:
        assert run_on_arm(*box.command("python", "-c", PROGRAM)) == PRINTED


@pytest.mark.heavy
def test_gen2nix_as_an_arm_program_writes_the_same_plans(arm_channel, project, tmp_path):
    source = committed_copy_of_gen2nix(tmp_path / "source")
    source.uv("build", "--wheel", f"--python={sys.executable}")
    (wheel,) = source.directory.glob("dist/*.whl")
    itself = arm.with_emulation(tmp_path / "itself")
    itself.write({wheel.name: wheel.read_bytes()})
    itself.create(["gen2nix"], more=f'[tool.uv.sources]\ngen2nix.path = "{wheel.name}"')
    itself.set(f'platforms = ["{ARM}"]')
    itself.gen2nix("update")
    program = itself.build(f".#packages.{ARM}.default") / "bin/gen2nix"

    project.write({"app/__init__.py": ""})
    project.create(["markupsafe", "pandas"], more=HATCH + FROM_SOURCE)
    project.set(f'platforms = ["x86_64-linux", "{ARM}", "aarch64-darwin"]')
    project.gen2nix("update")
    project.commit()

    def on_arm(checkout, *words):
        """This Arm machine cannot build for x86, and has no cache of gen2nix's yet."""
        variables = {"XDG_CACHE_HOME": str(tmp_path / "cache")}
        variables["PATH"] = f"{program.parent}:{os.environ['PATH']}"  # The shell takes that one.
        command = [*arm.emulating(f"system = {ARM}"), *words]
        return run(command, cwd=checkout.directory, env=variables).stdout

    project.git("clone", "-q", ".", tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    on_arm(clone, program, "update")
    assert clone.git("diff") == ""
    shutil.rmtree(clone.generated)
    on_arm(clone, program, "sync")
    # From nothing, the other platform is the one that borrows.
    assert clone.git("diff", "--", ":!*/record.json") == ""
    script = (
        "uv add -q idna; python -c 'import app, idna, pandas; print(pandas.Series([1, 2]).sum())'"
    )
    assert on_arm(clone, "nix", "develop", "--command", "bash", "-ec", script) == "3\n"
    assert json.loads(on_arm(clone, program, "doctor", "--json"))["ok"]


@pytest.mark.heavy
@pytest.mark.vllm
def test_vllm(arm_channel, project, tmp_path):
    arm_channel.add_toolkit()
    text = (REPOSITORY / "envs/vllm/pyproject.toml").read_text()
    project.write({"pyproject.toml": text, "kernel.cu": KERNEL, "driver.c": DRIVER})
    project.git("init", "-q")
    project.gen2nix("init")
    project.set(
        f'python = "3.12"\nplatforms = ["{ARM}"]\ngpus = ["sm_90", "sm_121"]\n'
        'imports = ["flashinfer", "vllm"]'
    )
    project.track()
    there = arm.on_arm(project.directory)
    there.gen2nix("update")
    environment = there.build()

    code = "import vllm, flashinfer, torch; print((torch.ones(3) @ torch.ones(3)).item())"
    code += "; print(open('/proc/self/maps').read())"
    words = run_on_arm(
        "env", "-i", f"HOME={tmp_path}", environment / "bin/python", "-c", code
    ).split()
    assert "3.0" in words
    assert all(word.startswith("/nix/store/") for word in words if ".so" in word and "/" in word)

    targets = "-gencode=arch=compute_90,code=sm_90 -gencode=arch=compute_121,code=sm_121"
    script = f"nvcc {targets} kernel.cu -lcublas -o kernel; ./kernel; cc -shared driver.c -o libcuda.so.1"
    assert there.develop("bash", "-ec", script).stdout == "13\n"
    with (project.directory / "kernel").open("rb") as stream:
        kernels = str(fatbin.kernels(stream, elf.read(stream)))
    assert "sm_90" in kernels
    assert "sm_121" in kernels

    code = "import ctypes; print(ctypes.CDLL('libcuda.so.1').cuInit())"
    for directory in DRIVER_DIRECTORIES:
        box = ["bwrap", "--ro-bind", "/nix", "/nix", "--proc", "/proc", "--clearenv"]
        box += ["--ro-bind", project.directory / "libcuda.so.1", f"{directory}/libcuda.so.1"]
        assert run_on_arm(*box, environment / "bin/python", "-c", code) == "0"

    with_driver = {"GEN2NIX_DRIVER_PATH": str(project.directory)}
    checks = there.json("doctor", env=with_driver, status=1)["checks"]
    assert [check["check"] for check in checks if check["status"] == "fail"] == ["launch"]
    assert "every package has code for GB10 (sm_121)" in [check["detail"] for check in checks]
    assert there.json("gpus", "--target=sm_90", "--target=sm_121")["gaps"] == []
    suppliers = {row["library"]: row["supplier"] for row in there.json("why")}
    wanted = ("libcublas.so.13", "libcudnn.so.9", "libcuda.so.1")
    assert [suppliers[library] for library in wanted] == ["system", "wheel", "driver"]
    assert files_for_small_pages(environment) == []
