"""Nothing builds from a plan that was left behind, and nothing else stops a build."""

import json
import re
import shutil

import pytest
from support.project import HATCH, SETUPTOOLS, Project, python, run
from support.wheels import library, loader, wheel

NAMES = ("alpha", "beta", "gamma")


def release(name, number, requires=()):
    """Each release has a library of a new name, as repaired wheels do, and links the system's."""
    own = f"libshared-{name[0]}{number}.so"
    files = {
        f"{name}/__init__.py": loader("libf.so", "f"),
        f"{name}/libf.so": library(
            "libf.so", value=number, needs=[own, *["libz.so.1"] * (number > 1)]
        ),
        f"{name}/{own}": library(own, "unused"),
    }
    return wheel(name, files, version=f"{number}.0", requires=requires)


@pytest.fixture
def locked(project, index):
    index.add(*(release(name, 1) for name in NAMES))
    project.write({"src/app/__init__.py": "", ".gitignore": "result\n"})
    project.create(index=index, more=HATCH)
    lines = "".join(f'  "{name}>=1",\n  # A line that stays.\n' for name in NAMES)
    project.edit("dependencies = []", f"dependencies = [\n{lines}]")
    project.gen2nix("update")
    project.commit()
    return project


def is_refused(project, file):
    """Twice, since Nix caches the evaluation of a clean checkout."""
    project.commit()
    for _ in range(2):
        message = project.nix("build", "--no-link", status=1).stderr
        assert f"stale ({file} changed)" in message
        assert "gen2nix update" in message
    project.gen2nix("update", "--check", status=1)


def test_a_newer_lock_is_refused_unless_allowed_and_the_shell_warns(locked, index):
    built = locked.build()
    index.add(release("beta", 2))
    locked.uv("lock", "--upgrade")
    is_refused(locked, "uv.lock")
    locked.nix("flake", "show")
    assert "stale (uv.lock changed)" in locked.develop("python", "-c", "import beta").stderr
    locked.edit("flakeOutputs { }", "flakeOutputs { allowStale = true; }", "flake.nix")
    for allowed in (
        locked.build(),
        locked.build_expression("(load { allowStale = true; }).environments.default"),
    ):
        assert allowed == built
    locked.edit("allowStale = true; ", "", "flake.nix")
    assert python(locked.update_and_build(), "import beta; print(beta.value)") == "2"


def test_changed_settings_are_refused(locked):
    for file, old, new in [
        ("pyproject.toml", 'system = "pinned"', 'system = "pinned"\nimports = ["alpha"]'),
        ("pyproject.toml", '  "beta>=1",\n', ""),
        (
            "pyproject.toml",
            "[tool.gen2nix]",
            '[tool.uv]\nno-binary-package = ["x"]\n[tool.gen2nix]',
        ),
        ("pyproject.toml", "[tool.gen2nix]", "[tool.gen2nix.envs.other]"),
        (".python-version", "", "3.12.1\n"),
        ("uv.toml", "", 'resolution = "lowest"\n'),
    ]:
        locked.edit(old, new) if old else locked.write({file: new})
        is_refused(locked, file)
        locked.git("reset", "-q", "--hard", "HEAD~")


def test_the_shell_opens_in_the_middle_of_a_merge(project):
    project.create().gen2nix("update")
    conflict = '<<<<<<< ours\ndependencies = ["a"]\n=======\ndependencies = ["b\n>>>>>>> theirs'
    project.edit("dependencies = []", conflict)
    assert "stale (pyproject.toml changed)" in project.develop("true").stderr


def test_other_edits_stop_nothing(locked):
    locked.write({".python-version": "3.12\n"})
    locked.gen2nix("update")
    locked.commit()
    locked.write({".python-version": "# Mine.\r\n 3.12  # Ours.\r\n\r\n"})
    more = """
[tool.ruff]
line-length = 99
released = 2024-02-03T04:05:06Z
[tool.hatch.envs.docs]
dependencies = ["x"]
[tool.tox]
legacy_tox_ini = '''
[project]
dependencies = no
'''
[tool.uv]  # After its own array of tables.
link-mode = "copy"
"""
    locked.edit("[project]", '# Mine.\n[project]\ndescription = "It\'s \\"new\\"."')
    for name, end in (("pyproject.toml", more), ("uv.lock", "\n# Mine.\n")):
        text = (locked.directory / name).read_text() + end
        locked.write({name: text.replace("\n", "\r\n")})
    locked.build()
    locked.gen2nix("update", "--check")
    assert "stale" not in locked.develop("true").stderr


