"""The project is the user's: no secret gets out, no file is lost, and their tools work as before."""

import os
import shlex
import shutil
import sys
import tarfile
import uuid
import zipfile
from pathlib import Path

import pytest
from support.project import (
    GEN2NIX,
    HATCH,
    REPOSITORY,
    SETUPTOOLS,
    UNSHARE,
    Project,
    closure,
    python,
    run,
    warnings_of,
)
from support.wheels import sdist, wheel

STORE = Path(os.environ.get("NIX_STORE_DIR", "/nix/store"))


def in_new_sources(before, text):
    """Returns the files with the text, in the source directories that are new to the store."""
    new = [str(path) for path in set(STORE.glob("*-source")) - before]
    return run(["grep", "-rlF", text, "/dev/null", *new], status=None).stdout.split()


def test_only_what_the_wheel_takes_is_asked_for_or_copied(project, tmp_path):
    secret = uuid.uuid4().hex
    before = set(STORE.glob("*-source"))
    private = dict.fromkeys((".env", "secrets.toml", "notes/todo.py"), secret)
    setup = """
import os, setuptools
for name in ('.env', 'secrets.toml'):
    if os.path.exists(name):
        open(name).read()
setuptools.setup(packages=['app'])
"""
    project.write({**private, ".gitignore": ".env\n", "setup.py": setup, "app/__init__.py": ""})
    outside = Project(tmp_path / "outside")
    outside.write({**private, "a/__init__.py": ""})
    outside.write({"pyproject.toml": f'[project]\nname = "a"\nversion = "1"\n{HATCH}'})
    os.mkfifo(outside.directory / "pipe")
    project.create(["a"], more=f'{SETUPTOOLS}[tool.uv.sources]\na = {{ path = "../outside" }}')

    project.git("rm", "-rq", "--cached", ".gitignore", "app", "notes", "secrets.toml", "setup.py")
    said = project.gen2nix("update", status=2).stderr
    assert said.endswith("git add app/__init__.py setup.py\n")
    project.track("app", "setup.py")
    built = project.update_and_build()
    project.gen2nix("doctor")
    assert project.build_expression("(load { }).environments.default") == built
    python(built, "import a, app")
    assert in_new_sources(before, secret) == []
    untracked = project.git("ls-files", "--others", "--exclude-standard").split()
    users_files = [path for path in untracked if "egg-info" not in path]
    assert users_files == [".gitignore", "notes/todo.py", "secrets.toml"]


def test_an_ignored_file_that_steers_the_build_is_named_and_can_be_given(project):
    setup = """
import os, setuptools
if os.path.exists('on'):
    setuptools.setup(packages=['app', 'more'], py_modules=open('on').read().split())
else:
    setuptools.setup(packages=['app'], py_modules=[])
"""
    project.write({"setup.py": setup, "on": " ", ".gitignore": "on\n"})
    project.write({"app/__init__.py": "", "more/__init__.py": ""})
    said = project.create(more=SETUPTOOLS).gen2nix("update", status=2).stderr
    assert "depends on on, which git ignores" in said
    project.set('packages.app.sources = ["on"]')
    python(project.update_and_build(), "import more")


def test_a_project_that_builds_only_with_an_override_still_updates(project):
    setup = """
import os, setuptools, sys
if 'bdist_wheel' in sys.argv:
    os.environ['GIVEN']
setuptools.setup()
"""
    project.write({"setup.py": setup, "src/app/__init__.py": ""})
    project.create(more=SETUPTOOLS).set("packages.app.trial = false")
    assert "the trial build of app fails" in project.gen2nix("update").stderr
    project.commit()
    overlay = 'final: prev: { app = prev.app.overrideAttrs { env.GIVEN = "1"; }; }'
    built = project.build_expression(f"(load {{ overlay = {overlay}; }}).environments.default")
    python(built, "import app")


def test_a_build_that_reads_git_by_itself_fails(project):
    setup = """
import os, setuptools
setuptools.setup(packages=['app'] if os.path.exists('.git/HEAD') else [])
"""
    project.write({"setup.py": setup, "app/__init__.py": ""})
    assert "looks into .git" in project.create(more=SETUPTOOLS).gen2nix("update", status=2).stderr


