"""A teammate and a bot both get the very gen2nix that wrote the plan."""

import json
import os
from pathlib import Path

import pytest
import yaml
from support.git_server import GitServer
from support.index import Index
from support.project import REPOSITORY, Project, committed_copy_of_gen2nix, python, run
from support.wheels import wheel

from gen2nix import __version__
from gen2nix.tools import uv

WORKFLOW = yaml.safe_load((REPOSITORY / "examples/bots/gen2nix-update.yml").read_text())


@pytest.fixture(scope="module")
def team(base, tmp_path_factory):
    """Returns a project that a gen2nix from git has planned, its index, and that gen2nix' URL."""
    directory = tmp_path_factory.mktemp("team")
    server = GitServer(directory)
    commit = committed_copy_of_gen2nix(directory / "gen2nix.git").git("rev-parse", "HEAD").strip()
    index = Index()
    index.add(wheel("dep", {"dep.py": "v = 1"}), wheel("later", {"later.py": ""}))
    project = Project(directory / "app").create(["dep"], index=index)
    with_password = server.address.replace("//", "//someone:secret@")
    installed = f"--from=git+{with_password}/gen2nix.git"
    run([uv.executable(), "tool", "run", installed, "gen2nix", "update"], cwd=project.directory)
    project.commit()
    yield project, index, f"git+{server.address}/gen2nix.git@{commit}"
    index.close()
    server.close()


def clone(project, directory):
    run(["git", "clone", "-q", project.directory, directory])
    return Project(directory)


def generator(project):
    return json.loads((project.generated / "inputs.json").read_text())["generator"]


def test_the_shell_fetches_the_recorded_gen2nix_at_its_first_use(team, tmp_path):
    project, _, url = team
    assert generator(project) == {"version": __version__, "url": url}
    teammate = clone(project, tmp_path / "clone")
    another = Project(tmp_path / "bin")
    another.write({"gen2nix": "#!/bin/sh\nexit 9"})
    (another.directory / "gen2nix").chmod(0o755)
    variables = {"PATH": f"{another.directory}:{os.environ['PATH']}"}
    noted = teammate.directory / ".gen2nix/.hatch/interpreter"

    teammate.develop("uv", "run", "python", "-c", "import dep", env=variables)
    assert not noted.exists()
    teammate.develop("sh", "-ec", "uv add later; python -c 'import later'", env=variables)
    assert noted.read_text().endswith(f"\0{url}")
    assert generator(teammate)["url"] == url

    # A gen2nix without a URL keeps the recorded one, since its library is the same.
    teammate.set("jit = false")
    teammate.gen2nix("update")
    assert generator(teammate)["url"] == url


def run_job(name, checkout, temporary):
    """Runs a job's scripts. The test does what its actions do."""
    variables = {
        "RUNNER_TEMP": str(temporary),
        "BRANCH": "bump",
        "PATH": f"{Path(uv.executable()).parent}:{os.environ['PATH']}",
    }
    for step in WORKFLOW["jobs"][name]["steps"]:
        if "run" in step:
            run(["bash", "-ec", step["run"]], cwd=checkout.directory, env=variables)


def test_the_workflow_commits_the_plan_of_a_bots_bump(team, tmp_path):
    project, index, _ = team
    index.add(wheel("dep", {"dep.py": "v = 2"}, version="2.0"))
    bot = clone(project, tmp_path / "bot")
    bot.git("switch", "-qc", "bump")
    bot.uv("lock", "--upgrade-package=dep", "--refresh-package=dep")
    bot.commit()
    assert "is stale" in bot.nix("build", status=1).stderr
    bot.git("config", "receive.denyCurrentBranch", "updateInstead")

    for attempt in ("first", "second"):
        for job in WORKFLOW["jobs"]:
            run_job(job, clone(bot, tmp_path / f"{attempt}-{job}"), tmp_path)
    assert bot.git("rev-list", "--count", "HEAD") == "3\n"
    changed = bot.git("show", "--name-only", "--format=").split()
    assert all(path.startswith("nix/generated/") for path in changed)
    assert python(bot.build(), "import dep; print(dep.v)") == "2"
