"""A newcomer's first run, on an ordinary project. Each round has stores and caches of its own."""

import sys
from pathlib import Path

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


def _project(directory: Path, pyproject: str) -> Path:
    directory.mkdir(parents=True)
    (directory / "pyproject.toml").write_text(pyproject)
    run(["git", "init", "-q"], directory)
    run(["git", "add", "."], directory)
    return directory


def _with_gen2nix(directory: Path, variables: dict[str, str]) -> tuple[Cost, Cost]:
    """Times `init` with `update`, and the build with a start of its Python."""
    commands = [*GEN2NIX, "init"], [*GEN2NIX, "update"], BUILD, ["result/bin/python", "-V"]
    costs = [run(command, directory, variables) for command in commands]
    return total(*costs[:2]), total(*costs[2:])


def _round(scratch: Path) -> tuple[dict[str, Cost], dict[str, float]]:
    empty, warm = (
        own_store(scratch / name) | {"UV_PYTHON": sys.executable} for name in ("empty", "warm")
    )
    costs, store = {}, Path(empty["NIX_STORE_DIR"])
    first = _project(scratch / "first", ORDINARY)
    costs["update"], costs["build"] = _with_gen2nix(first, empty)
    run(["result/bin/python", "-c", "import fastapi, pandas, sqlalchemy"], first)
    sizes = {"store": gigabytes([store])}
    costs["shell"] = run(["nix", "develop", "--command", "true"], first, empty)
    sizes["with the shell"] = gigabytes([store])

    python = run(["nix", "eval", "--raw", ".#default.systemSet.python"], first, empty).output
    plain = {"UV_CACHE_DIR": str(scratch / "uv"), "UV_PYTHON": python}
    costs["uv"] = run(
        [UV, "sync", "--compile-bytecode"], _project(scratch / "plain", ORDINARY), plain
    )

    _with_gen2nix(_project(scratch / "earlier", HEADER), warm)
    second = _project(scratch / "second", ORDINARY)
    costs["second update"], costs["second build"] = _with_gen2nix(second, warm)
    return costs, sizes


def first_run(scratch: Path) -> None:
    rounds = [_round(scratch / f"first{number}") for number in range(ROUNDS)]
    for number in range(ROUNDS):  # The disk is slow for a while after this.
        remove(scratch / f"first{number}")

    def middle(*names: str) -> Cost:
        return median(total(*map(costs.__getitem__, names)) for costs, _ in rounds)

    uv = middle("uv")
    for work, update, build, target in (
        ("ordinary project, empty store", "update", "build", 2),
        ("the same, system in the store", "second update", "second build", 1.3),
    ):
        report(work, middle(update, build).seconds, uv.seconds, target)
        report("  of which init and update", middle(update).seconds, uv.seconds)
        report("  in CPU time", middle(update, build).cpu_seconds, uv.cpu_seconds)
        for costs, _ in rounds:
            report("  one round", total(costs[update], costs[build]).seconds, costs["uv"].seconds)
    report("its first nix develop", middle("shell").seconds, uv.seconds)
    sizes = rounds[0][1]
    report("its store, beside the limit", sizes["store"], 0.9, 1, "GB")
    report("  with the shell", sizes["with the shell"], 0.9, None, "GB")