def test_files_that_we_did_not_write_are_kept_or_refused(project):
    project.create()
    library = ("gen2nix.lib", "builders.json")
    for name in ("default.nix", "sources.json", "facts.json", *library, "default"):
        project.write({f"nix/generated/{name}": '{"mine": "not by gen2nix"}'})
        assert f"{name} was not written by gen2nix" in project.gen2nix("update", status=2).stderr
        assert list(project.snapshot()) == [name]
        shutil.rmtree(project.generated)

    users_files = dict.fromkeys(("lib/helpers.nix", "a/b/plan.nix", "run.sh"), b"mine")
    Project(project.generated).write(users_files | {".gitattributes": "run.sh -text\n"})
    (project.generated / "run.sh").chmod(0o750)
    (project.generated / "link").symlink_to("absent")
    for setting in ("jit = false", 'gpus = ["sm_90"]'):
        project.set(setting)
        project.gen2nix("update")
    assert users_files.items() <= project.snapshot().items()
    attributes = (project.generated / ".gitattributes").read_text().splitlines()
    assert [line.split()[0] for line in attributes] == ["/gen2nix.lib", "/builders.json", "run.sh"]
    assert (project.generated / "run.sh").stat().st_mode & 0o777 == 0o750
    assert os.readlink(project.generated / "link") == "absent"
    assert "run.sh" not in project.git("ls-files")


def test_a_token_in_a_url_reaches_no_file_or_message(project, index, unique):
    token = uuid.uuid4().hex
    index.query = f"?signature={token}"
    name = index.add(wheel("private", {"private.py": unique}))
    project.write({".gitignore": "uv.lock\n"})
    project.create(["private"], index=index).uv("lock")
    index.faults[name] = [500, 500, 404, 404, None]  # Nix tries first, and then our client.
    for status in (2, 2, 0):
        done = project.gen2nix("update", env={"UV_HTTP_RETRIES": "0"}, status=status)
        assert token not in done.stdout + done.stderr
    assert "may hold a token" in done.stderr
    python(project.build(), "import private")
    project.gen2nix("update", "--check")
    derivations = closure(project.nix("eval", "--raw", ".#default.drvPath").stdout)
    places = [project.generated, project.directory / ".gen2nix", *derivations]
    run(["grep", "-rlF", token, *places], status=1)


def test_build_variables_of_a_private_uv_toml_stay_there(project, index):
    setup = "import setuptools\nsetuptools.setup(name='made', version='1.0')"
    index.add(sdist("made", {"setup.py": setup}))
    project.write({"uv.toml": 'extra-build-variables = { made = { KEY = "s3cret" } }'})
    project.write({".gitignore": "uv.toml\n"})
    project.create(["made"], index=index)
    said = project.gen2nix("update", env={"UV_INDEX": index.url}).stderr
    assert "builds lack extra-build-variables" in said
    run(["grep", "-rF", "s3cret", project.generated], status=1)


def test_the_users_tools_see_no_code_of_ours(project, tmp_path):
    project.write({"app/__init__.py": "", "test_app.py": "def test_app() -> None: ...\n"})
    project.create(more=HATCH).gen2nix("update", env={"UV_PYTHON_SEARCH_PATH": str(tmp_path)})
    tools = [sys.executable, "-m"]
    assert "2 source files" in run([*tools, "mypy", "--strict", "."], cwd=project.directory).stdout
    assert "1 passed" in run([*tools, "pytest", "--doctest-modules"], cwd=project.directory).stdout
    project.uv("build", "--out-dir", tmp_path / "dist")
    with tarfile.open(next((tmp_path / "dist").glob("*.tar.gz"))) as packed:
        code = [name for name in packed.getnames() if name.endswith((".py", ".c", ".sh"))]
    assert sorted(code) == ["app-1.0/app/__init__.py", "app-1.0/test_app.py"]


