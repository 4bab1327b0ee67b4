"""The project's own packages: init, installed in a build, editable in the dev shell."""

import codecs

import pytest
from support.project import (
    REPOSITORY,
    SETUPTOOLS,
    Project,
    closure,
    committed_copy_of_gen2nix,
    python,
    run,
    store_name,
)
from support.wheels import wheel

ROOT = """
[project.scripts]
app = "app:main"
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
[dependency-groups]
dev = ["devtool"]
[tool.uv.workspace]
members = ["packages/*"]
[tool.uv.sources]
member = { workspace = true }
"""


@pytest.fixture
def workspace(project, index):
    index.add(wheel("devtool", {"devtool.py": ""}), wheel("later", {"later.py": ""}))
    main = "def main():\n import member.text, app.text\n print(app.text.v, member.text.v)"
    member = f'[project]\nname = "member"\nversion = "1"\n{SETUPTOOLS}'
    project.write(
        {
            "src/app/__init__.py": main,
            "src/app/text.py": "v = 'one'",
            "packages/member/pyproject.toml": member,
            "packages/member/member/__init__.py": "",
            "packages/member/member/text.py": "v = 'two'",
        }
    )
    project.create(["member"], index=index, more=ROOT).gen2nix("update")
    return project


def test_members_are_installed_and_an_edit_rebuilds_only_its_own_package(workspace):
    assert workspace.nix("run", ".#app").stdout == "one two\n"
    built = workspace.build()
    code = "import importlib.util; print(importlib.util.find_spec('devtool'))"
    assert python(built, code) == "None"
    shell = workspace.develop(
        "python", "-c", "import os, sys; print(os.path.realpath(sys.executable))"
    ).stdout
    for file, package in (
        ("notes.txt", "app-1.0"),
        ("packages/member/docs/a.md", "member-1"),
        ("src/app/text.py", "app-1.0"),
    ):
        workspace.write({file: "v = 'three'"})
        workspace.commit()
        workspace.gen2nix("update", "--check")
        before = set(closure(built))
        built = workspace.build()
        rebuilt = set(closure(built)) - before
        assert {store_name(path) for path in rebuilt} == {package, "app-1.0-env"}
    assert (
        workspace.develop(
            "python", "-c", "import os, sys; print(os.path.realpath(sys.executable))"
        ).stdout
        == shell
    )
    assert workspace.nix("run", ".#app").stdout == "three two\n"


def messages_of_gen2nix(done):
    return [line for line in done.stderr.splitlines() if "gen2nix:" in line]


def test_the_shell_is_editable_and_uv_does_no_harm(workspace):
    script = (
        'python -c "import devtool, os, sys; print(os.path.realpath(sys.executable))"; cd src; app'
    )
    prefix, output = workspace.develop("sh", "-c", script).stdout.splitlines()
    assert output == "one two"
    workspace.write({"src/app/text.py": "v = 'three'"})
    workspace.write({"packages/member/member/text.py": "v = 'four'"})
    assert workspace.develop("sh", "-c", script).stdout.splitlines() == [prefix, "three four"]
    assert workspace.json("update", "--check") == {"stale": False, "reason": None}

    script = """
    uv --python-preference system run app
    uv add --no-sync later
    echo ${LD_LIBRARY_PATH-unset}
    """
    done = workspace.develop("sh", "-ec", script)
    assert done.stdout == "three four\nunset\n"
    assert messages_of_gen2nix(done) == []
    workspace.develop("uv", "pip", "install", "six", status=2)
    run(["nix-store", "--verify-path", prefix])
    assert messages_of_gen2nix(workspace.develop("true")) == [
        "gen2nix: nix/generated is stale (pyproject.toml changed); run `gen2nix update`"
    ]


def test_init_keeps_the_file_as_it_was_and_overwrites_nothing(tmp_path):
    project = Project(tmp_path)
    text = codecs.BOM_UTF8 + b'# Mine.\r\n[project]\r\nname   = "a"  # aligned\r\nversion = "1"\r\n'
    flake = '{ inputs.nixpkgs.url = "github:nixos/nixpkgs"; outputs = _: { }; }'
    project.write({"pyproject.toml": text, "flake.nix": flake, ".envrc": "mine"})
    assert "flakeOutputs { inherit nixpkgs; }" in project.gen2nix("init", "--envrc").stdout
    after = text + b'\r\n[tool.gen2nix]\r\nsystem = "nixpkgs"\r\n'
    assert (tmp_path / "pyproject.toml").read_bytes() == after
    assert (tmp_path / "flake.nix").read_text() == flake
    assert (tmp_path / ".envrc").read_text() == "mine"
    assert project.json("init")["written"] == []


def test_crlf_and_a_byte_order_mark_give_the_same_output(base, tmp_path):
    project = Project(tmp_path / "with space é")
    text = (base.directory / "pyproject.toml").read_bytes().replace(b"\n", b"\r\n")
    project.write({"pyproject.toml": codecs.BOM_UTF8 + text, ".python-version": "3.12\r\n"})
    project.gen2nix("update", env={"LC_ALL": "C"})
    actual = project.snapshot()
    expected = base.snapshot()
    assert actual.keys() == expected.keys()
    assert [name for name in actual if actual[name] != expected[name]] == ["inputs.json"]


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_installed_outside_the_checkout(project, index, tmp_path, way):
    project.directory.mkdir()
    if way == "wheel":
        project.uv("build", "--out-dir", tmp_path / "dist", REPOSITORY)  # uv builds an sdist first.
        (source,) = (tmp_path / "dist").glob("*.whl")
    else:
        copy = committed_copy_of_gen2nix(tmp_path / "copy")
        source = f"git+file://{copy.directory}"
    project.uv("venv", tmp_path / "venv")
    project.uv("pip", "install", "--python", tmp_path / "venv", source)

    index.add(wheel("tiny", {"tiny.py": "v = 1"}))
    project.create(["tiny"], index=index)
    run([tmp_path / "venv/bin/gen2nix", "update"], cwd=project.directory)
    assert python(project.build(), "import tiny; print(tiny.v)") == "1"
    project.gen2nix("update", "--check")  # The checkout's own copy writes the same bytes.


def test_a_project_with_compiled_code_builds_before_its_first_commit(project):
    setup = """
from setuptools import *
setup(packages=['app'], ext_modules=[Extension('app.libc', ['csrc/a.c'])])
"""
    project.write(
        {
            "setup.py": setup,
            "app/__init__.py": "",
            "csrc/a.c": "int f(void) { return 3; }",
            "data.bin": "",
        }
    )
    project.create(more=SETUPTOOLS)
    code = """
import ctypes, importlib.util
print(ctypes.CDLL(importlib.util.find_spec('app.libc').origin).f())
"""
    project.git("rm", "--cached", "data.bin")
    assert python(project.update_and_build(), code) == "3"
    assert "?? data.bin" in project.git("status", "--porcelain")
