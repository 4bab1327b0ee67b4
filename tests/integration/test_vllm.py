"""The main job, on the real lock: `update`, `nix build .#vllm-env`, and what that promises."""

import re
import shutil
from pathlib import Path

import pytest
from support import images
from support.project import (
    REPOSITORY,
    WITHOUT_NETWORK,
    Project,
    closure,
    python,
    run,
    run_bare,
    store_name,
)
from support.sbom import SbomDocument, properties
from support.wheels import wheel

from gen2nix.builders.bootstrap import elf
from gen2nix.builders.install import fatbin

pytestmark = pytest.mark.vllm

VLLM_ENV = "(load { }).environments.vllm-env"
SITE = "lib/python3.12/site-packages"
MODULES = "torch, torchvision, torchaudio, triton, flashinfer, vllm, cv2, xgrammar, numba"
MULTIPLY = "print((torch.ones(2, 3) @ torch.ones(3, 2)).sum().item())"
FLASHINFER = """
from flashinfer.jit.quantization import gen_quantization_module
spec = gen_quantization_module()
spec.build(verbose=False)
print(spec.jit_library_path.exists(), (spec.jit_library_path.parent / "build.ninja").read_text())
"""
AHEAD = """
from flashinfer.jit.{0} import gen_{0}_module
spec = gen_{0}_module()
assert spec.is_aot
print(spec.get_library_path().resolve())
"""
WITHOUT_JIT = {"FLASHINFER_DISABLE_JIT": "1", "FLASHINFER_CUDA_ARCH_LIST": "9.0a"}


@pytest.fixture(scope="module")
def repository():
    project = Project(REPOSITORY)
    before = project.git("diff", "--", "nix/generated")
    project.gen2nix("update", "--env", "vllm-env")
    assert project.git("diff", "--", "nix/generated") == before, "commit the output of `update`"
    return project


@pytest.fixture(scope="module")
def environment(repository):
    return repository.build(".#vllm-env")


def mapped_libraries(environment, modules):
    code = f"import {modules}\n{MULTIPLY}\nprint(open('/proc/self/maps').read())"
    output = python(environment, code).split()
    assert "12.0" in output
    return {Path(word) for word in output if word.startswith("/") and ".so" in word}


def test_vllm_imports_with_nothing_from_the_host_and_no_cuda_library_twice(environment):
    libraries = mapped_libraries(environment, MODULES)
    assert all(path.is_relative_to("/nix/store") for path in libraries)
    names = [path.name.split(".")[0] for path in libraries]
    cuda = [name for name in names if name.startswith(("libcu", "libnv", "libnccl"))]
    assert {"libcublas", "libcudart", "libcudnn", "libnccl"} <= set(cuda)
    assert len(cuda) == len(set(cuda))
    assert "Usage" in run_bare([environment / "bin/flashinfer", "--help"])


def test_every_committed_plan_is_current(repository):
    repository.gen2nix("update", "--check")


def test_who_supplies_what(repository, environment):
    rows = repository.json("why", "--env", "vllm-env")
    replaced = {row["package"] for row in rows if row["supplier"] == "system" and row["package"]}
    toolkit = "cublas cufft cufile curand cusolver cusparse nvjitlink nvtx cuda-cupti cuda-nvrtc cuda-runtime"
    assert replaced == {f"nvidia-{name}" for name in toolkit.split()}
    by_name = {row["library"]: row for row in rows}
    for library in ("libcudnn.so.9", "libcusparseLt.so.0", "libnccl.so.2", "libnvshmem_host.so.3"):
        assert by_name[library]["supplier"] == "wheel"
        assert "torch" in by_name[library]["needed_by"]
    assert "newer than the toolkit's 13.0" in by_name["libnvvm.so.4"]["reason"]
    assert by_name["libcuda.so.1"]["supplier"] == "driver"

    shims = []
    for path in closure(environment):
        package, _, _version = store_name(path).rpartition("-")
        if package in replaced:
            shims.append(Path(path))
    assert len(shims) == len(replaced)
    for shim in shims:
        assert all(file.is_symlink() for file in shim.rglob("*.so*"))
    code = "from importlib.metadata import version; print(version('nvidia-cublas'))"
    assert python(environment, code) == "13.1.0.3"


def with_settings(directory, settings, name="vllm-env", project="envs/vllm"):
    for path in (project, "nix"):
        shutil.copytree(REPOSITORY / path, directory / path, symlinks=True)
    table = f'[tool.gen2nix.envs.{name}]\nproject = "{project}"\n{settings}\n'
    Project(directory).write({"pyproject.toml": table})
    return Project(directory)


