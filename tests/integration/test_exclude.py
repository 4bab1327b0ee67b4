"""`gen2nix exclude`, for people on plain uv. None of this may need Nix."""

import tomllib

import pytest
from support.project import Project, run
from support.wheels import library, loader, wheel

NO_NIX = {"GEN2NIX_NIX": "/none"}
WHEELS = {
    "nvidia-cuda-runtime": ("13.0.96", "libcudart.so.13"),
    "nvidia-cublas": ("13.1.0.3", "libcublas.so.13"),
    "nvidia-cufft": ("12.0.0.61", "libcufft.so.12"),
    "nvidia-cudnn-cu13": ("9.19.0.56", "libcudnn.so.9"),
    "nvidia-nccl-cu13": ("2.28.9", "libnccl.so.2"),
}
TOOLKIT = [
    "libcudart.so.13.0.96",
    "libcublas.so.13.1.1.3",
    "libcufft.so.12.0.0.15",
    "libnccl.so.2.30.1",
]


@pytest.fixture
def plain(tmp_path, index):
    for name, (version, soname) in WHEELS.items():
        index.add(wheel(name, {f"nvidia/lib/{soname}": library(soname, "x")}, version=version))
    needs = [soname for _, soname in WHEELS.values()]
    linked = library(
        "libtorch.so", value=1, needs=needs, flags=["-Wl,-rpath,$ORIGIN/../nvidia/lib"]
    )
    files = {"torch/__init__.py": loader("libtorch.so", "f"), "torch/libtorch.so": linked}
    index.add(wheel("torch", files, requires=[*WHEELS, "helper"]))
    index.add(wheel("helper", {"helper.py": "x = 1"}))
    toolkit = Project(tmp_path / "cuda/lib64")
    toolkit.write({"stubs/libcudnn.so.9": ""})
    for file in TOOLKIT:
        soname = ".".join(file.split(".")[:3])
        toolkit.write({file: library(soname, "x")})
        (toolkit.directory / soname).symlink_to(file)
    scoped = '{ package = { name = "torch" }, dependencies = ["other"] }'
    entries = f'"nvidia-cudnn-cu13", "helper", "nvidia-cublas", "absent", {scoped}'
    more = f"[tool.uv]\n# Mine.\nexclude-dependencies = [{entries}]"
    return Project(tmp_path / "app").create(["torch"], index=index, more=more, python=">=3.11")


def test_check_names_the_import_that_each_wrong_entry_breaks(plain):
    report = plain.json("exclude", "--toolkit", "../cuda", "--check", env=NO_NIX, status=1)
    assert {entry["package"]: entry["breaks"] for entry in report["wrong"]} == {
        "helper": ["import helper (used by torch)"],
        "nvidia-cudnn-cu13": ["import torch (libcudnn.so.9 is missing)"],
    }
    assert "older than" in report["kept"]["nvidia-cufft"]
    assert "not the very version" in report["kept"]["nvidia-nccl-cu13"]
    assert not (plain.directory / "uv.lock").exists()


def test_the_written_list_works_under_uv_sync(plain, tmp_path):
    done = plain.gen2nix("exclude", "--toolkit", "../cuda", "--write", env=NO_NIX)
    assert "LD_LIBRARY_PATH" in done.stderr
    text = (plain.directory / "pyproject.toml").read_text()
    assert "# Mine." in text
    assert tomllib.loads(text)["tool"]["uv"]["exclude-dependencies"] == [
        "nvidia-cublas",
        "nvidia-cuda-runtime",
        "absent",  # Another platform or extra may have this package, so the entry stays.
        {"package": {"name": "torch"}, "dependencies": ["other"]},
    ]
    plain.gen2nix("exclude", "--toolkit", "../cuda", "--check", env=NO_NIX)
    plain.uv("sync")
    command = [plain.directory / ".venv/bin/python", "-c", "import torch; print(torch.value)"]
    assert run(command, env={"LD_LIBRARY_PATH": str(tmp_path / "cuda/lib64")}).stdout == "1\n"


def test_a_directory_that_is_no_toolkit(plain):
    assert "is no CUDA toolkit" in plain.gen2nix("exclude", "--toolkit", ".", status=2).stderr
