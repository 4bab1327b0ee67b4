"""The search for the host's driver, on mock hosts: a new root with only the store and a layout."""

import pytest
from support import hosts
from support.hosts import FOREIGN, mock
from support.index import Index
from support.project import Project, run
from support.wheels import library, wheel

# Driver 580.178.04 has these DT_NEEDED lists.
NEEDS = {
    "libcuda.so.1": "libm.so.6 libc.so.6 libdl.so.2 libpthread.so.0 librt.so.1",
    "libnvidia-ml.so.1": "libpthread.so.0 libm.so.6 libdl.so.2 libc.so.6 librt.so.1",
    "libnvidia-ptxjitcompiler.so.1": "libm.so.6 libc.so.6 libdl.so.2 libpthread.so.0",
    "libcudadebugger.so.1": "libpthread.so.0 librt.so.1 libdl.so.2 libutil.so.1 libm.so.6 "
    "libgcc_s.so.1 libc.so.6 ld-linux-x86-64.so.2",
}
DRIVER = """
void *dlopen(const char *, int), *dlsym(void *, const char *);
int which(void) {
  void *opened = dlopen("libnvidia-ptxjitcompiler.so.1", 2);
  int (*compiler)(void) = opened ? dlsym(opened, "f") : 0;
  return compiler && compiler() == NUMBER && dlopen("libcudadebugger.so.1", 2) ? NUMBER : -1;
}
"""
REPORT = """
import ctypes, gpu, os, subprocess, sys
def call(name, function):
    try:
        return getattr(ctypes.CDLL(name), function)()
    except OSError:
        return None
linked = os.path.join(os.path.dirname(gpu.__file__), "libgpu.so")
print(call(linked, "which"), call("libnvidia-ml.so.1", "f"), call("libcudart.so.13", "f"), flush=True)
if len(sys.argv) == 1:
    subprocess.run([sys.executable, "-c", os.environ["REPORT"], "child"])
"""
TRITON = {"triton/backends/nvidia/driver.py": ""}


def driver(directory, number=1, runpath=""):
    """A driver whose libcuda gives the number if it can open the other parts of this very copy."""
    files = {"libcudart.so.13": mock("libcudart.so.13", ""), "libc.so.6": FOREIGN}
    for name, needs in NEEDS.items():
        code = DRIVER if name == "libcuda.so.1" else "int f(void) { return NUMBER; }"
        files[name] = mock(name, needs, runpath, code.replace("NUMBER", str(number)))
    return {f"{directory}/{name}": data for name, data in files.items()}


def write_cache(root, directories, cache_format="new"):
    Project(root).write({"etc/ld.so.conf": "".join(f"/{directory}\n" for directory in directories)})
    run(["unshare", "--map-root-user", "/sbin/ldconfig", "-X", "-c", cache_format, "-r", root])


@pytest.fixture(scope="module")
def environment(base, tmp_path_factory):
    index = Index()
    flags = ["-Wl,--enable-new-dtags,-rpath,$ORIGIN"]
    linked = library("libgpu.so", needs=["libcuda.so.1"], flags=flags)
    index.add(wheel("gpu", {"gpu/__init__.py": "", "gpu/libgpu.so": linked}))
    index.add(wheel("triton", TRITON))
    try:
        project = Project(tmp_path_factory.mktemp("gpu")).create(["gpu", "triton"], index=index)
        yield project.update_and_build()
    finally:
        index.close()


def on_host(root, environment, files, variables=(), code=REPORT):
    return hosts.on_host(root, environment, files, code, [f"REPORT={code}", *variables])


@pytest.mark.parametrize(
    "directory",
    [
        "run/opengl-driver/lib",
        "usr/lib/x86_64-linux-gnu",
        "usr/lib/x86_64-linux-gnu/nvidia/current",
        "usr/lib/x86_64-linux-gnu/tegra",
        "usr/lib64",
        "usr/lib/wsl/lib",
        "usr/local/nvidia/lib64",
    ],
)
def test_the_driver_and_nothing_else_comes_from_the_usual_directories(
    environment, tmp_path, directory
):
    assert on_host(tmp_path, environment, driver(directory)) == ["1 1 None"] * 2


@pytest.mark.parametrize("has_own_runtime", [False, True])
def test_a_driver_patched_by_nixos_loads_with_our_runtime(environment, tmp_path, has_own_runtime):
    """nvidia-x11 gives each library a DT_RUNPATH, and /run/opengl-driver holds links to them."""
    files = driver("store/nvidia-x11/lib", runpath="/store/nvidia-x11/lib:/store/runtime/lib")
    (tmp_path / "run/opengl-driver/lib").mkdir(parents=True)
    for name in NEEDS:
        (tmp_path / "run/opengl-driver/lib" / name).symlink_to(f"/store/nvidia-x11/lib/{name}")
    if has_own_runtime:
        needs = " ".join(NEEDS.values()).split()
        files |= {f"store/runtime/lib/{need}": FOREIGN for need in needs}
    assert on_host(tmp_path, environment, files) == ["1 1 None"] * 2


