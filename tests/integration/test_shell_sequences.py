"""Seeded days of work, each done twice: in the dev shell, and in a twin checkout with plain uv."""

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
SHOW = f"""python -c '
import importlib, importlib.util, json
names = [it for it in {json.dumps([*NAMES, "app"])} if importlib.util.find_spec(it)]
print(json.dumps({{it: importlib.import_module(it).v for it in names}}))'"""
IDENTITY = {
    f"GIT_{who}_{key}": "test@test.example"
    for who in ("AUTHOR", "COMMITTER")
    for key in ("NAME", "EMAIL")
}


def steps(rng):
    """Yields bash scripts. Each kind comes once in a round, in a random order."""
    while True:
        name, version, number = rng.choice(NAMES), rng.randint(1, 2), rng.randrange(10**6)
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


def own_files(project):
    paths = [*project.directory.glob("*.txt"), *project.directory.glob("src/app/*.py")]
    return {path.name: path.read_text() for path in [*paths, project.directory / "pyproject.toml"]}


def locked(project):
    return (project.directory / "uv.lock").read_text()


@pytest.mark.parametrize("seed", range(int(os.environ.get("GEN2NIX_TEST_SEEDS", "2"))))
def test_the_shell_agrees_with_plain_uv_or_refuses(seed, base, index, tmp_path):
    for name in NAMES:
        index.add(*(wheel(name, {f"{name}.py": f"v = {it}"}, version=str(it)) for it in (1, 2)))
    ours, twin = Project(tmp_path / "ours/app"), Project(tmp_path / "twin/app")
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

    for _, script in zip(range(STEPS), steps(random.Random(seed)), strict=False):
        done, theirs = shell(script, env=common, status=None), with_plain_uv(script, status=None)
        story = f"{script}\n{done.stderr}\n{theirs.stderr}"
        assert own_files(ours) == own_files(twin), story
        assert locked(ours) == locked(twin), story
        if done.returncode and not theirs.returncode:
            assert "which this shell has" in done.stderr, story  # That is the only fair refusal.
            with_plain_uv("uv sync --frozen")
            continue
        assert bool(done.returncode) == bool(theirs.returncode), story
        if done.returncode or "uv " not in script:
            continue
        has, expected = (json.loads(it(SHOW).stdout) for it in (shell, with_plain_uv))
        # All but an exact sync let plain uv keep packages that the lock no longer has.
        kept = {name for name in expected if f'name = "{name}"' not in locked(twin)}
        assert has == {name: it for name, it in expected.items() if name not in kept - set(has)}, (
            story
        )
        assert not done.stdout or json.loads(done.stdout) == has, story
