"""The dev shell's uv obeys each flag and variable, or refuses it by name. Plain uv is the oracle."""

import os
import shutil
import subprocess
import sys
import time

import pytest
from support.project import GEN2NIX, HATCH, Project, run, run_bare
from support.shell import Shell
from support.wheels import wheel

MORE = """
[project.optional-dependencies]
more = ["later"]
[dependency-groups]
dev = ["devtool"]
"""
VERSION = "python -c 'import dep; print(dep.v)'"


@pytest.fixture
def app(project, index):
    index.add(wheel("dep", {"dep.py": "v = 1"}, version="1.0"))
    index.add(wheel("dep", {"dep.py": "v = 2"}, version="2.0"))
    index.add(wheel("devtool", {"devtool.py": ""}))
    code = {"later/__init__.py": "def main(): print('later')"}
    index.add(wheel("later", code, scripts={"later": "later:main"}))
    project.create(["dep>=1"], index=index, more=MORE).gen2nix("sync")
    project.commit()
    return project


@pytest.fixture
def shell(app):
    return Shell(app)


@pytest.fixture
def other(tmp_path, index):
    other = Project(tmp_path / "other")
    head = '[project]\nname = "other"\nversion = "1"\ndependencies = ["later"]\n'
    other.write({"pyproject.toml": f'{head}[[tool.uv.index]]\nurl = "{index.url}"\n'})
    other.write({"tool.py": "import later; later.main()"})
    return other


def lock_of(project):
    return (project.directory / "uv.lock").read_text()


@pytest.mark.small
def test_colour_changes_nothing(app, shell):
    coloured = {"FORCE_COLOR": "1", "CLICOLOR_FORCE": "1"}
    assert shell("uv add later; later; uv sync", env=coloured).stdout == "later\n"
    assert str((app.directory / ".venv/bin/python").resolve()).startswith("/nix/store/")
    app.gen2nix("update", "--check", env=coloured)


def test_uv_run_syncs_first_and_is_quiet_with_nothing_to_do(app, shell):
    shell("uv add 'dep==1'")
    app.commit()
    assert shell(f"uv run {VERSION}").stdout == "1\n"
    assert shell(f"git checkout -q HEAD~; uv run {VERSION}").stdout == "2\n"
    again = shell(f"echo in | uv run cat; uv run {VERSION}", env={"GEN2NIX_NIX": "false"})
    assert (again.stdout, again.stderr) == ("in\n2\n", "")
    assert shell(f"git checkout -q -; uv run --no-sync {VERSION}").stdout == "2\n"


def test_without_gen2nix_uv_run_takes_no_old_packages(app, shell, tmp_path):
    directories = []
    for directory in shell.path:
        # The shell's own gen2nix only looks for a real one, so its directory stays.
        if "shells" in directory or not os.path.exists(f"{directory}/gen2nix"):
            directories.append(directory)
    (app.directory / ".gen2nix/.hatch/interpreter").unlink()
    without = {"PATH": ":".join(directories), "UV_TOOL_BIN_DIR": str(tmp_path)}
    assert shell(f"uv run {VERSION}", env=without).stdout == "2\n"
    app.edit("dep>=1", "dep==1")
    for _ in range(2):
        assert "Enter the shell again" in shell(f"uv run {VERSION}", env=without, status=2).stderr


def test_a_locked_or_frozen_lock_stays_as_it_is(app, shell):
    app.edit('"dep>=1"', '"dep==1"')
    before = lock_of(app)
    for command in ("UV_LOCKED=1 uv sync", "uv run --locked true", "UV_LOCKED=1 gen2nix update"):
        done = shell(command, status=None)
        assert done.returncode != 0, command
        assert "lock" in done.stderr, command
    assert shell(f"UV_FROZEN=1 uv sync; uv run --frozen {VERSION}").stdout == "2\n"
    shell("UV_FROZEN=1 gen2nix update; UV_FROZEN=1 uv add later")
    assert lock_of(app) == before
    assert shell(f"uv run {VERSION}; later").stdout == "1\nlater\n"


