"""The rows that start from the built environment."""

import os
import shutil
import statistics
from collections.abc import Callable
from pathlib import Path

from bench import GEN2NIX, REPOSITORY, UV, Bench
from measure import Command, alternate, gigabytes, median, report, run, total

BUMPS = [f"tqdm==4.66.{patch}" for patch in range(1, 6)]
SMALL = ["humanize", "inflection", "semver", "tomli_w", "xmltodict"]
DEVELOP = ["nix", "develop", "--command"]
EMPTY_SHELL = """_: let system = "x86_64-linux"; in {
    devShells.${system}.default = derivation {
      inherit system;
      name = "empty";
      outputs = [ "out" ];
      builder =
        ((import ./nix/generated).load { inherit system; }).environments.default.systemSet.shell;
    };
  }"""


def _timer(directory: Path, *commands: Command) -> Callable[[], float]:
    """Returns a function that runs the commands and returns their seconds."""

    def seconds() -> float:
        return sum(run(command, directory).seconds for command in commands)

    return seconds


def start_up(bench: Bench) -> None:
    for code, target, runs in (
        ("import torch", 1.05, 15),
        ("import vllm, flashinfer", 1.05, 9),
        ("pass", 1.5, 51),
    ):
        ours = _timer(bench.vllm, ["result/bin/python", "-c", code])
        theirs = _timer(bench.vllm, [".venv/bin/python", "-c", code])
        report(f"python -c '{code}'", *alternate(ours, theirs, runs=runs), target)


def unchanged(bench: Bench) -> None:
    theirs = _timer(bench.vllm, [UV, "lock", "--check", "--offline"], [UV, "export", "--frozen"])
    for command in ("update", "update --check"):
        ours = _timer(bench.vllm, [*GEN2NIX, *command.split()])
        report(f"{command}, nothing changed", *alternate(ours, theirs, runs=21), 2)


def nix_itself(bench: Bench) -> None:
    small = bench.small("one", ["six"])
    bench.update(small)
    evaluate = ["nix", "eval", "--no-eval-cache", "--raw", ".#default.drvPath"]
    times = alternate(_timer(bench.vllm, evaluate), _timer(small, evaluate), runs=21)
    report("evaluation, beside one package's", *times, 3)
    megabytes = run(evaluate, bench.vllm).megabytes
    report("memory of evaluation, beside the limit", megabytes, 80, 1, "MB")

    inputs = (small / "flake.nix").read_text().partition("outputs =")[0]  # Both get the same bash.
    (small / "flake.nix").write_text(f"{inputs}outputs = {EMPTY_SHELL};\n}}")
    identity = ["-c", "user.name=b", "-c", "user.email=b@b.example"]
    for directory in (bench.vllm, small):  # Nix caches the evaluation of a clean checkout.
        (directory / ".gitignore").write_text("result*\n")
        run(["git", "add", "-A"], directory)
        run(["git", *identity, "commit", "-mb"], directory)
    enter = [*DEVELOP, "true"]
    times = alternate(_timer(bench.vllm, enter), _timer(small, enter), runs=21)
    report("nix develop, beside an empty shell", *times, 2)


def _add_and_import(bench: Bench, directory: Path, work: str) -> None:
    """Times `uv add` of a package that neither side has yet, up to its first import."""
    plain = bench.scratch / f"plain-{directory.name}"
    ignored = shutil.ignore_patterns(".*", "nix", "flake.*", "result*")
    shutil.copytree(directory, plain, ignore=ignored)
    bench.warm_sync(plain)
    run([*DEVELOP, "true"], directory)
    plain_variables = {
        "UV_CACHE_DIR": str(bench.scratch / "uv"),
        "PATH": f"{plain}/.venv/bin:{Path(UV).parent}:{os.environ['PATH']}",
    }
    ours = []
    theirs = []
    for package in SMALL:
        script = f"uv add {package} && python -c 'import {package}'"
        timed = ["bash", "-c", f"TIMEFORMAT=%R; {{ time {{ {script}; }} 2>/dev/null; }} 2>&1"]
        ours.append(float(run([*DEVELOP, *timed], directory).output))
        theirs.append(float(run(timed, plain, plain_variables).output))
    work = f"uv add to the first import, {work}"
    report(work, statistics.median(ours), statistics.median(theirs), 2)
    run([*DEVELOP, "uv", "remove", *SMALL], directory)
    shutil.rmtree(plain)


def _uv_run(bench: Bench, service: Path) -> None:
    loop = "TIMEFORMAT=%R; { time for _ in {1..20}; do uv run -q python -c pass; done; } 2>&1"
    run([*DEVELOP, "bash", "-c", "uv run true"], service)
    ours = run([*DEVELOP, "bash", "-c", loop], service).output
    plain = bench.scratch / "plain-run"
    shutil.copytree(REPOSITORY / "examples/web-service", plain)
    run([UV, "sync"], plain)
    path = f"{Path(UV).parent}:{os.environ['PATH']}"
    theirs = run(["bash", "-c", loop], plain, {"PATH": path}).output
    report("uv run with nothing to sync, the web service", float(ours) / 20, float(theirs) / 20)


def _run_script(bench: Bench) -> None:
    block = '# /// script\n# requires-python = "==3.12.*"\n# dependencies = ["httpx"]\n# ///\n'
    (bench.scratch / "script.py").write_text(f"{block}import httpx\n")
    ours = _timer(bench.scratch, [*GEN2NIX, "run", "script.py"])
    theirs = _timer(bench.scratch, [UV, "run", "--compile-bytecode", "script.py"])
    report("a script's second run", *alternate(ours, theirs, runs=21))


def daily(bench: Bench) -> None:
    _add_and_import(bench, bench.vllm, "vLLM")
    service = bench.scratch / "service"
    shutil.copytree(REPOSITORY / "examples/web-service", service)
    run(["git", "init", "-q"], service)
    run(["git", "add", "."], service)
    run([*GEN2NIX, "init"], service)
    run([*GEN2NIX, "sync"], service)
    _add_and_import(bench, service, "the web service")
    _uv_run(bench, service)
    _run_script(bench)


def bump(bench: Bench) -> None:
    pyproject = bench.vllm / "pyproject.toml"
    original = pyproject.read_text()
    costs = []
    rebuilt = set()
    for requirement in BUMPS:
        before = set(bench.closure())
        added = f'dependencies = ["{requirement}", '
        pyproject.write_text(original.replace("dependencies = [", added, 1))
        costs.append(total(bench.update(), bench.build()))
        rebuilt |= {path.name.split("-")[1] for path in set(bench.closure()) - before}
    work = f"bump, rebuilding {' and '.join(sorted(rebuilt))}"
    report(work, median(costs).seconds, bench.uv_cold.seconds, 0.1)


def sizes(bench: Bench) -> None:
    theirs = gigabytes(bench.uv_directories())
    report("closure", gigabytes(bench.closure()), theirs, None, "GB")
    with (bench.vllm / "pyproject.toml").open("a") as pyproject:
        pyproject.write("jit = false\n")
    bench.update()
    bench.build()
    report("closure with jit = false", gigabytes(bench.closure()), theirs, 1.1, "GB")
