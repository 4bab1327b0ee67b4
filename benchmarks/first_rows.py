"""A newcomer's first run, on an ordinary project. Each round has stores and caches of its own."""

import sys
from pathlib import Path
from typing import NamedTuple

from bench import BUILD, GEN2NIX, UV, own_store, remove
from measure import Cost, gigabytes, median, report, run, total

ROUNDS = 5
HEADER = f"""[project]
name = "app"
version = "1"
requires-python = "=={sys.version_info.major}.{sys.version_info.minor}.*"
"""
ORDINARY = f"""{HEADER}dependencies = ["fastapi", "httpx", "numpy", "pandas", "sqlalchemy", "uvicorn"]

[dependency-groups]
dev = ["pytest", "ruff"]
"""


class Round(NamedTuple):
    costs: dict[str, Cost]
    store_gigabytes: float
    gigabytes_with_shell: float


def _project(directory: Path, pyproject: str) -> Path:
    directory.mkdir(parents=True)
    (directory / "pyproject.toml").write_text(pyproject)
    run(["git", "init", "-q"], directory)
    run(["git", "add", "."], directory)
    return directory


def _with_gen2nix(directory: Path, variables: dict[str, str]) -> tuple[Cost, Cost]:
    """Times `init` with `update`, and the build with a start of its Python."""
    init = run([*GEN2NIX, "init"], directory, variables)
    update = run([*GEN2NIX, "update"], directory, variables)
    build = run(BUILD, directory, variables)
    start = run(["result/bin/python", "-V"], directory, variables)
    return total(init, update), total(build, start)


def _round(scratch: Path) -> Round:
    costs = {}
    empty = own_store(scratch / "empty") | {"UV_PYTHON": sys.executable}
    store = Path(empty["NIX_STORE_DIR"])
    first = _project(scratch / "first", ORDINARY)
    costs["update"], costs["build"] = _with_gen2nix(first, empty)
    run(["result/bin/python", "-c", "import fastapi, pandas, sqlalchemy"], first)
    store_gigabytes = gigabytes([store])
    costs["shell"] = run(["nix", "develop", "--command", "true"], first, empty)
    gigabytes_with_shell = gigabytes([store])

    python = run(["nix", "eval", "--raw", ".#default.systemSet.python"], first, empty).output
    plain = _project(scratch / "plain", ORDINARY)
    uv_variables = {"UV_CACHE_DIR": str(scratch / "uv"), "UV_PYTHON": python}
    costs["uv"] = run([UV, "sync", "--compile-bytecode"], plain, uv_variables)

    warm = own_store(scratch / "warm") | {"UV_PYTHON": sys.executable}
    _with_gen2nix(_project(scratch / "earlier", HEADER), warm)
    second = _project(scratch / "second", ORDINARY)
    costs["second update"], costs["second build"] = _with_gen2nix(second, warm)
    return Round(costs, store_gigabytes, gigabytes_with_shell)


def _report_stages(rounds: list[Round], work: str, update: str, build: str, target: float) -> None:
    """`update` and `build` are keys of a round's costs."""
    updates = [one_round.costs[update] for one_round in rounds]
    builds = [one_round.costs[build] for one_round in rounds]
    syncs = [one_round.costs["uv"] for one_round in rounds]
    totals = list(map(total, updates, builds))
    uv = median(syncs)
    report(work, median(totals).seconds, uv.seconds, target)
    report("  of which init and update", median(updates).seconds, uv.seconds)
    report("  in CPU time", median(totals).cpu_seconds, uv.cpu_seconds)
    for ours, theirs in zip(totals, syncs, strict=True):
        report("  one round", ours.seconds, theirs.seconds)


def first_run(scratch: Path) -> None:
    directories = [scratch / f"first{number}" for number in range(ROUNDS)]
    rounds = [_round(directory) for directory in directories]
    for directory in directories:  # A removal slows the disk for a while, so all come last.
        remove(directory)

    _report_stages(rounds, "ordinary project, empty store", "update", "build", 2)
    _report_stages(rounds, "the same, system in the store", "second update", "second build", 1.3)
    shell = median(one_round.costs["shell"] for one_round in rounds)
    uv = median(one_round.costs["uv"] for one_round in rounds)
    report("its first nix develop", shell.seconds, uv.seconds)
    report("its store, beside the limit", rounds[0].store_gigabytes, 0.9, 1, "GB")
    report("  with the shell", rounds[0].gigabytes_with_shell, 0.9, None, "GB")