def test_a_wheel_that_would_take_our_files_is_warned_of(project):
    project.write({"data.json": "{}"})
    project.create(more=f'{HATCH}[tool.hatch.build]\ninclude = ["*.json"]')
    assert "takes files of nix/generated" in project.gen2nix("update").stderr


def test_update_says_how_to_fix_a_flat_layout_that_init_did_not(project):
    project.create().write({"app/__init__.py": ""})
    project.track()
    project.edit("[tool.gen2nix]", f"{SETUPTOOLS}[tool.gen2nix]")
    assert "Run `gen2nix init`" in "\n".join(warnings_of(project.gen2nix("update")))
    project.gen2nix("init")
    assert warnings_of(project.gen2nix("update")) == []
    project.uv("build", "--wheel")
    (built,) = project.directory.glob("dist/*.whl")
    with zipfile.ZipFile(built) as archive:
        files = [name for name in archive.namelist() if ".dist-info/" not in name]
    assert files == ["app/__init__.py"]


def test_marking_for_git_is_tried_again(project):
    project.write({"src/app/__init__.py": ""})
    project.create(more=HATCH)
    shutil.rmtree(project.directory / ".git")
    project.gen2nix("update")
    project.git("init", "-q")
    project.write({".git/index.lock": ""})
    assert "index.lock" in project.gen2nix("update", status=2).stderr
    assert "git does not track" in project.gen2nix("update", "--check", status=1).stdout
    (project.directory / ".git/index.lock").unlink()
    theirs = ("pyproject.toml", "src", "uv.lock")
    project.track(*theirs)
    python(project.update_and_build(), "import app")
    project.git("reset", "-q")
    project.track(*theirs)
    python(project.update_and_build(), "import app")


def test_under_a_repository_that_ignores_everything(project, tmp_path):
    home = Project(tmp_path)
    home.write({".gitignore": "*\n"})
    home.git("init", "-q")
    project.create()
    shutil.rmtree(project.directory / ".git")
    assert f"Run `git init` in {project.directory}" in project.gen2nix("update", status=2).stderr
    assert home.git("ls-files") == ""
    project.git("init", "-q")
    project.track("pyproject.toml", "uv.lock")
    project.update_and_build()


def test_a_project_in_a_directory_of_its_repository(tmp_path, base):
    repository = Project(tmp_path)
    project = Project(tmp_path / "services/app")
    repository.write({"README.md": "Hello.", "libs/a/a.py": ""})
    repository.write(
        {"libs/a/pyproject.toml": f'[project]\nname = "a"\nversion = "1"\n{SETUPTOOLS}'}
    )
    project.write({"src/app/__init__.py": ""})
    (project.directory / "README.md").symlink_to("../../README.md")
    sources = '[tool.uv.sources]\na = { path = "../../libs/a", editable = true }'
    project.create(["a"], project='readme = "README.md"', more=HATCH + sources)
    shutil.rmtree(project.directory / ".git")
    repository.git("init", "-q")
    repository.track()
    code = "import a; from importlib.metadata import metadata; print(metadata('app').get_payload().strip())"
    assert python(project.update_and_build(), code) == "Hello."
    location = project.develop("python", "-c", "import a; print(a.__file__)").stdout.strip()
    assert location == str(tmp_path / "libs/a/a.py")


@pytest.mark.parametrize("name", ["nix", "nix/generated"])
def test_a_link_in_place_of_our_directory_is_named(project, name):
    project.create().write({"infra/keep": "", Path(name).with_name("keep"): ""})
    (project.directory / name).symlink_to(project.directory / "infra")
    assert f"{name} is a link" in project.gen2nix("update", status=2).stderr


def test_nix_on_another_mount(project):
    project.create().write({"nix/keep": ""})
    update = shlex.join([*GEN2NIX, "update"])
    script = f"""
    mount -t tmpfs other nix
    {update}
    echo 'jit = false' >> pyproject.toml
    {update}
    ls -A nix
    """
    assert run([*UNSHARE, script], cwd=project.directory).stdout.endswith("\ngenerated\n")