@pytest.mark.parametrize("other", ["beta", "gamma"])
def test_two_branches_that_bump_different_packages_merge(locked, index, tmp_path, other):
    """Neighbours are bumped in the lock alone, since uv.lock itself would conflict otherwise."""
    index.add(*(release(name, 2, ["aardvark"] * (name == "alpha")) for name in NAMES))
    index.add(wheel("aardvark", {"aardvark.py": ""}))
    locked.git("tag", "start")
    for name in ("alpha", other):
        locked.git("checkout", "-qb", name, "start")
        if other == "beta":
            locked.uv("lock", "-P", name)
        else:
            locked.edit(f"{name}>=1", f"{name}>=2")
        locked.gen2nix("update")
        locked.commit()
    locked.git("merge", "-q", "--no-edit", "alpha")
    locked.gen2nix("update", "--check")
    code = "import aardvark, alpha, beta, gamma; print(alpha.value, beta.value + gamma.value)"
    assert python(locked.build(), code) == "2 3"

    run(["git", "clone", "-q", locked.directory, tmp_path / "clone"])
    Project(tmp_path / "clone").gen2nix("update", "--check", env={"GEN2NIX_UV": "false"})
    locked.gen2nix("update")
    assert locked.git("status", "--porcelain") == ""


def test_a_fresh_clone_notices_edited_output_and_a_new_member(locked, tmp_path):
    locked.edit("[tool.gen2nix]", '[tool.uv.workspace]\nmembers = ["packages/*"]\n[tool.gen2nix]')
    locked.gen2nix("update")
    shutil.rmtree(locked.directory / ".gen2nix")
    locked.commit()
    locked.edit("jit = false", "jit = true", "nix/generated/default/x86_64-linux/plan.nix")
    assert "plan.nix" in locked.gen2nix("update", "--check", status=1).stdout
    locked.git("checkout", ".")
    locked.write({"packages/a/pyproject.toml": '[project]\nname = "a"\nversion = "1"'})
    assert (
        "packages/a/pyproject.toml changed" in locked.gen2nix("update", "--check", status=1).stdout
    )


def test_a_lock_that_was_taken_as_it_is_does_not_pass_in_a_fresh_clone(locked):
    locked.edit('  "beta>=1",\n', "")
    locked.gen2nix("update", "--frozen")
    shutil.rmtree(locked.directory / ".gen2nix")
    assert "uv.lock does not match" in locked.gen2nix("update", "--check", status=1).stdout


@pytest.mark.parametrize("kind", ["path", "url"])
def test_a_replaced_wheel_is_refused_as_uv_refuses_it(project, index, unique, kind):
    def put(value):
        name, data = wheel("near", {"near.py": f"v = {value}\n{unique}"})
        index.add((name, data))
        project.write({name: data})
        return name if kind == "path" else f"{index.address}/files/{name}"

    project.create(["near"], more=f'[tool.uv.sources]\nnear = {{ {kind} = "{put(1)}" }}')
    project.gen2nix("update")
    project.gen2nix("update", "--check")
    put(2)
    project.gen2nix("update", "--check", status=1)
    assert "`uv lock -P near`" in project.gen2nix("update", status=2).stderr
    project.uv("lock", "-P", "near")
    assert python(project.update_and_build(), "import near; print(near.v)") == "2"


def test_a_replaced_wheel_without_a_hash_is_fetched_again(project, index, unique):
    index.hashes = False
    index.add(wheel("near", {"near.py": f"v = 1\n{unique}"}))
    project.create(["near"], index=index).uv("lock")
    lock = re.sub(r', hash = "[^"]*"', "", (project.directory / "uv.lock").read_text())
    project.write({"uv.lock": lock})
    project.gen2nix("update")
    project.gen2nix("update", "--check")
    index.add(wheel("near", {"near.py": f"v = 2\n{unique}"}))
    assert "was replaced" in project.gen2nix("update", "--check", status=1).stdout
    assert python(project.update_and_build(), "import near; print(near.v)") == "2"