def test_flags_for_the_lock_hold(app, shell):
    before = lock_of(app)
    assert "dep v2.0 -> v1.0" in shell("uv sync --dry-run -P dep==1.0").stderr
    shell("uv sync --check --upgrade-package dep==1.0", status=1)
    shell("uv sync --check")
    assert lock_of(app) == before

    assert shell(f"uv sync --resolution lowest-direct; {VERSION}").stdout == "1\n"
    assert 'resolution-mode = "lowest-direct"' in lock_of(app)
    assert shell(f"uv run -qU {VERSION}").stdout == "2\n"


def test_a_choice_of_packages_is_met_or_refused_by_name(app, shell):
    refused = {
        "uv run --no-dev true": "--no-dev leaves out devtool",
        "uv run --only-group dev true": "--only-group leaves out dep",
        "UV_NO_DEV=1 uv sync": "UV_NO_DEV leaves out devtool",
        "uv run --extra more true": "--extra asks for later",
        "uv sync --all-extras": "--all-extras asks for later",
        "uv sync --no-editable": "cannot obey --no-editable",
        "uv sync --output-format json": "cannot obey --output-format",
        "uv sync -C a=b": "--config-setting cannot reach",
        "UV_PYTHON=3.11 uv run true": "UV_PYTHON asks for 3.11",
        "uv run --no-such-flag true": "--no-such-flag",
    }
    for command, message in refused.items():
        assert message in shell(command, status=2).stderr, command
    shell("uv sync --group dev --all-packages --locked -p 3.12; uv run --package app --dev true")
    assert shell("uv run echo --no-dev -h").stdout == "--no-dev -h\n"
    assert shell(f"uv run --isolated --no-dev {VERSION}").stdout == "2\n"
    assert shell("uv run --with later later").stdout == "later\n"
    app.set('extras = ["more"]')
    assert shell("uv run --extra more later").stdout == "later\n"


