"""Every command on a small and a large project, each beside the nearest that uv has."""

import json
import shutil
import statistics
from pathlib import Path

from bench import BUILD, GEN2NIX, UV, own_store, remove
from measure import Command, alternate, report, run

PROJECTS = {
    "Django": ["celery", "django", "gunicorn", "pillow", "psycopg[binary]"],
    "data": [
        *("boto3", "dagster", "dagster-webserver", "duckdb", "geopandas", "jupyterlab"),
        *("matplotlib", "mlflow", "polars", "pyarrow", "scikit-learn", "streamlit"),
    ],
}
ADDED = ["boltons", "iso8601", "semver", "tomli_w", "xmltodict"]
DEVELOP = ["nix", "develop", "--command"]
PYPROJECT = """\
[project]
name = "app"
version = "1"
requires-python = "==3.12.*"
dependencies = {dependencies}

[dependency-groups]
dev = ["pytest"]

[build-system]
requires = ["uv_build"]
build-backend = "uv_build"
"""
PAIRS = {
    "update": "lock",
    "sync": "sync",
    "list": "tree",
    "why pillow": "tree --invert --package pillow",
    "gpus": "tree",
    "doctor": "pip check",
    "sbom": "export --format cyclonedx1.5",
}


class Sides:
    """One project twice: with gen2nix, and with plain uv."""

    def __init__(self, scratch: Path, dependencies: list[str]) -> None:
        self.ours = scratch / "ours"
        self.theirs = scratch / "theirs"
        (self.ours / "src/app").mkdir(parents=True)
        (self.ours / "src/app/__init__.py").touch()
        pyproject = PYPROJECT.format(dependencies=json.dumps(dependencies))
        (self.ours / "pyproject.toml").write_text(pyproject)
        self.variables = own_store(scratch)
        shutil.copytree(self.ours, self.theirs)
        run(["git", "init", "-q"], self.ours)
        run(["git", "add", "."], self.ours)
        self.plain_variables = {"UV_CACHE_DIR": str(scratch / "uv")}

    def with_gen2nix(self, command: Command) -> float:
        return run(command, self.ours, self.variables).seconds

    def with_uv(self, command: Command) -> float:
        return run(command, self.theirs, self.plain_variables).seconds

    def compare(self, work: str, ours: Command, theirs: Command) -> None:
        times = alternate(lambda: self.with_gen2nix(ours), lambda: self.with_uv(theirs), runs=5)
        report(work, *times)

    def in_both_shells(self, script: str) -> tuple[float, float]:
        """Times a script in the dev shell, and with the plain venv active."""
        timed = ["bash", "-ec", f"TIMEFORMAT=%R; {{ time {{ {script}; }} 2>/dev/null; }} 2>&1"]
        ours = run([*DEVELOP, *timed], self.ours, self.variables).output
        path = f"{self.theirs}/.venv/bin:{Path(UV).parent}:/usr/bin:/bin"
        theirs = run(timed, self.theirs, self.plain_variables | {"PATH": path}).output
        return float(ours), float(theirs)


def _measure(sides: Sides) -> None:
    first = sides.with_gen2nix([*GEN2NIX, "init"]) + sides.with_gen2nix([*GEN2NIX, "sync"])
    evaluate = ["nix", "eval", "--raw", ".#default.systemSet.python"]
    sides.plain_variables["UV_PYTHON"] = run(evaluate, sides.ours, sides.variables).output
    cold = sides.with_uv([UV, "sync", "--compile-bytecode"])
    report("  init and sync, from an empty store", first, cold)
    report("  the first nix develop after that", sides.with_gen2nix([*DEVELOP, "true"]), cold)
    report("  the first nix build after that", sides.with_gen2nix(BUILD), cold)

    for ours, theirs in PAIRS.items():
        work = f"  {ours}, beside uv {theirs}"
        sides.compare(work, [*GEN2NIX, *ours.split()], [UV, *theirs.split()])
    tar = ["bash", "-c", "tar -c .venv | gzip -4 > ../venv.tar.gz"]
    packing = sides.with_uv(tar)
    report("  size, beside a tar of the venv", sides.with_gen2nix([*GEN2NIX, "size"]), packing)
    report("  the image, beside that", sides.with_gen2nix([*BUILD, ".#default.image"]), packing)

    sides.in_both_shells("uv sync")
    ours, theirs = sides.in_both_shells("for _ in {1..20}; do uv run python -c pass; done")
    report("  uv run with nothing to sync", ours / 20, theirs / 20)
    for work, script in (
        ("uv add to the first import", "uv add {0} && python -c 'import {0}'"),
        ("uv remove", "uv remove {0}"),
    ):
        times = [sides.in_both_shells(script.format(package)) for package in ADDED]
        report(f"  {work}", *map(statistics.median, zip(*times, strict=True)))


def commands(scratch: Path) -> None:
    for name, dependencies in PROJECTS.items():
        print(f"the {name} project", flush=True)
        _measure(Sides(scratch / name, dependencies))
        remove(scratch / name)