def test_a_parents_uv_toml_and_the_shells_variables(project, tmp_path):
    project.create(["six"]).gen2nix("update")
    old = {"UV_EXCLUDE_NEWER": "2022-01-01"}
    assert "UV_EXCLUDE_NEWER" in project.gen2nix("update", "--check", status=1, env=old).stdout
    assert "this shell sets UV_EXCLUDE_NEWER" in project.gen2nix("update", env=old).stderr
    project.gen2nix("update", "--check", status=1)
    project.gen2nix("update")
    (tmp_path / "uv.toml").write_text('exclude-newer = "2020-01-01"')
    project.gen2nix("update", "--check", status=1)
    assert "six: 1.16.0 -> 1.13.0" in project.gen2nix("update").stdout


def test_variables_of_uv_sync_change_nothing(project, index):
    index.add(wheel("devtool", {"devtool.py": ""}))
    project.write({"src/app/__init__.py": ""})
    project.create(index=index, more=f'{HATCH}[dependency-groups]\ndev = ["devtool"]')
    variables = dict.fromkeys(("UV_NO_EDITABLE", "UV_DEV", "UV_NO_SOURCES"), "1")
    project.gen2nix("update", env=variables | {"UV_NO_GROUP": "dev", "UV_WORKING_DIR": "/"})
    before = project.snapshot()
    shutil.rmtree(project.directory / ".gen2nix")
    project.gen2nix("update")
    assert project.snapshot() == before


def test_a_commit_makes_nothing_stale_and_a_shallow_clone_is_current(project, tmp_path):
    project.write({"src/app/__init__.py": ""})
    project.create(more=SETUPTOOLS.replace('"setuptools"', '"setuptools", "setuptools-scm"'))
    project.edit('version = "1.0"', 'dynamic = ["version"]')
    project.edit("[tool.gen2nix]", "[tool.setuptools_scm]\n[tool.gen2nix]")
    project.gen2nix("update")
    project.commit()
    project.gen2nix("update", "--check", status=1)  # There was no commit to take a version from.
    project.git("tag", "v2.0")
    project.gen2nix("update")
    project.commit()
    project.git("tag", "-f", "v2.0")
    project.gen2nix("update", "--check")
    project.write({"src/app/later.csv": ""})
    project.commit()
    project.gen2nix("update")
    assert project.git("status", "--porcelain") == ""
    code = "import app, importlib.metadata as m, os; print(m.version('app'), *sorted(os.listdir(app.__path__[0]))[2:])"
    version, added = python(project.build(), code).split()
    assert (version.partition("+")[0], added) == ("2.1.dev1", "later.csv")
    run(["git", "clone", "-q", "--depth=1", f"file://{project.directory}", tmp_path / "clone"])
    Project(tmp_path / "clone").gen2nix("update", "--check")
    project.git("tag", "v2.1")
    assert "tags changed" in project.gen2nix("update", "--check", status=1).stdout


def test_a_build_that_would_silently_differ_fails(project):
    setup = "import setuptools\nsetuptools.setup()\n"
    project.write({"pkg/src/a/__init__.py": "", "pkg/setup.py": setup, "shared.py": ""})
    project.write({"pkg/pyproject.toml": f'[project]\nname = "a"\nversion = "1"\n{SETUPTOOLS}'})
    project.create(more='[tool.uv.workspace]\nmembers = ["pkg"]').gen2nix("update")
    (project.directory / "pkg/src/a/shared.py").symlink_to("../../../shared.py")
    project.commit()
    assert "src/a/shared.py is a link" in project.nix("build", status=1).stderr
    python(project.update_and_build(), "import a.shared")

    project.write({"pkg/setup.py": f"import os\nos.system('git describe --always')\n{setup}"})
    assert "runs `git describe --always`" in project.nix("build", status=1).stderr
    project.update_and_build()


