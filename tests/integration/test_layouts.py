"""Users' own projects. The right answer is what `uv sync --no-editable` gives in an untouched copy."""

import os
import re
import shutil
import sys
import tomllib
from pathlib import Path

import pytest
from support.installs import installed
from support.project import REPOSITORY, Project, run

TEXTS = {}
CASES = {}
for file in ("project-cases.toml", "layouts.toml"):
    table = tomllib.loads((REPOSITORY / "tests/cases" / file).read_text())
    TEXTS |= table["text"]
    CASES |= table["case"]
# CI runs these only in their turns, since each is like another but for its backend or its size.
SLOW = (
    "hatch-artifacts-and-ignores hatch-globs hatch-vcs-version-file large-and-many-files "
    "new-package-in-a-folder pdm-version-file poetry-dynamic-versioning poetry-globs "
    "scm-after-a-tag-with-an-old-version-file cmake-member-with-sources-of-the-root "
    "links-out-of-src member-takes-files-of-the-root members-versioned-by-git module-not-yet-added "
    "moved-tag new-member path-dependencies-ignored-and-behind-a-link readme-in-docs-with-setup-py "
    "requirements-file"
)
# Both copies make the same commits, so that a version with a hash in it is the same.
VARIABLES = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
for role in ("AUTHOR", "COMMITTER"):
    VARIABLES[f"GIT_{role}_NAME"] = "test"
    VARIABLES[f"GIT_{role}_EMAIL"] = "test@test.example"
    VARIABLES[f"GIT_{role}_DATE"] = "1700000000 +0000"


def expand(text):
    return re.sub(f"@({'|'.join(TEXTS)})", lambda match: TEXTS[match[1]], text)


def shell(project, script):
    commit = "commit() { git add -A && git commit -qm work; }\n"
    run(["bash", "-ec", commit + expand(script)], cwd=project.directory, env=VARIABLES)


def update(project):
    """Runs the `git add` that `update` may ask for, and returns what it said."""
    done = project.gen2nix("update", status=None)
    if done.returncode:
        command = done.stderr.splitlines()[-1].strip()
        assert command.startswith("git add "), done.stderr
        shell(project, command)
        project.gen2nix("update")
    return done.stderr


def by_uv(untouched, scratch):
    """It builds in a copy, as it leaves files behind."""
    shutil.copytree(untouched.directory.parent, scratch, symlinks=True)
    shell(Project(scratch / "app"), "echo uv.lock >> .git/info/exclude")
    flags = ["--no-editable", "--no-dev", "--all-packages"]
    Project(scratch / "app").uv(
        "sync", *flags, env={"UV_PROJECT_ENVIRONMENT": str(scratch / "env")}
    )
    return installed(scratch / "env")


def parameter(name):
    return pytest.param(name, marks=pytest.mark.slow) if name in SLOW.split() else name


@pytest.mark.parametrize("name", [parameter(name) for name in CASES])
def test_built_as_uv_builds_it(name, base, tmp_path):
    case = CASES[name]
    project = Project(tmp_path / "ours/app")
    untouched = Project(tmp_path / "untouched/app")
    project.write({path: expand(text) for path, text in case["files"].items()})
    shell(project, f"git init -q && commit\n{case.get('setup', '')}")
    shutil.copytree(project.directory.parent, untouched.directory.parent, symlinks=True)

    project.gen2nix("init")
    if "sources" in case:
        assert "which git ignores" in project.gen2nix("update", status=2).stderr
        project.set(f"packages.app.sources = {case['sources']}")
    said = update(project)
    assert case["warns"] in said if "warns" in case else "warning" not in said, said
    project.nix("build")
    expected = by_uv(untouched, tmp_path / "first")
    assert installed(project.directory / "result") == expected
    project.gen2nix("update", "--check")

    if "change" in case:
        shell(project, case["change"])
        shell(untouched, case["change"])
        project.gen2nix("update", "--check", status=1)
        before = expected
        expected = by_uv(untouched, tmp_path / "second")
        assert expected != before
        update(project)
        assert installed(project.build()) == expected

    # Nix reads a clean checkout in another way, and a commit must make nothing stale.
    shell(project, "git add -A -- ':!result' || git add -A; git commit -qm generated")
    shutil.rmtree(project.directory / ".gen2nix")
    project.gen2nix("update", "--check")
    project.gen2nix("update")
    assert project.git("status", "--porcelain", "--", "nix") == ""
    assert installed(project.build()) == expected

    if case.get("clone"):
        run(["git", "clone", "-q", project.directory, tmp_path / "clone"])
        teammate = Project(tmp_path / "clone")
        teammate.gen2nix("update", "--check", env={"GEN2NIX_NIX": "false", "GEN2NIX_UV": "false"})
        assert installed(teammate.build()) == expected
    if "shell" in case:
        project.develop("python", "-P", "-c", case["shell"])
    shell(project, case.get("after", ""))