def test_other_projects_and_tools_get_plain_uv(app, shell, other, index, tmp_path):
    code = "python -c 'import importlib.util, later; print(importlib.util.find_spec(\"devtool\"))'"
    for command in (f"uv run --project ../other {code}", f"cd ../other; uv run {code}"):
        assert shell(command).stdout == "None\n"
    assert shell("uv run ../other/tool.py").stdout == "later\n"
    assert shell(f"cd ../other; uv add dep; .venv/bin/{VERSION}").stdout == "2\n"

    names = "UV_NO_SYNC|UV_PYTHON=|UV_PYTHON_DOWNLOADS|UV_PROJECT_ENVIRONMENT"
    assert shell(f"(env; uv run env) | grep -cE '^({names})'", status=1).stdout == "0\n"
    tools = {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    tools["UV_PYTHON_SEARCH_PATH"] = f"{shell.path[0]}:{sys.base_prefix}/bin"
    shell(f"uv tool install --index {index.url} later", env=tools)
    assert (tmp_path / "tools/later/bin/python").resolve().is_relative_to(sys.base_prefix)

    # A host with only Nix has neither uvx nor a Python.
    bare = {"UV_PYTHON_SEARCH_PATH": shell.path[0], "UV_PYTHON_DOWNLOADS": "never"}
    bare["PATH"] = f"{shell.path[0]}:/usr/bin"
    assert shell(f"uvx --index {index.url} later", env=bare).stdout == "later\n"


def test_what_plain_uv_added_goes_only_with_an_exact_sync_and_by_name(app, shell):
    python = app.directory / ".venv/bin/python"
    app.uv("sync", "--extra", "more")
    app.write({".venv/notes.txt": "mine"})
    shell("uv add dep==1; uv sync --inexact; uv run true")
    assert run_bare([python, "-c", "import dep, later; print(dep.v)"]) == "1"

    assert "removed later==1.0 from .venv" in shell("uv sync").stderr
    run([python, "-c", "import later"], status=1)
    assert not (app.directory / ".venv/bin/later").exists()
    assert (app.directory / ".venv/notes.txt").read_text() == "mine"


def test_a_venv_that_the_user_made_and_renamed_stays(app):
    app.uv("venv", "--clear")
    app.uv("pip", "install", "later")
    assert "remove or rename it" in app.gen2nix("sync", status=2).stderr
    (app.directory / ".venv").rename(app.directory / ".venv-mine")
    app.gen2nix("sync")
    run([app.directory / ".venv-mine/bin/python", "-P", "-c", "import later"])
    run([app.directory / ".venv/bin/python", "-P", "-c", "import devtool"])


def test_either_tool_carries_on_without_the_state_directory(app):
    shutil.rmtree(app.directory / ".gen2nix")
    app.uv("sync")
    assert app.uv("run", "python", "-c", "import dep; print(dep.v)").stdout == "2\n"
    app.gen2nix("sync")


def test_the_link_of_format_2_becomes_a_directory(app):
    (app.directory / ".venv").rename(app.directory / ".gen2nix/.hatch/venv")
    (app.directory / ".venv").symlink_to(".gen2nix/.hatch/venv")
    (app.directory / ".gen2nix/.hatch/stamp.json").unlink()  # No stamp outlasts its gen2nix.
    app.gen2nix("sync")
    assert not (app.directory / ".venv").is_symlink()
    run([app.directory / ".venv/bin/python", "-c", "import dep"])


def test_a_slow_sync_does_not_undo_a_newer_one(app, tmp_path):
    """The first sync's Nix is held after its build, until the second sync has finished."""
    held = tmp_path / "held"
    released = tmp_path / "released"
    script = f"""#!/bin/sh
    {shutil.which("nix")} "$@" || exit
    case "$*" in *.profile*) touch {held}; until [ -e {released} ]; do sleep 0.1; done; esac
    """
    slow = Project(tmp_path / "slow")
    slow.write({"nix": script})
    (slow.directory / "nix").chmod(0o755)
    for name in ("nix-store", "nix-hash"):
        (slow.directory / name).symlink_to(shutil.which(name))

    app.uv("add", "--no-sync", "dep==1")
    variables = os.environ | {"GEN2NIX_NIX": str(slow.directory / "nix")}
    with subprocess.Popen([*GEN2NIX, "sync"], cwd=app.directory, env=variables) as first:
        try:
            while not held.exists() and first.poll() is None:
                time.sleep(0.1)
            app.uv("add", "--no-sync", "later")
            app.gen2nix("sync")
        finally:
            released.touch()
    assert first.returncode == 0
    assert run_bare([app.directory / ".venv/bin/later"]) == "later"


def test_a_check_may_start_its_command_with_uv_run(app):
    app.set(f'checks.version = "uv run --locked {VERSION}"')
    app.gen2nix("update")
    app.build(".#checks.x86_64-linux.version")


def test_a_full_disk_is_named_and_loses_no_file(app):
    script = f"""
    mv .venv ../venv; mkdir .venv; mount -t tmpfs -o size=8k none .venv
    {sys.executable} -m gen2nix sync
    """
    said = run(["unshare", "--mount", "sh", "-ec", script], cwd=app.directory, status=2).stderr
    assert f"{app.directory}: No space left on device. Free some space" in said


@pytest.mark.small
def test_sync_works_in_any_path_and_with_the_flakes_overrides(base, index, tmp_path):
    index.add(wheel("dep", {"dep.py": "v = 1"}))
    project = Project(tmp_path / "a b é#?${x}/app")
    project.write({"src/app/__init__.py": "v = 5"})
    project.create(["dep"], index=index, more=HATCH)
    overlay = """final: prev: { dep = prev.dep.overrideAttrs (_: {
      postInstall = "echo 'v = 7' > $out/lib/python3.12/site-packages/dep.py"; }); }"""
    project.edit("flakeOutputs { }", f"flakeOutputs {{ overlay = {overlay}; }}", "flake.nix")
    project.gen2nix("sync")
    code = "import app, dep; print(app.v, dep.v)"
    assert run_bare([project.directory / ".venv/bin/python", "-c", code]) == "5 7"
    assert "app" in [component["name"] for component in project.json("sbom")["components"]]
    project.edit("prev.dep.overrideAttrs", "final.absent.overrideAttrs", "flake.nix")
    assert "in your flake or its overlay, correct it" in project.gen2nix("sync", status=2).stderr
