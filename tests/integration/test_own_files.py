"""The project is the user's: we mark only our files, and a build has all of theirs or fails."""

import os
import shlex
import shutil
import signal
import subprocess
import time

import pytest
from support.project import GEN2NIX, HATCH, Project, python, run, run_bare

UV_BUILD = '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n'
HOOK = """
from hatchling.builders.hooks.plugin.interface import BuildHookInterface
import os, pathlib, signal, time

class Hook(BuildHookInterface):
    def initialize(self, version, build_data):
        {}
"""
WITH_HOOK = f"{HATCH}[tool.hatch.build.hooks.custom]\n"
FROM_GIT = """\
[project]
name = "app"
dynamic = ["version"]
requires-python = "==3.12.*"
[build-system]
requires = ["hatchling", "hatch-vcs"]
build-backend = "hatchling.build"
[tool.hatch.version]
source = "vcs"
raw-options.root = ".."
"""
VERSION = "from importlib.metadata import version; print(version('app'))"


def packaged(project, files=(), more=UV_BUILD):
    project.write({"src/app/__init__.py": "v = 1", **dict(files)})
    return project.create(more=more)


def clone_of(project, *flags):
    clone = Project(project.directory.with_name("clone"))
    run(["git", "clone", "-q", *flags, project.directory, clone.directory])
    return clone


def test_a_draft_is_never_marked_and_stops_update_but_not_sync(project):
    packaged(project).gen2nix("update")
    project.commit()
    project.write({"src/app/my draft.py": "", "src/app/draft.py": "v = 2"})

    project.gen2nix("sync")
    code = "import app.draft; print(app.draft.v)"
    assert run_bare([project.directory / ".venv/bin/python", "-c", code]) == "2"
    assert "git add" in project.gen2nix("update", "--check", status=1).stdout
    command = project.gen2nix("update", status=2).stderr.splitlines()[-1].strip()
    assert shlex.split(command) == ["git", "add", "src/app/draft.py", "src/app/my draft.py"]
    project.git("reset", "-q", "--hard")
    assert (project.directory / "src/app/draft.py").exists()

    run(["sh", "-c", command], cwd=project.directory)
    assert python(project.update_and_build(), code) == "2"


@pytest.mark.small
def test_a_project_that_git_does_not_know_yet_syncs_and_survives_a_reset(project):
    project.directory.mkdir()
    run(["uv", "init", "--package", "--python=3.12", "--vcs=git"], cwd=project.directory)
    run(["uv", "lock"], cwd=project.directory)
    theirs = project.git("ls-files", "--others", "--exclude-standard").split()
    project.gen2nix("init")
    assert "git add" in project.gen2nix("sync").stderr
    assert "Hello" in run_bare([project.directory / ".venv/bin/app"])
    assert set(theirs).isdisjoint(project.git("ls-files").split())
    project.commit()
    project.gen2nix("update", "--check")


def test_an_ignored_file_reaches_the_store_only_by_name_and_must_exist(project):
    files = {".gitignore": "*.key\n*.link\n", "src/app/data/a.txt": "", "src/app/data/b.key": "k"}
    packaged(project, files)
    (project.directory.parent / "outside").write_text("secret")
    (project.directory / "src/app/c.link").symlink_to(project.directory.parent / "outside")
    said = project.gen2nix("update", status=2).stderr
    assert "src/app/c.link, src/app/data/b.key, which git ignores" in said
    assert not project.generated.exists()

    project.set('packages.app = { sources = ["src/app/data"], without = ["*.link"] }')
    package = project.update_and_build() / "lib/python3.12/site-packages/app"
    assert (package / "data/b.key").read_text() == "k"
    assert not (package / "c.link").exists()
    project.commit()

    teammate = clone_of(project)
    said = teammate.gen2nix("update", status=2).stderr
    assert "src/app/data/b.key, which this checkout lacks" in said
    assert teammate.git("status", "--porcelain") == ""
    teammate.edit('"src/app/data"', '"src/app/absent"')
    said = teammate.gen2nix("update", status=2).stderr
    assert "'src/app/absent', which this checkout lacks" in said


def test_a_failed_trial_fails_every_update_and_marks_nothing(project):
    code = "pathlib.Path('.env').read_text(); os._exit(3)"
    packaged(project, {"hatch_build.py": HOOK.format(code)}, WITH_HOOK)
    project.write({".env": "TOKEN=1"})
    for command in ("update", "update", "sync"):
        assert "exited with 3" in project.gen2nix(command, status=2).stderr
    assert (project.generated / "default/x86_64-linux/plan.nix").exists()
    assert "trial build of app fails" in project.gen2nix("update", "--check", status=1).stdout
    assert ".env" not in project.git("ls-files")
    project.set("packages.app.trial = false")
    project.gen2nix("update")


