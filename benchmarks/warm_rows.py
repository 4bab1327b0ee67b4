"""The rows that start from the built environment."""

import os
import shutil
import statistics
from functools import partial
from pathlib import Path

from bench import GEN2NIX, REPOSITORY, UV, Bench
from measure import Command, alternate, gigabytes, median, report, run, total

BUMPS = [f"tqdm==4.66.{patch}" for patch in range(1, 6)]
SMALL = ["humanize", "inflection", "semver", "tomli_w", "xmltodict"]
EMPTY_SHELL = """_: let system = "x86_64-linux"; in {
    devShells.${system}.default = derivation {
      inherit system;
      name = "empty";
      outputs = [ "out" ];
      builder =
        ((import ./nix/generated).load { inherit system; }).environments.default.systemSet.shell;
    };
  }"""


def _seconds(directory: Path, *commands: Command) -> float:
    return sum(run(command, directory).seconds for command in commands)


def start_up(bench: Bench) -> None:
    for code, target, runs in (
        ("import torch", 1.05, 15),
        ("import vllm, flashinfer", 1.05, 9),
        ("pass", 1.5, 51),
    ):
        commands = ([f"{it}/bin/python", "-c", code] for it in ("result", ".venv"))
        times = alternate(*(partial(_seconds, bench.vllm, it) for it in commands), runs=runs)
        report(f"python -c '{code}'", *times, target)


def unchanged(bench: Bench) -> None:
    with_uv = [UV, "lock", "--check", "--offline"], [UV, "export", "--frozen"]
    for words in (["update"], ["update", "--check"]):
        ours = partial(_seconds, bench.vllm, [*GEN2NIX, *words])
        times = alternate(ours, partial(_seconds, bench.vllm, *with_uv), runs=21)
        report(f"{' '.join(words)}, nothing changed", *times, 2)


def nix_itself(bench: Bench) -> None:
    one = bench.small("one", ["six"])
    bench.update(one)
    directories = (bench.vllm, one)
    evaluate = ["nix", "eval", "--no-eval-cache", "--raw", ".#default.drvPath"]
    times = alternate(*(partial(_seconds, it, evaluate) for it in directories), runs=21)
    report("evaluation, beside one package's", *times, 3)
    megabytes = run(evaluate, bench.vllm).megabytes
    report("memory of evaluation, beside the limit", megabytes, 80, 1, "MB")

    inputs = (one / "flake.nix").read_text().partition("outputs =")[0]  # Both get the same bash.
    (one / "flake.nix").write_text(f"{inputs}outputs = {EMPTY_SHELL};\n}}")
    for directory in directories:  # Nix caches the evaluation of a clean checkout.
        (directory / ".gitignore").write_text("result*\n")
        run(["git", "add", "-A"], directory)
        run(
            ["git", "-c", "user.name=b", "-c", "user.email=b@b.example", "commit", "-mb"], directory
        )
    enter = ["nix", "develop", "--command", "true"]
    times = alternate(*(partial(_seconds, it, enter) for it in directories), runs=21)
    report("nix develop, beside an empty shell", *times, 2)


def _add_and_import(bench: Bench, directory: Path, work: str) -> None:
    """Times `uv add` of a package that neither side has yet, up to its first import."""
    plain = bench.scratch / f"plain-{directory.name}"
    ignored = shutil.ignore_patterns(".*", "nix", "flake.*", "result*")
    shutil.copytree(directory, plain, ignore=ignored)
    cache = {"UV_CACHE_DIR": str(bench.scratch / "uv")}
    run([UV, "sync"], plain, cache)
    run(["nix", "develop", "--command", "true"], directory)
    times = []
    for package in SMALL:
        timed = f"TIMEFORMAT=%R; {{ time {{ uv add {package} && python -c 'import {package}'; }} 2>/dev/null; }} 2>&1"
        ours = run(["nix", "develop", "--command", "bash", "-c", timed], directory).output
        path = f"{plain}/.venv/bin:{Path(UV).parent}:{os.environ['PATH']}"
        theirs = run(["bash", "-c", timed], plain, cache | {"PATH": path}).output
        times.append((float(ours), float(theirs)))
    report(
        f"uv add to the first import, {work}", *map(statistics.median, zip(*times, strict=True)), 2
    )
    run(["nix", "develop", "--command", "uv", "remove", *SMALL], directory)
    shutil.rmtree(plain)


def daily(bench: Bench) -> None:
    _add_and_import(bench, bench.vllm, "vLLM")
    service = bench.scratch / "service"
    shutil.copytree(REPOSITORY / "examples/web-service", service)
    for command in (
        ["git", "init", "-q"],
        ["git", "add", "."],
        [*GEN2NIX, "init"],
        [*GEN2NIX, "sync"],
    ):
        run(command, service)
    _add_and_import(bench, service, "the web service")

    entered = ["nix", "develop", "--command", "bash", "-c"]
    run([*entered, "uv run true"], service)
    loop = "TIMEFORMAT=%R; { time for _ in {1..20}; do uv run python -c pass; done; } 2>&1"
    ours = float(run([*entered, loop], service).output) / 20
    plain = bench.scratch / "plain-run"
    shutil.copytree(REPOSITORY / "examples/web-service", plain)
    run([UV, "sync"], plain)
    theirs = run(["bash", "-c", loop], plain, {"PATH": f"{Path(UV).parent}:{os.environ['PATH']}"})
    report("uv run with nothing to sync, the web service", ours, float(theirs.output) / 20)

    block = '# /// script\n# requires-python = "==3.12.*"\n# dependencies = ["httpx"]\n# ///\n'
    (bench.scratch / "script.py").write_text(f"{block}import httpx\n")
    commands = [*GEN2NIX, "run", "script.py"], [UV, "run", "--compile-bytecode", "script.py"]
    times = alternate(*(partial(_seconds, bench.scratch, it) for it in commands), runs=21)
    report("a script's second run", *times)


def bump(bench: Bench) -> None:
    pyproject, costs, rebuilt = bench.vllm / "pyproject.toml", [], set()
    original = pyproject.read_text()
    for requirement in BUMPS:
        before = set(bench.closure())
        added = f'dependencies = ["{requirement}", '
        pyproject.write_text(original.replace("dependencies = [", added, 1))
        costs.append(total(bench.update(), bench.build()))
        rebuilt |= {path.name.split("-")[1] for path in set(bench.closure()) - before}
    work = f"bump, rebuilding {' and '.join(sorted(rebuilt))}"
    report(work, median(costs).seconds, bench.uv_cold.seconds, 0.1)


def sizes(bench: Bench) -> None:
    theirs = gigabytes([bench.vllm / ".venv", Path(os.environ["UV_PYTHON"]).parents[1]])
    report("closure", gigabytes(bench.closure()), theirs, None, "GB")
    with (bench.vllm / "pyproject.toml").open("a") as pyproject:
        pyproject.write("jit = false\n")
    bench.update()
    bench.build()
    report("closure with jit = false", gigabytes(bench.closure()), theirs, 1.1, "GB")