def test_an_installed_wheel_needs_only_nix_and_git(tmp_path, index):
    uv = [sys.executable, "-m", "uv"]
    programs = tmp_path / "bin"
    project = Project(tmp_path / "app")
    run([*uv, "build", "--wheel", "--out-dir", tmp_path, REPOSITORY])
    places = {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(programs)}
    run([*uv, "tool", "install", "--python", sys.executable, *tmp_path.glob("*.whl")], env=places)
    for program in (*Path(shutil.which("nix")).parent.glob("nix*"), Path(shutil.which("git"))):
        (programs / program.name).symlink_to(program)
    (tmp_path / "home").mkdir()
    bare = ["env"]
    for name in os.environ:
        if name.startswith(("XDG_", "GEN2NIX_", "UV_PYTHON", "UV_CACHE")):
            bare.append(f"-u{name}")
    bare += [f"HOME={tmp_path}/home", f"PATH={programs}"]

    index.add(wheel("user", {"user.py": "import ctypes\nyaml = ctypes.CDLL('libyaml-0.so.2')"}))
    pyproject = f"""[project]
        name = "app"
        version = "1"
        requires-python = "==3.12.*"
        dependencies = ["user"]
        [[tool.uv.index]]
        url = "{index.url}"
    """
    project.write({"pyproject.toml": pyproject.replace("        ", "")})
    for command in ("git init -q", "git add .", "gen2nix init", "gen2nix update", "nix build"):
        run([*bare, *command.split()], cwd=project.directory)
    assert list((tmp_path / "home/.cache/gen2nix/repodata").iterdir())
    code = "import user; print(bool(user.yaml.yaml_get_version_string))"
    assert python(project.directory / "result", code) == "True"


def test_a_first_commit_is_small_and_marks_the_library_as_generated(project):
    project.write({"src/app/__init__.py": ""})
    project.create(["six"], more=HATCH).gen2nix("sync")
    project.commit()
    added = set(project.git("ls-files").split()) - {"pyproject.toml", "src/app/__init__.py"}
    assert len(added) <= 15, added
    bundle = ["nix/generated/builders.json", "nix/generated/gen2nix.lib"]
    attributes = project.git("check-attr", "linguist-generated", "eol", "--", *bundle).splitlines()
    assert [line.rpartition(": ")[2] for line in attributes] == ["set", "lf", "set", "lf"]


def test_the_files_of_a_newer_gen2nix_are_refused_and_stay(project):
    project.create().gen2nix("update")
    project.edit("@generated by gen2nix ", "@generated by gen2nix 99.", "nix/generated/gen2nix.lib")
    before = project.snapshot()
    for command in (["update"], ["update", "--check"], ["sync"]):
        assert "Upgrade gen2nix" in project.gen2nix(*command, status=2).stderr
    assert project.snapshot() == before


def test_a_source_widens_to_the_repository_until_sources_narrows_it(project):
    member = f'[project]\nname = "a"\nversion = "1"\ndynamic = ["description"]\n{SETUPTOOLS}'
    setup = """
import pathlib, setuptools
text = (pathlib.Path.cwd().parent / "ABOUT".title()).read_text()
setuptools.setup(description=text, py_modules=["a"])
"""
    project.write(
        {
            "pkg/setup.py": setup,
            "pkg/a.py": "",
            "pkg/pyproject.toml": member,
            "About": "One",
            "notes": "",
            ".gitignore": "result",
        }
    )
    project.create(["a"], more='[tool.uv.sources]\na = { path = "pkg" }')
    code = "import importlib.metadata; print(importlib.metadata.metadata('a')['Summary'])"
    assert "packages.a.sources" in project.gen2nix("update").stderr
    wide = project.build()
    assert python(wide, code) == "One"
    project.write({"notes": "edited"})
    assert project.build() != wide

    project.set('packages.a.sources = ["../About"]')
    narrow = project.update_and_build()
    project.write({"notes": "edited again"})
    assert project.build() == narrow

    # A plan keeps the outside paths that it has, as one of an earlier format does.
    project.edit('packages.a.sources = ["../About"]', "")
    assert project.update_and_build() == narrow