def test_the_sbom_names_what_really_supplies_each_package(repository, environment):
    sbom = SbomDocument(repository, environment, "--env", "vllm-env")
    assert "nvidia-cublas" not in sbom
    assert properties(sbom["libcublas"], "replaces") == ["pkg:pypi/nvidia-cublas@13.1.0.3"]
    assert {"libcublas", "nvidia-cudnn-cu13", "sympy", "libstdcxx"} <= sbom.needs("torch")
    assert "libopenblasp-r0" in sbom.needs("opencv-python-headless")
    assert "gcc_impl_linux-64" in sbom
    assert "rdma-core" in sbom.needs("nvidia-nccl-cu13")
    packages = [component for component in sbom.components if not properties(component, "part-of")]
    unlicensed = [component["name"] for component in packages if "licenses" not in component]
    assert len(unlicensed) < 0.05 * len(packages), unlicensed


def test_kernels_are_built_ahead_and_need_no_compiler(repository, tmp_path):
    settings = 'gpus = ["sm_90"]\njit = false\nprecompile = ["quantization", "sampeling"]'
    copy = with_settings(tmp_path, settings)
    copy.gen2nix("update")
    failed = copy.try_expression(
        "build", f"{VLLM_ENV}.kernels.sampeling", "-L", "--no-link", status=1
    )
    assert re.search(r"no kernel 'sampeling'.*\n.*> +sampling\n", failed.stderr)

    copy.edit(', "sampeling"', "")
    copy.gen2nix("update")
    built = copy.build_expression(VLLM_ENV)
    copy.try_expression(
        "build", f"{VLLM_ENV}.kernels.quantization", "--no-link", "--rebuild", "--cores", "1"
    )
    (tmp_path / "driver").mkdir()
    stub = copy.build_expression(f"{VLLM_ENV}.systemSet.cudaHome") / "lib64/stubs/libcuda.so"
    (tmp_path / "driver/libcuda.so.1").symlink_to(stub)
    variables = WITHOUT_JIT | {"GEN2NIX_DRIVER_PATH": tmp_path / "driver"}
    code = AHEAD.format("quantization") + "spec.build_and_load().packbits"
    assert python(built, code, variables).splitlines()[-1].startswith("/nix/store/")
    assert not [path for path in closure(built) if re.search("-(compilers|kernel-env)", path)]
    assert str(stub.parents[2]) not in closure(built)


@pytest.mark.heavy
def test_the_newest_vllm_runs_offline_on_kernels_from_the_store(base, repository, index, tmp_path):
    settings = 'gpus = ["sm_90"]\njit = false\nprecompile = ["sampling"]'
    copy = with_settings(tmp_path, settings, "vllm-latest", "envs/vllm-latest")
    copy.gen2nix("update")
    (version,) = [row["version"] for row in copy.json("list") if row["name"] == "flashinfer-python"]
    locating = f"__version__ = {version!r}\ndef get_cubin_dir(): return __path__[0] + '/cubins'"
    files = {"flashinfer_cubin/__init__.py": locating, "flashinfer_cubin/cubins/a/b.cubin": "code"}
    index.add(wheel("flashinfer-cubin", files, version=version))
    adding = ["add", "--no-sync", "--project", "envs/vllm-latest", f"flashinfer-cubin=={version}"]
    copy.uv(*adding, "--index", f"flashinfer-cubin={index.url}")
    copy.gen2nix("update")
    built = copy.build_expression("(load { }).environments.vllm-latest")
    code = f"""{AHEAD.format("sampling")}
import hashlib
from flashinfer.jit.cubin_loader import get_artifact
from vllm.utils.flashinfer import has_flashinfer, has_nvidia_artifactory
print(get_artifact("a/b.cubin", hashlib.sha256(b"code").hexdigest()), has_flashinfer(), has_nvidia_artifactory())
"""
    variables = WITHOUT_JIT | {"FLASHINFER_CUBINS_REPOSITORY": f"{index.address}/nothing"}
    *_, kernel, result = python(built, code, variables).splitlines()
    assert kernel.endswith("-flashinfer-sampling/share/kernels/sampling/sampling.so")
    assert result == "b'code' True True"