def test_a_killed_backend_is_reported_and_tried_again(project, tmp_path):
    flag = tmp_path / "die"
    flag.touch()
    code = f"if os.path.exists({str(flag)!r}): os.kill(os.getpid(), signal.SIGKILL)"
    packaged(project, {"hatch_build.py": HOOK.format(code)}, WITH_HOOK)
    assert "ended by signal 9" in project.gen2nix("update", status=2).stderr
    flag.unlink()
    assert python(project.update_and_build(), "import app; print(app.v)") == "1"


def test_the_next_run_removes_what_a_killed_trial_left(project, tmp_path):
    started = tmp_path / "started"
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    code = f"if not os.path.exists({str(started)!r}): open({str(started)!r}, 'w'); time.sleep(60)"
    packaged(project, {"hatch_build.py": HOOK.format(code)}, WITH_HOOK)
    variables = {"TMPDIR": str(scratch)}
    options = {"cwd": project.directory, "env": os.environ | variables, "start_new_session": True}
    with subprocess.Popen([*GEN2NIX, "update"], **options) as update:
        while not started.exists() and update.poll() is None:
            time.sleep(0.1)
        os.killpg(update.pid, signal.SIGKILL)
    assert list(scratch.glob("gen2nix*"))
    project.gen2nix("update", env=variables)
    assert list(scratch.glob("gen2nix*")) == []


def test_a_file_in_git_lfs_is_whole_or_the_build_names_it(project):
    project.write({".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n"})
    project.git("init", "-q")
    project.git("lfs", "install", "--local")
    packaged(project, {"src/app/model.bin": "weights"}).set('image.files = ["src"]')
    project.gen2nix("update")
    project.commit()
    skipping = {"GIT_LFS_SKIP_SMUDGE": "1"}
    remote = f"git+file://{project.directory}?rev="
    head = project.git("rev-parse", "HEAD").strip()
    said = project.nix("build", "--no-link", remote + head, env=skipping, status=None).stderr
    assert "only the Git LFS pointer of src/app/model.bin" in said

    project.set('packages.app.sources = ["src/app/model.bin"]')
    project.gen2nix("update")
    project.commit()
    remote += project.git("rev-parse", "HEAD").strip()
    project.nix("build", remote, env=skipping)
    model = project.directory / "result/lib/python3.12/site-packages/app/model.bin"
    assert model.read_text() == "weights"
    said = project.nix("build", f"{remote}#default.image", env=skipping, status=None).stderr
    assert "the image would have only the Git LFS pointer of src/app/model.bin" in said


def test_only_the_tagged_source_has_the_tags_version(project):
    project.write({"pkg/pyproject.toml": FROM_GIT, "pkg/app/__init__.py": "v = 1"})
    more = '[tool.uv.sources]\napp = { path = "pkg" }'
    project.create(["app"], more=more).edit('name = "app"', 'name = "root"')
    project.commit()
    project.git("tag", "v1.4.0")
    released = project.update_and_build()
    assert python(released, VERSION) == "1.4.0"

    project.write({"README.md": "This leaves the package alone."})
    project.commit()
    assert project.build() == released

    versions = set()
    for edit in ({"pkg/app/__init__.py": "v = 2"}, {"pkg/app/new.py": ""}):
        project.write(edit)
        project.commit()
        project.gen2nix("update", "--check")
        versions.add(python(project.build(), VERSION))
    assert len(versions) == 2
    assert all(version.startswith("1.4.1.dev") for version in versions), versions

    project.git("tag", "--force", "v1.4.0")
    project.gen2nix("update", "--check", status=1)
    assert python(project.update_and_build(), VERSION) == "1.4.0"


def test_an_editable_has_the_data_that_its_backend_writes(project):
    code = "pathlib.Path('src/app/table.txt').write_text('one')"
    packaged(project, {"hatch_build.py": HOOK.format(code), ".gitignore": "__pycache__"}, WITH_HOOK)
    show = (
        "import app, pathlib; print(pathlib.Path(app.__file__).with_name('table.txt').read_text())"
    )
    project.set(f"""checks.table = '''test "$(python -c "{show}")" = two'''""")
    command = [project.directory / ".venv/bin/python", "-c", show]
    project.gen2nix("sync")
    assert run_bare(command) == "one"
    assert "table.txt" not in project.git("status", "--porcelain")

    project.edit("'one'", "'two'", "hatch_build.py")
    project.gen2nix("sync")
    assert run_bare(command) == "two"
    project.build(".#checks.x86_64-linux.table")

    project.write({"src/app/table.txt": "mine"})
    assert "table.txt differs" in project.gen2nix("sync").stderr
    assert run_bare(command) == "mine"


def test_update_leaves_a_clone_with_crlf_clean(project):
    built = packaged(project).update_and_build()
    project.commit()
    teammate = clone_of(project, "--config=core.autocrlf=true")
    teammate.gen2nix("update")
    assert teammate.git("status", "--porcelain") == ""
    teammate.git("pull", "--rebase")
    assert python(teammate.build(), "import app; print(app.v)") == python(built, "print(1)")
    shutil.rmtree(teammate.directory / ".gen2nix")
    teammate.gen2nix("update", "--check")
