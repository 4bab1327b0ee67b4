"""Bad input and bad surroundings give the right exit status and the true cause."""

import os
import shlex
import shutil
import subprocess

import pytest
from support.project import GEN2NIX, HATCH, UNSHARE, Project, python, run
from support.wheels import sdist

PLAN = "nix/generated/default/x86_64-linux"
OWN_BACKEND = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'


@pytest.fixture
def generated(base, project):
    shutil.copytree(base.directory, project.directory, symlinks=True)
    return project


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[tool.uv.index]\nurl = "https://index.example"', "in double brackets"),
        ('[tool.uv]\nindex = ["https://index.example"]', "in double brackets"),
        ('[tool.uv]\nextra-build-variables = { app = "X=1" }', '{ NAME = "value" }'),
        ('[tool.uv]\nextra-build-dependencies = { app = "x" }', "extra-build-dependencies"),
        ('[tool.uv]\nworkspace = { members = "x" }', "tool.uv.workspace"),
        ('[build-system]\nrequires = "hatchling"', "build-system.requires"),
    ],
)
def test_settings_of_the_wrong_shape(generated, text, words):
    generated.edit("[tool.gen2nix]", f"{text}\n[tool.gen2nix]")
    for flags in ([], ["--check"]):
        assert words in generated.gen2nix("update", *flags, status=2).stderr


def test_damaged_output(generated):
    whole = generated.snapshot()
    generated.edit('"layers": ["patchelf"]', '"layers": ["patchelv"]', f"{PLAN}/pins.json")
    assert "pins.json names 'patchelv'" in generated.gen2nix("update", status=2).stderr
    generated.write({f"{PLAN}/pins.json": whole["default/x86_64-linux/pins.json"]})
    generated.write({"nix/generated/sources.json": '{"format": 2, "addresses": null}'})
    assert "sources.json is damaged" in generated.gen2nix("update", "--check", status=1).stderr
    generated.gen2nix("update")
    assert generated.snapshot() == whole


def test_an_empty_lock(generated):
    generated.write({"uv.lock": ""})
    assert "uv.lock is empty" in generated.gen2nix("update", status=2).stderr


def test_a_renamed_environment_is_named_and_keeps_its_pins(generated, tmp_path):
    pins = (generated.generated / "default/x86_64-linux/pins.json").read_text()
    generated.edit("[tool.gen2nix]", "[tool.gen2nix.envs.new]")
    verdict = generated.gen2nix("update", "--check", status=1).stdout
    assert "default, which is now named new" in verdict
    generated.gen2nix("update", env={"XDG_CACHE_HOME": str(tmp_path / "cache")})
    assert (generated.generated / "new/x86_64-linux/pins.json").read_text() == pins
    # A new solve could give equal pins, but it would have to fetch the channel's index.
    assert list(tmp_path.glob("cache/gen2nix/repodata/*")) == []
    assert not (generated.generated / "default").exists()


def test_names_that_are_not_utf_8(project, tmp_path):
    odd = os.fsdecode(b"caf\xe9")
    project.write({"src/app/__init__.py": "", f"{odd}/notes.txt": ""})
    project.create(more=HATCH).commit()
    python(project.update_and_build(), "import app")
    moved = Project(project.directory.rename(tmp_path / odd))
    assert "is not UTF-8" in moved.gen2nix("update", status=2).stderr


@pytest.mark.parametrize("where", [pytest.param("project", marks=pytest.mark.slow), "sdist"])
def test_a_backend_that_answers_nonsense_or_hangs(project, index, where, unique):
    def create(hook_body):
        backend = (
            f"{unique}def get_requires_for_build_wheel(*args, **kwargs):\n {hook_body}\n"
            "get_requires_for_build_editable = get_requires_for_build_wheel"
        )
        shutil.rmtree(project.directory, ignore_errors=True)
        if where == "project":
            project.write({"backend.py": backend})
            return project.create(more=OWN_BACKEND)
        version = str(len(hook_body))  # Each backend of this test gets a version of its own.
        files = {"backend.py": backend, "pyproject.toml": OWN_BACKEND}
        index.add(sdist("odd", files, version=version))
        return project.create([f"odd=={version}"], index=index)

    assert "answers [1], and not a list" in create("return [1]").gen2nix("update", status=2).stderr
    message = create("raise SystemExit('x' * 3_000_000)").gen2nix("update", status=2).stderr
    assert "xxx..." in message
    assert len(message) < 5000
    hangs = "import time; print('waiting for a licence', flush=True); time.sleep(12); return []"
    assert "waiting for a licence" in create(hangs).gen2nix("update", status=None).stderr


def test_init_in_a_member_names_the_workspace(project):
    project.create(more='[tool.uv.workspace]\nmembers = ["packages/*"]')
    member = Project(project.directory / "packages/a")
    member.write({"pyproject.toml": '[project]\nname = "a"\nversion = "1"\n'})
    for command in ("init", "update"):
        assert f"workspace at {project.directory}" in member.gen2nix(command, status=2).stderr
    assert not (member.directory / "flake.nix").exists()


def test_a_free_threaded_python_that_does_not_exist_is_an_error(generated):
    generated.set('python = "3.12t"')
    assert "the first is 3.13t" in generated.gen2nix("update", status=2).stderr


def test_a_patch_level_that_does_not_exist_is_an_error(generated):
    generated.write({".python-version": "3.12.99"})
    assert "no Python 3.12.99" in generated.gen2nix("update", status=2).stderr


def test_a_closed_pipe_changes_no_verdict_and_cuts_nothing_short(generated):
    def into_a_closed_pipe(*words):
        reader, writer = os.pipe()
        os.close(reader)
        with os.fdopen(writer, "w") as pipe:
            command = [*GEN2NIX, *words]
            done = subprocess.run(command, cwd=generated.directory, stdout=pipe, stderr=pipe)
        return done.returncode

    generated.set('glibc = "2.28"')
    assert into_a_closed_pipe("update", "--check") == 1
    assert into_a_closed_pipe("update") == 0
    generated.gen2nix("update", "--check")
    assert into_a_closed_pipe("why", "absent") == 2


def test_full_disks(generated, tmp_path):
    def when_full(directory, command, before="true"):
        script = f"""
        mount -t tmpfs -o size=8k full {directory}
        {before}
        cat /dev/zero > {directory}/fill || true
        {shlex.join(GEN2NIX)} {command}
        """
        variables = {"TMPDIR": str(tmp_path / "tmp")}
        return run([*UNSHARE, script], cwd=generated.directory, env=variables, status=None)

    for name in ("tmp", "new"):
        (tmp_path / name).mkdir()
    done = when_full(tmp_path / "new", "list > /dev/full")
    assert "standard output: No space" in done.stderr
    assert done.returncode == 2

    init = "init --project ../new || ls -A ../new"
    done = when_full(tmp_path / "new", init, before="cp pyproject.toml ../new")
    assert "flake.nix: No space left" in done.stderr
    assert done.stdout.split() == ["fill", "pyproject.toml"]

    generated.set("jit = false")
    done = when_full(tmp_path / "tmp", "update")
    assert "in the temporary directory" in done.stderr
    assert done.returncode == 2


def test_init_fills_the_empty_flake_that_a_full_disk_left(generated):
    generated.write({"flake.nix": ""})
    assert generated.json("init")["written"] == ["flake.nix"]
