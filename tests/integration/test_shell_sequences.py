"""Seeded days of work, each done twice: in the dev shell, and in a twin checkout with plain uv."""

import itertools
import json
import os
import random
import sys
from pathlib import Path

import pytest
from support.project import HATCH, Project, run
from support.shell import Shell
from support.wheels import wheel

NAMES = ("alpha", "beta", "gamma")
STEPS = 14
# This command prints the value `v` of each package that Python finds.
SHOW = f"""python -c '
import importlib, importlib.util, json
names = [name for name in {json.dumps([*NAMES, "app"])} if importlib.util.find_spec(name)]
print(json.dumps({{name: importlib.import_module(name).v for name in names}}))'"""
IDENTITY = {
    "GIT_AUTHOR_NAME": "test",
    "GIT_AUTHOR_EMAIL": "test@test.example",
    "GIT_COMMITTER_NAME": "test",
    "GIT_COMMITTER_EMAIL": "test@test.example",
}


def steps(rng):
    """Yields bash scripts. Each kind comes once in a round, in a random order."""
    while True:
        name = rng.choice(NAMES)
        version = rng.randint(1, 2)
        number = rng.randrange(10**6)
        flag = rng.choice(["--locked", "--frozen", "--upgrade", "--resolution lowest-direct"])
        variable = rng.choice(["UV_LOCKED=1", "UV_FROZEN=1", "FORCE_COLOR=1", "UV_NO_DEV=1"])
        pin = f"""sed -i -E '/^dependencies/ s/\\[/["{rng.choice(NAMES)}<={version}", /' pyproject.toml"""
        kinds = [
            f"uv add '{name}=={version}'",
            f"uv add {rng.choice(['--dev', ''])} '{rng.choice(NAMES)}>=1'",
            f"uv remove {rng.choice(NAMES)}",
            "uv sync",
            f"uv sync {flag}",
            f"{variable} uv sync",
            f"uv run {SHOW}",
            f"uv run {rng.choice([flag, '--no-dev', '--no-sync'])} {SHOW}",
            pin,
            f"echo 'v = {number}' > src/app/__init__.py",
            f"echo {number} > src/app/draft{number}.py; echo {number} > notes{number}.txt",
            "git commit -qam work --allow-empty",
            "git reset -q --hard",
            # A teammate, who has not run gen2nix, pushes a change of the lock.
            f"git commit -qam work --allow-empty; rm -rf ../mate; git clone -q . ../mate; "
            f"(cd ../mate; $PLAIN_UV add --no-sync '{name}=={3 - version}'; "
            f"git commit -qam theirs --allow-empty); git pull -q ../mate; uv run {SHOW}",
        ]
        rng.shuffle(kinds)
        yield from kinds


def users_files(project):
    paths = [*project.directory.glob("*.txt"), *project.directory.glob("src/app/*.py")]
    return {path.name: path.read_text() for path in [*paths, project.directory / "pyproject.toml"]}


def lock_of(project):
    return (project.directory / "uv.lock").read_text()


@pytest.mark.parametrize("seed", range(int(os.environ.get("GEN2NIX_TEST_SEEDS", "1"))))
def test_the_shell_agrees_with_plain_uv_or_refuses(seed, base, index, tmp_path):
    for name in NAMES:
        for version in ("1", "2"):
            index.add(wheel(name, {f"{name}.py": f"v = {version}"}, version=version))
    ours = Project(tmp_path / "ours/app")
    twin = Project(tmp_path / "twin/app")
    ours.write({"src/app/__init__.py": "v = 0", ".gitignore": "__pycache__\n.venv\n"})
    ours.create(["alpha>=1"], index=index, more=HATCH).gen2nix("sync")
    ours.commit()
    run(["git", "clone", "-q", ours.directory, twin.directory])
    twin.uv("sync")

    tools = Path(sys.executable).parent
    common = IDENTITY | {"PLAIN_UV": str(tools / "uv"), "PYTHONDONTWRITEBYTECODE": "1"}
    shell = Shell(ours)
    plain = common | {"PATH": f"{twin.directory}/.venv/bin:{tools}:{os.environ['PATH']}"}

    def with_plain_uv(script, **options):
        return run(["bash", "-ec", script], cwd=twin.directory, env=plain, **options)

    for script in itertools.islice(steps(random.Random(seed)), STEPS):
        done = shell(script, env=common, status=None)
        theirs = with_plain_uv(script, status=None)
        story = f"{script}\n{done.stderr}\n{theirs.stderr}"
        assert users_files(ours) == users_files(twin), story
        assert lock_of(ours) == lock_of(twin), story
        if done.returncode and not theirs.returncode:
            assert "which this shell has" in done.stderr, story  # That is the only fair refusal.
            with_plain_uv("uv sync --frozen")
            continue
        assert bool(done.returncode) == bool(theirs.returncode), story
        if done.returncode or "uv " not in script:
            continue
        actual = json.loads(shell(SHOW).stdout)
        expected = {}
        for name, value in json.loads(with_plain_uv(SHOW).stdout).items():
            # All but an exact sync let plain uv keep a package that has left the lock.
            if name in actual or f'name = "{name}"' in lock_of(twin):
                expected[name] = value
        assert actual == expected, story
        if done.stdout:
            assert json.loads(done.stdout) == actual, story