@pytest.mark.heavy
def test_the_servers_image_imports_and_compiles_in_an_empty_box(repository, tmp_path):
    decode = (
        "batch_decode_with_kv_cache_dtype_q_bf16_dtype_kv_e5m2_dtype_o_bf16_dtype_idx_i32"
        "_head_dim_qk_512_head_dim_vo_512_posenc_0_use_swa_True_use_logits_cap_False"
    )
    settings = images.server_settings().replace('["sampling"]', f'["sampling", "{decode}"]')
    copy = with_settings(tmp_path / "project", settings)
    copy.gen2nix("update")
    image = copy.build_expression(f"{VLLM_ENV}.image")
    assert len(images.layers(image)) <= 100
    box = images.Box(image, tmp_path / "box")
    assert box.variables["NVIDIA_REQUIRE_CUDA"] == "cuda>=13.0"
    code = "import vllm, flashinfer" + AHEAD.format("sampling")
    kernel = box.python(code, images.setenv_flags(WITHOUT_JIT))
    kernels = "share/kernels"
    assert kernel.endswith(f"-flashinfer-sampling/{kernels}/sampling/sampling.so")
    assert list(box.root.glob(f"nix/store/*/{kernels}/{decode}/*.so"))
    script = ["--ro-bind", REPOSITORY / "tests/support/compile_kernels.py", "/tmp/compile.py"]
    compiled = run(box.command("python", "/tmp/compile.py", more=script)).stdout
    assert compiled.splitlines() == ["triton ELF", "cuda-tile ELF"]
    box.python(f"import {MODULES}")
    shutil.rmtree(tmp_path / "box")


def test_a_setting_moves_cublas_to_its_wheel(repository, tmp_path):
    copy = with_settings(tmp_path, 'libraries.cublas = "wheel"')
    assert "~ libcublas.so.13: system -> wheel" in copy.gen2nix("update").stdout
    libraries = mapped_libraries(copy.build_expression(VLLM_ENV), "torch, flashinfer, vllm")
    (cublas,) = [path for path in libraries if "libcublas." in path.name]
    assert "site-packages" in cublas.parts


def test_a_pinned_model_generates_and_vllms_loader_finds_it(repository, tmp_path):
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    copy = with_settings(tmp_path, f'models."{name}" = {{}}')
    assert "taking the safetensors weights" in copy.gen2nix("update").stderr
    code = f"""
import os
from transformers import pipeline
from vllm.config.load import LoadConfig
from vllm.model_executor.model_loader.default_loader import DefaultModelLoader
generate = pipeline("text-generation", "{name}")
print(repr(generate("The capital of France is", max_new_tokens=3, do_sample=False)))
_, files, _ = DefaultModelLoader(LoadConfig())._prepare_weights("{name}", None, None, True, None)
print(*map(os.path.realpath, files))
"""
    built = copy.build_expression(VLLM_ENV)
    *lines, weights = run_bare([*WITHOUT_NETWORK, built / "bin/python", "-c", code]).splitlines()
    assert any("Paris" in line for line in lines)
    assert re.fullmatch(r"/nix/store/\w+-model-file", weights)


def test_the_flake_checks_pass_and_no_stub_is_on_a_search_path(repository, environment):
    repository.nix("flake", "check")
    repository.nix("flake", "show")
    command = [environment / "bin/python", "-c", "import vllm._C"]
    assert "libcuda.so.1" in run(command, env={"GEN2NIX_DRIVER_PATH": "/none"}, status=1).stderr
    assert "stubs" not in ":".join(elf.read_path(environment / "bin/python").search_path)


def test_flashinfer_compiles_under_an_empty_environment(environment):
    output = python(environment, FLASHINFER, {"FLASHINFER_CUDA_ARCH_LIST": "9.0a"})
    assert "True" in output.split()
    for variable in ("cxx", "cuda_home"):
        (value,) = re.findall(rf"(?m)^{variable} = +(\S+)", output)
        assert value.startswith("/nix/store/")


def test_inductor_links_against_the_drivers_stub(environment):
    code = """
import os, subprocess
from torch._inductor.cpp_builder import CppBuilder, CppTorchDeviceOptions
open("a.cpp", "w").write("#include <cuda.h>\\nint f() { return cuInit(0); }")
builder = CppBuilder("a", os.path.abspath("a.cpp"), CppTorchDeviceOptions(device_type="cuda", aot_mode=True), os.getcwd())
builder.build()
subprocess.run(["readelf", "-d", builder.get_target_file_path()])
"""
    assert "Shared library: [libcuda.so.1]" in python(environment, code)


def test_every_cache_belongs_to_the_toolchain(environment, tmp_path):
    code = """
import os, torch._inductor.codecache as inductor, cutlass.base_dsl.cache_helpers as cute
print(inductor._HEADER_DIR, inductor._HEADER_LOCK_DIR, cute.get_default_generated_ir_path())
print(os.environ["TRTLLM_DG_CACHE_DIR"], os.environ["TRITON_CACHE_DIR"])
"""
    directories = python(environment, code, {"XDG_CACHE_HOME": tmp_path}).split()
    assert len(set(directories)) == 5
    caches = tmp_path / "gen2nix/jit"
    toolchains = {Path(directory).relative_to(caches).parts[0] for directory in directories}
    assert len(toolchains) == 1


