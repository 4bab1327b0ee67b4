"""The search for the host's driver, on made-up hosts: a new root with only the store and a layout."""

import shlex

import pytest
from support.index import Index
from support.project import UNSHARE, Project, run
from support.wheels import compile_c, library, wheel

DRIVER = """
void *dlopen(const char *, int);
int which(void) { return dlopen("libnvidia-ptxjitcompiler.so.1", 2) ? NUMBER : -1; }
"""
REPORT = """
import ctypes, os, subprocess, sys
def call(name, function):
    try: return getattr(ctypes.CDLL(name), function)()
    except OSError: return None
linked = os.path.join(os.path.dirname(__import__("gpu").__file__), "libgpu.so")
print(call(linked, "which"), call("libnvidia-ml.so.1", "f"), call("libcudart.so.13", "f"), flush=True)
if len(sys.argv) == 1:
    subprocess.run([sys.executable, "-c", os.environ["REPORT"], "child"])
"""


def driver(folder, number=1):
    return {
        f"{folder}/libcuda.so.1": compile_c(
            DRIVER.replace("NUMBER", str(number)), name="libcuda.so.1"
        ),
        f"{folder}/libnvidia-ptxjitcompiler.so.1": library("libnvidia-ptxjitcompiler.so.1"),
        f"{folder}/libnvidia-ml.so.1": library("libnvidia-ml.so.1", value=number),
        f"{folder}/libcudart.so.13": library("libcudart.so.13"),
        f"{folder}/libc.so.6": b"the host's own, which must never be opened",
    }


@pytest.fixture(scope="module")
def environment(base, tmp_path_factory):
    index = Index()
    flags = ["-Wl,--enable-new-dtags,-rpath,$ORIGIN"]
    linked = library("libgpu.so", needs=["libcuda.so.1"], flags=flags)
    index.add(
        wheel("gpu", {"gpu/__init__.py": "", "gpu/libgpu.so": linked}), wheel("triton", TRITON)
    )
    try:
        project = Project(tmp_path_factory.mktemp("gpu")).create(["gpu", "triton"], index=index)
        yield project.update_and_build()
    finally:
        index.close()


TRITON = {"triton/backends/nvidia/driver.py": ""}


def on_host(root, environment, files, variables=(), code=REPORT):
    Project(root).write(files)
    for folder in ("nix", "proc", "home"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    inside = [environment / "bin/python", "-c", code]
    start = "import os, sys; os.chroot('.'); os.execv(sys.argv[1], sys.argv[1:])"
    command = [
        "env",
        "-i",
        "HOME=/home",
        f"REPORT={code}",
        *variables,
        inside[0],
        "-c",
        start,
        *inside,
    ]
    script = f"mount --rbind /nix nix && mount --rbind /proc proc && exec {shlex.join(map(str, command))}"
    done = run(
        [*UNSHARE, script],
        cwd=root,
    )
    assert done.stderr == ""
    return done.stdout.splitlines()


@pytest.mark.parametrize(
    "folder",
    [
        "run/opengl-driver/lib",
        "usr/lib/x86_64-linux-gnu",
        "usr/lib/x86_64-linux-gnu/nvidia/current",
        "usr/lib64",
        "usr/lib/wsl/lib",
        "usr/local/nvidia/lib64",
    ],
)
def test_the_driver_and_nothing_else_comes_from_the_usual_folders(environment, tmp_path, folder):
    assert on_host(tmp_path, environment, driver(folder)) == ["1 1 None"] * 2


def test_the_loaders_cache_leads_to_an_unusual_folder(environment, tmp_path):
    Project(tmp_path).write(driver("opt/odd") | {"etc/ld.so.conf": "/opt/odd\n"})
    run(["unshare", "--map-root-user", "/sbin/ldconfig", "-r", tmp_path])
    assert on_host(tmp_path, environment, {}) == ["1 1 None"] * 2


def test_stubs_and_other_processors_are_passed_over(environment, tmp_path):
    files = driver("usr/local/cuda/lib64/stubs", 2) | driver("usr/lib64", 3)
    files["usr/lib/wsl/lib/libcuda.so.1"] = b"\x7fELF\x01" + bytes(60)
    link = tmp_path / "usr/lib/x86_64-linux-gnu/libcuda.so.1"
    link.parent.mkdir(parents=True)
    link.symlink_to("/usr/local/cuda/lib64/stubs/libcuda.so.1")
    assert on_host(tmp_path, environment, files)[0] == "3 3 None"


def test_a_stub_on_the_library_path_is_never_the_driver(environment, tmp_path):
    files = {name: data for name, data in driver("cuda/stubs").items() if "libcuda.so" in name}
    assert (
        on_host(tmp_path, environment, files, ["LD_LIBRARY_PATH=/cuda/stubs"])[0]
        == "None None None"
    )


def test_one_variable_overrides_the_search(environment, tmp_path):
    files = driver("usr/lib64", 1) | driver("my driver", 2)
    assert (
        on_host(tmp_path, environment, files, ["GEN2NIX_DRIVER_PATH=/my driver"])
        == ["2 2 None"] * 2
    )


def test_a_machine_without_a_gpu_sees_no_warning(environment, tmp_path):
    assert on_host(tmp_path, environment, {}) == ["None None None"] * 2


def test_triton_is_given_a_folder_with_the_driver_alone(environment, tmp_path):
    code = """
import os, triton.backends.nvidia.driver
folder = os.environ["TRITON_LIBCUDA_PATH"]
print(*sorted(os.listdir(folder)), os.readlink(folder + "/libcuda.so.1"))
"""
    expected = ["libcuda.so libcuda.so.1 /usr/lib64/libcuda.so.1"]
    assert on_host(tmp_path, environment, driver("usr/lib64"), code=code) == expected