@pytest.mark.parametrize("file", ["needs.txt", "src/app/needs.py"])
def test_dependencies_from_a_file_that_uv_does_not_watch(project, index, file):
    index.add(*(wheel(name, {f"{name}.py": ""}) for name in NAMES))
    setup = f"import setuptools\nsetuptools.setup(install_requires=open('{file}').read().split())"
    project.write({"setup.py": setup, file: "alpha", "src/app/__init__.py": ""})
    project.create(index=index, more=SETUPTOOLS).edit(
        "dependencies = []", 'dynamic = ["dependencies"]'
    )
    project.update_and_build()
    shutil.rmtree(project.directory / ".gen2nix")
    index.login = "nobody:here"  # A lock that is current needs no index.
    project.gen2nix("update")
    index.login = None
    project.write({file: "beta"})
    assert "the dependencies of app changed" in project.nix("build", status=1).stderr
    project.build_expression("(load { allowStale = true; }).environments.default")
    project.gen2nix("update", "--check", status=1)
    python(project.update_and_build(), "import beta")


def test_ignored_files_of_an_outside_dependency_make_nothing_stale(project, tmp_path):
    outside = Project(tmp_path / "outside")
    outside.write({"pyproject.toml": f'[project]\nname = "a"\nversion = "1"\n{HATCH}'})
    outside.write({"a/__init__.py": "", ".gitignore": "*.csv\n"})
    outside.git("init", "-q")
    project.create(["a"], more='[tool.uv.sources]\na = { path = "../outside" }').gen2nix("update")
    outside.write({"data.csv": "1", "a/cache.csv": "1"})
    project.gen2nix("update", "--check")
    outside.write({"a/new.py": ""})
    project.gen2nix("update", "--check", status=1)


def test_an_edit_during_an_update_is_planned_from(project, index, tmp_path):
    """The backend stands for a user who runs `uv add` while `update` is busy."""
    index.add(wheel("late", {"late.py": ""}))
    manifest = project.directory / "pyproject.toml"
    edit = f"""
import pathlib, setuptools, sys
manifest = pathlib.Path({str(manifest)!r})
if "bdist_wheel" in sys.argv and manifest.exists():
    manifest.write_text(manifest.read_text().replace("dependencies = []", 'dependencies = ["late"]'))
setuptools.setup(packages=["app"])
"""
    project.write({"setup.py": edit, "app/__init__.py": ""})
    project.create(index=index, more=SETUPTOOLS).gen2nix("update")
    assert '["late"]' in manifest.read_text()
    project.commit()
    run(["git", "clone", "-q", project.directory, tmp_path / "clone"])
    teammate = Project(tmp_path / "clone")
    teammate.gen2nix("update", "--check")
    python(teammate.build(), "import app, late")


def test_the_order_of_indexes_counts(locked, index):
    second = f'\n[[tool.uv.index]]\nname = "second"\nurl = "{index.beside("second").url}"\n'
    locked.edit("[tool.gen2nix]", f"{second}[tool.gen2nix]")
    locked.gen2nix("update")
    locked.commit()
    locked.edit(second, "")
    locked.edit("\n[[tool.uv.index]]", f"{second}\n[[tool.uv.index]]")
    is_refused(locked, "pyproject.toml")


@pytest.mark.parametrize(
    "value", [f'"{"x" * 2**20}"', json.dumps(["item"] * 20_000)], ids=["string", "list"]
)
def test_a_large_pyproject_builds_and_is_watched(project, value):
    project.create().gen2nix("update")
    project.edit("[tool.gen2nix]", f"[tool.other]\nlarge = {value}\n[tool.gen2nix]")
    project.update_and_build()
    project.set("jit = false")
    is_refused(project, "pyproject.toml")


def test_the_shell_of_a_python_without_tomllib_warns_too(project):
    project.create(python="==3.10.*").gen2nix("update")
    assert project.develop("true").stderr.count("gen2nix:") == 0
    project.set("jit = false")
    assert "stale (pyproject.toml changed)" in project.develop("true").stderr


def test_a_trial_is_not_reused_for_another_repository_at_the_same_path(project):
    setup = "import os, setuptools\nos.system('git describe --always')\nsetuptools.setup()\n"
    for message in ("one history", "another"):
        shutil.rmtree(project.directory, ignore_errors=True)
        project.write({"setup.py": setup, "src/app/__init__.py": ""})
        project.create(more=SETUPTOOLS).git("commit", "-qam", message)
        project.gen2nix("update")
    python(project.build(), "import app")