def test_the_shell_compiles_and_leaves_host_programs_working(repository, tmp_path):
    variables = {"FLASHINFER_CUDA_ARCH_LIST": "9.0a", "FLASHINFER_WORKSPACE_BASE": str(tmp_path)}
    assert "True" in repository.develop("python", "-c", FLASHINFER, env=variables).stdout.split()
    script = """
    git --version
    ls /
    which nvcc c++
    realpath $(which uv)
    echo $CUDA_HOME ${LD_LIBRARY_PATH-unset}
    """
    printed = repository.develop("sh", "-ec", script).stdout.split()
    nvcc, compiler, uv, cuda_home, library_path = printed[-5:]
    assert nvcc == f"{cuda_home}/bin/nvcc"
    assert library_path == "unset"
    assert all(path.startswith("/nix/store/") for path in (nvcc, compiler, uv))


def test_triton_and_cuda_tile_compile_for_a_named_gpu(environment):
    script = REPOSITORY / "tests/support/compile_kernels.py"
    assert run_bare([environment / "bin/python", script]).splitlines() == [
        "triton ELF",
        "cuda-tile ELF",
    ]


def test_flashinfer_writes_beside_its_cubins_in_a_cache_of_this_toolchain(environment):
    code = """
import os
from flashinfer.jit import cubin_loader, env
directory = env.FLASHINFER_CUBIN_DIR
cubin_loader.ensure_symlink(directory / "flashinfer/export", next(directory.glob("*/")))
print(directory.relative_to(os.environ["HOME"]).parts[:3], len(list(directory.glob("*/*/**/*.cubin"))) > 1000)
"""
    assert python(environment, code).splitlines()[-1] == "('.cache', 'gen2nix', 'jit') True"


@pytest.mark.parametrize(
    ("name", "target", "files"),
    [
        ("vllm-env-cu12", "sm_103", {"vllm/_C.abi3.so": 20, "vllm/_moe_C.abi3.so": 3}),
        ("vllm-env", "sm_103", {}),
        ("vllm-env-cu12", "sm_90", {}),
        ("vllm-env", "sm_90", {}),
    ],
)
def test_gaps_in_vllms_kernels(name, target, files):
    status = 1 if files else 0
    report = Project(REPOSITORY).json("gpus", "--env", name, "--target", target, status=status)
    gaps = [gap for gap in report["gaps"] if gap["package"] == "vllm"]
    assert {gap["file"]: gap["kernels"] for gap in gaps} == files


@pytest.mark.parametrize(
    "file", ["vllm/_C.abi3.so", "vllm/_moe_C.abi3.so", "torch/lib/libtorch_cuda.so"]
)
def test_the_parser_agrees_with_cuobjdump(environment, file):
    path = environment / SITE / file
    cuda_home = Path(python(environment, "import os; print(os.environ['CUDA_HOME'])"))
    theirs = []
    for flag, prefix in (("--list-elf", "sm"), ("--list-ptx", "compute")):
        for line in run([cuda_home / "bin/cuobjdump", flag, path]).stdout.splitlines():
            architecture = line.split(".")[-2].removeprefix("sm")
            theirs.append(prefix + architecture.removesuffix("f"))
    ours = []
    with path.open("rb") as stream:
        section = elf.read(stream).sections[".nv_fatbin"]
        for binary in fatbin.read(stream, *section):
            ours += [code.removesuffix("f") for code in binary.architectures]
    assert ours
    assert sorted(ours) == sorted(theirs)


def test_doctor_finds_nothing_wrong(repository, environment):
    report = repository.json("doctor", "--env", "vllm-env")
    checks = {check["check"]: check for check in report["checks"]}
    assert checks["environment"]["detail"] == str(environment)
    assert {checks[name]["status"] for name in ("nix", "store", "generated")} == {"ok"}
    assert "driver" in checks


@pytest.mark.heavy
@pytest.mark.parametrize("part", ["", ".packageSet.torch", ".packageSet.sympy"])
def test_a_second_build_gives_the_same_bytes(repository, environment, part):
    repository.nix("build", "--no-link", "--rebuild", f".#vllm-env{part}")


@pytest.mark.heavy
def test_the_cuda_12_environment_builds_and_compiles():
    project = Project(REPOSITORY)
    project.gen2nix("update", "--env", "vllm-env-cu12")
    environment = project.build(".#vllm-env-cu12")
    libraries = mapped_libraries(environment, "torch, flashinfer, vllm")
    assert any("libcudart.so.12" in path.name for path in libraries)
    output = python(environment, FLASHINFER, {"FLASHINFER_CUDA_ARCH_LIST": "9.0a"})
    assert "True" in output.split()
    assert "cuda-toolkit-12.8" in output
