"""The projects of examples/, as the manual shows them."""

import json
import os
import re
import shutil
import uuid

import pytest
from support import images
from support.images import Box, packed_again
from support.project import REPOSITORY, WITHOUT_NETWORK, run
from support.service import ask

EXAMPLES = REPOSITORY / "examples"


@pytest.fixture
def example(project):
    def start(name):
        shutil.copytree(EXAMPLES / name, project.directory)
        project.git("init", "-q")
        project.git("add", "-A")
        project.gen2nix("init")
        project.gen2nix("sync")
        return project

    return start


def test_the_manual_shows_the_files_as_they_are():
    page = (REPOSITORY / "docs/examples.md").read_text()
    shown = re.findall(r"(?s)\]\(\.\./examples/([^)]+)\):\n\n```\w+\n(.*?)```", page)
    assert {path.split("/")[0] for path, _ in shown} == set(os.listdir(EXAMPLES)) - {"bots"}
    for path, text in shown:
        assert (EXAMPLES / path).read_text() == text, path


def test_the_web_service_is_checked_and_serves(example):
    project = example("web-service")
    project.nix("flake", "check")
    project.nix("run", ".", "--", "--version")
    response = ask(["nix", "run", ".", "--"], "/greet/you", cwd=project.directory)
    assert response == {"message": "Hello, you"}

    # This `lib` has what the module uses. scripts/test-nixpkgs gives it to NixOS itself.
    service = """(import ./service.nix (generated.flakeOutputs { }) {
      config.services.greeter = { enable = true; port = 1; };
      lib = { mkIf = _: value: value; getExe = package: "${package}/bin/${package.meta.mainProgram}"; };
      pkgs.stdenv.hostPlatform.system = "x86_64-linux";
    }).config.systemd.services.greeter.serviceConfig.ExecStart"""
    project.build(".#default.application")
    program, _port = project.evaluate(service).split()
    assert ask([program], "/greet/NixOS", cwd="/", env={}) == {"message": "Hello, NixOS"}

    project.edit('{name}"}', '{name}!"}', "src/greeter/__init__.py")
    failed = project.nix("flake", "check", status=None)
    assert failed.returncode != 0
    assert "FAILED tests/test_greeter.py::test_greets" in failed.stderr


def test_the_embedding_service_gives_plain_uvs_vector_without_a_network(example, base, tmp_path):
    project = example("embedding-service")
    code = "import embedder; print(embedder.embed('Hello'))"
    plain = {"UV_PROJECT_ENVIRONMENT": str(tmp_path / "plain"), "HF_HOME": str(tmp_path / "hf")}
    plain["UV_PYTHON"] = str(base.directory / "result/bin/python")  # It takes unpatched wheels.
    expected = json.loads(project.uv("run", "python", "-c", code, env=plain).stdout)
    assert len(expected) == 384

    project.edit('"pytest -q" }', f'"pytest -q", vector = """python -c "{code}" > $out""" }}')
    project.gen2nix("sync")
    project.nix("flake", "check")
    assert json.loads(project.build(".#checks.x86_64-linux.vector").read_text()) == expected

    (tmp_path / "home").mkdir()
    offline = {"HOME": str(tmp_path / "home")}
    project.set('command = ["python"]')
    project.gen2nix("sync")
    project.nix("run", ".", "--", "--version")  # A build may fetch, so it comes first.
    project.wrapper = WITHOUT_NETWORK
    assert json.loads(project.develop("python", "-c", code, env=offline).stdout) == expected
    assert json.loads(project.nix("run", ".", "--", "-c", code, env=offline).stdout) == expected
    project.wrapper = ()
    project.edit('command = ["python"]\n', "")
    project.gen2nix("update")

    image = project.build(".#default.image")
    with Box(image, tmp_path / "box") as box:
        assert json.loads(box.python(code, more=["--unshare-net"])) == expected
        assert ask(box.command(*box.entry), "/embed?text=Hello") == expected
        assert box.config["Labels"]["org.opencontainers.image.licenses"] == "MIT"

    project.edit('"/embed"', '"/vector"', "src/embedder/__init__.py")
    edited = project.build(".#default.image")
    assert packed_again(image, edited) == {"environment", "project"}
    repacked = set(images.layers(edited).values()) - set(images.layers(image).values())
    assert sum(size for _, size in repacked) < 10**7
    project.uv("lock", "--upgrade-package", "idna==3.18")
    project.gen2nix("update", "--frozen")
    assert packed_again(edited, project.build(".#default.image")) == {"idna", "environment"}


def test_the_workspace_follows_python_at_once_and_c_after_a_sync(example):
    project = example("workspace")
    assert project.nix("run", ".", "--", "1", "2").stdout == "1.5\n"
    report = [project.directory / ".venv/bin/report", "1", "2"]
    environment = project.json("sync")["path"]
    project.edit("/ len(", "* len(", "packages/fastsum/fastsum/__init__.py")
    assert run(report).stdout == "6.0\n"
    assert project.json("sync")["path"] == environment
    # The comment makes a source that no earlier run has left built in the store.
    project.edit("sum = 0;", f"sum = 10; // {uuid.uuid4()}", "packages/fastsum/sum.c")
    assert "Building fastsum-0.1.0" in project.gen2nix("sync").stderr
    assert run(report).stdout == "26.0\n"


def test_the_gpu_script_compiles_and_runs_its_kernel(project, tmp_path):
    project.directory.mkdir()
    script = shutil.copy(EXAMPLES / "gpu-script/squares.py", project.directory)
    done = project.gen2nix("run", script, "1000")
    total = sum(number * number for number in range(1000))
    assert re.search(rf"(?m)^{total} on (cpu|cuda:0)$", done.stdout)
