"""A mock of nixpkgs, made from the pinned system."""

import json
import shutil

import pytest

from support.project import REPOSITORY, Project

RUNTIME = "nvidia-cuda-runtime==13.0.96"
# cudaPackages_13_0 as of CUDA 13.0.2, which is what torch 2.11.0 pins.
TOOLKIT = {
    "cuda_cudart": "13.0.96",
    "cuda_cupti": "13.0.85",
    "cuda_nvrtc": "13.0.88",
    "cuda_nvtx": "13.0.85",
    "libcublas": "13.1.0.3",
    "libcufft": "12.0.0.61",
    "libcufile": "1.15.1.6",
    "libcurand": "10.4.0.35",
    "libcusolver": "12.0.4.66",
    "libcusparse": "12.6.3.3",
    "libnvjitlink": "13.0.88",
}
EQUAL = TOOLKIT | {
    "cuda_nvcc": "13.0.88",
    "cuda_cccl": "13.0.85",
    "nccl": "2.28.9-1",
    "libnvshmem": "3.4.5-0",
}


@pytest.fixture(scope="session")
def mock_nixpkgs(base, tmp_path_factory, testrun_uid):
    """Returns a function that makes a directory which imports as nixpkgs does."""
    pinned = Project(tmp_path_factory.mktemp("pinned")).create([RUNTIME, "python-magic"])
    pinned.set('programs = ["jq", "rust"]')
    pinned.gen2nix("update")

    def make(versions=EQUAL, release="13.0", overlay="_: { }"):
        directory = tmp_path_factory.mktemp("nixpkgs")
        (directory / "versions.json").write_text(json.dumps(versions))
        shutil.copytree(pinned.generated, directory / "nix/generated")
        shutil.copytree(REPOSITORY / "tests/nix", directory / "mock")
        (directory / "flake.nix").write_text("{ outputs = _: { }; }")
        (directory / "default.nix").write_text(f"""
            arguments: import ./mock/mock-pkgs.nix (arguments // {{
              layers = ((import ./nix/generated).load {{ system = "x86_64-linux"; }})
                .environments.default.systemSet.layers;
              versions = builtins.fromJSON (builtins.readFile ./versions.json);
              release = "{release}";
              testRun = "{testrun_uid}";
              overlay = {overlay};
            }})""")
        return directory

    return make


def on_nixpkgs(project, nixpkgs, dependencies, index, more=""):
    project.create(dependencies, index=index, more=f'{more}[tool.gen2nix]\nsystem = "nixpkgs"')
    project.edit("github:nixos/nixpkgs/nixos-unstable", f"path:{nixpkgs}", "flake.nix")
    project.nix("flake", "lock")
    project.gen2nix("update")
    return project