def test_what_a_driver_needs_is_ours_first_and_glibc_is_ours_at_any_depth(environment, tmp_path):
    needs = "libstdc++.so.6 libcrypto.so.3 libmvec.so.1 libXext.so.6"
    files = {
        "run/opengl-driver/lib/libnvidia-fbc.so.1": mock("libnvidia-fbc.so.1", needs, "/theirs"),
        "theirs/libXext.so.6": mock("libXext.so.6", "libresolv.so.2", "/theirs"),
    }
    foreign = ("libstdc++.so.6", "libcrypto.so.3", "libmvec.so.1", "libresolv.so.2")
    files |= {f"theirs/{name}": FOREIGN for name in foreign}
    code = "import ctypes; print(ctypes.CDLL('libnvidia-fbc.so.1').f())"
    assert on_host(tmp_path, environment, files, code=code) == ["1"]


@pytest.mark.parametrize("cache_format", ["new", "compat", "old"])
@pytest.mark.parametrize("order", [(1, 2, 3), (2, 3, 1), (3, 1, 2)])
def test_the_first_driver_of_the_loaders_cache_is_taken(environment, tmp_path, order, cache_format):
    """NVIDIA's container toolkit lists the forward-compatible driver before the host's."""
    directories = {1: "usr/local/cuda/compat", 2: "usr/lib64", 3: "opt/odd"}
    for number, directory in directories.items():
        Project(tmp_path).write(driver(directory, number))
    write_cache(tmp_path, [directories[number] for number in order], cache_format)
    assert on_host(tmp_path, environment, {}) == [f"{order[0]} {order[0]} None"] * 2


def test_a_damaged_cache_is_passed_over(environment, tmp_path):
    Project(tmp_path).write(driver("usr/lib64"))
    write_cache(tmp_path, ["usr/lib64"])
    whole = (tmp_path / "etc/ld.so.cache").read_bytes()
    endless = whole[:20] + b"\xff" * 4 + whole[24:]
    for data in (b"", whole[:22], whole[:100], endless, whole[:48] + b"\xff" * 4048):
        assert on_host(tmp_path, environment, {"etc/ld.so.cache": data})[0] == "1 1 None"


def test_jetsons_driver_gets_its_board_libraries(environment, tmp_path):
    board = (
        "libnvrm_gpu.so libnvrm_mem.so libnvos.so libnvsocsys.so libnvtegrahv.so libnvsciipc.so "
        "libnvcucompat.so libnvdla_compiler.so"
    )
    files = {name: mock(name, "") for name in board.split()}
    files["libcuda.so.1"] = mock("libcuda.so.1", board)
    Project(tmp_path).write({f"usr/lib/tegra/{name}": data for name, data in files.items()})
    write_cache(tmp_path, ["usr/lib/tegra"])
    code = "import ctypes; print(ctypes.CDLL('libcuda.so.1').f())"
    assert on_host(tmp_path, environment, {}, code=code) == ["1"]


def test_wsls_driver_gets_the_parts_that_lie_beside_it(environment, tmp_path):
    """WSL's libcuda is a loader, which opens the real one by its path in a directory of Windows."""
    directory, needs = "usr/lib/wsl/drivers/nv_dispi.inf", "libnvdxgdmal.so.1 libdxcore.so"
    files = {
        f"{directory}/libcuda.so.1.1": mock("libcuda.so.1", needs),
        f"{directory}/libnvdxgdmal.so.1": mock("libnvdxgdmal.so.1", ""),
        "usr/lib/wsl/lib/libdxcore.so": mock("libdxcore.so", ""),
    }
    code = f"import ctypes; print(ctypes.CDLL('/{directory}/libcuda.so.1.1').f())"
    assert on_host(tmp_path, environment, files, code=code) == ["1"]


def test_stubs_and_other_processors_are_passed_over(environment, tmp_path):
    files = driver("usr/local/cuda/lib64/stubs", 2) | driver("usr/lib64", 3)
    files["usr/lib/wsl/lib/libcuda.so.1"] = b"\x7fELF\x01" + bytes(60)
    link = tmp_path / "usr/lib/x86_64-linux-gnu/libcuda.so.1"
    link.parent.mkdir(parents=True)
    link.symlink_to("/usr/local/cuda/lib64/stubs/libcuda.so.1")
    assert on_host(tmp_path, environment, files)[0] == "3 3 None"


def test_a_stub_on_the_library_path_is_never_the_driver(environment, tmp_path):
    files = {name: data for name, data in driver("cuda/stubs").items() if "libcuda.so" in name}
    lines = on_host(tmp_path, environment, files, ["LD_LIBRARY_PATH=/cuda/stubs"])
    assert lines[0] == "None None None"


def test_one_variable_overrides_the_search(environment, tmp_path):
    files = driver("usr/lib64", 1) | driver("my driver", 2)
    lines = on_host(tmp_path, environment, files, ["GEN2NIX_DRIVER_PATH=/my driver"])
    assert lines == ["2 2 None"] * 2


def test_a_machine_without_a_gpu_sees_no_warning(environment, tmp_path):
    assert on_host(tmp_path, environment, {}) == ["None None None"] * 2


def test_triton_is_given_a_directory_with_the_driver_alone(environment, tmp_path):
    code = """
import os, triton.backends.nvidia.driver
directory = os.environ["TRITON_LIBCUDA_PATH"]
print(*sorted(os.listdir(directory)), os.readlink(directory + "/libcuda.so.1"))
"""
    expected = ["libcuda.so libcuda.so.1 /usr/lib64/libcuda.so.1"]
    assert on_host(tmp_path, environment, driver("usr/lib64"), code=code) == expected
