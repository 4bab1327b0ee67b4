"""Measures gen2nix beside uv on envs/vllm, in a Nix store of its own. docs/speed.md has the method.

Takes about 20 minutes and 35 GB. Run `scripts/run` once first, for the lock.
"""

import argparse
import json
import os
import platform
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from measure import Command, Cost, alternate, gigabytes, run

REPOSITORY = Path(__file__).parents[1]
sys.path.insert(0, str(REPOSITORY / "tests"))

from support.index import Index  # noqa: E402
from support.wheels import wheel  # noqa: E402

from gen2nix.programs import uv  # noqa: E402

GEN2NIX = [sys.executable, "-m", "gen2nix"]
UV = uv.executable()
BUILD = ["nix", "build"]
BUMPS = [f"tqdm==4.66.{patch}" for patch in range(1, 6)]
EMPTY_SHELL = """{ outputs = _: { devShells.x86_64-linux.default = derivation {
  name = "empty"; system = "x86_64-linux"; outputs = [ "out" ];
  builder = ((import ./nix/generated).load { system = "x86_64-linux"; }).environments.default.systemSet.shell;
}; }; }"""


def report(work: str, ours: float, theirs: float, target: float | None, unit: str = "s") -> None:
    ratio = ours / theirs
    verdict = "" if target is None else f"target {target}: {'met' if ratio <= target else 'MISSED'}"
    print(
        f"{work:<52}{ours:9.3f} {unit:<2} /{theirs:9.3f} {unit:<2} = {ratio:5.2f}  {verdict}",
        flush=True,
    )


class Bench:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.vllm = self.project("vllm", (REPOSITORY / "envs/vllm/pyproject.toml").read_text())
        shutil.copy(REPOSITORY / "envs/vllm/uv.lock", self.vllm)
        self.pins = self.vllm / "nix/generated/default/x86_64-linux/pins.json"
        self.pins.parent.mkdir(parents=True)
        shutil.copy(REPOSITORY / "nix/generated/vllm-env/x86_64-linux/pins.json", self.pins)
        self.uv_cold = 0.0

    def project(self, name: str, pyproject: str) -> Path:
        folder = self.scratch / name
        folder.mkdir()
        (folder / "pyproject.toml").write_text(pyproject)
        run(["git", "init", "-q"], folder)
        run([*GEN2NIX, "init"], folder)
        return folder

    def small(self, name: str, dependencies: list[str], more: str = "") -> Path:
        header = f'[project]\nname = "{name}"\nversion = "1"\nrequires-python = "==3.12.*"\n'
        return self.project(name, f"{header}dependencies = {json.dumps(dependencies)}\n{more}")

    def update_and_build(self, folder: Path, *flags: str) -> tuple[Cost, Cost]:
        return run([*GEN2NIX, "update"], folder, watch=True), run([*BUILD, *flags], folder)

    def cold(self) -> None:
        empty = self.update_and_build(self.vllm)
        self._keep_only_the_system()
        update, build = self.update_and_build(self.vllm)
        python = run(["nix", "eval", "--raw", ".#default.systemSet.python"], self.vllm).output
        os.environ["UV_PYTHON"] = python  # the same interpreter on both sides
        sync = run(
            [UV, "sync", "--frozen", "--compile-bytecode"],
            self.vllm,
            {"UV_CACHE_DIR": str(self.scratch / "uv")},
        )
        self.uv_cold = sync.seconds
        report(
            "cold update and build, system in the store",
            update.seconds + build.seconds,
            sync.seconds,
            1.5,
        )
        report("  of which update", update.seconds, sync.seconds, None)
        report(
            "the same with an empty store", sum(cost.seconds for cost in empty), sync.seconds, None
        )
        report(
            "peak memory of update, beside the limit",
            max(update.megabytes, empty[0].megabytes),
            500,
            1,
            "MB",
        )
        check = '(import ./nix/generated).load { system = "x86_64-linux"; }'
        check = f'({check}).environments.default.checkImports [ "flashinfer" "vllm" ]'
        seconds = run([*BUILD, "--no-link", "--impure", "--expr", check], self.vllm).seconds
        report("the `imports` check, apart", seconds, sync.seconds, None)

    def _keep_only_the_system(self) -> None:
        parts = ["cudaHome", "layers.libraries", "layers.patchelf"]
        run(
            [*BUILD, "-o", self.scratch / "system", *(f".#default.systemSet.{p}" for p in parts)],
            self.vllm,
        )
        store = Path(os.environ["NIX_STORE_DIR"])
        archives = [p for p in store.iterdir() if p.name.endswith((".conda", "-seed", "-parts"))]
        run(
            ["nix-store", "--realise", *archives, "--add-root", self.scratch / "archive"], self.vllm
        )
        (self.vllm / "result").unlink()
        shutil.rmtree(self.vllm / ".gen2nix/roots")
        shutil.rmtree(self.scratch / "cache/gen2nix/facts")
        (self.vllm / "nix/generated/facts.json").unlink()
        run(["nix-store", "--gc"], self.vllm)

    def _pair(
        self, work: str, ours: Command, theirs: list[Command], target: float, runs: int = 7
    ) -> None:
        times = alternate(
            lambda: run(ours, self.vllm).seconds,
            lambda: sum(run(command, self.vllm).seconds for command in theirs),
            runs=runs,
        )
        report(work, times[0], times[1], target)

    def start_up(self) -> None:
        for code, target, runs in (
            ("import torch", 1.05, 9),
            ("import vllm, flashinfer", 1.05, 7),
            ("pass", 1.5, 51),
        ):
            ours, theirs = (
                [self.vllm / it / "bin/python", "-c", code] for it in ("result", ".venv")
            )
            self._pair(f"python -c '{code}'", ours, [theirs], target, runs)
        with_uv: list[Command] = [[UV, "lock", "--check", "--offline"], [UV, "export", "--frozen"]]
        for flags in ([], ["--check"]):
            self._pair(
                " ".join(["update", *flags]) + ", nothing changed",
                [*GEN2NIX, "update", *flags],
                with_uv,
                2,
                21,
            )

    def nix_itself(self) -> None:
        one = self.small("one", ["six"])
        run([*GEN2NIX, "update"], one)
        evaluate = ["nix", "eval", "--no-eval-cache", "--raw", ".#default.drvPath"]
        times = alternate(*(lambda f=f: run(evaluate, f).seconds for f in (self.vllm, one)))
        report("evaluation, beside one package's", times[0], times[1], 3)
        report(
            "memory of evaluation, beside the limit",
            run(evaluate, self.vllm).megabytes,
            80,
            1,
            "MB",
        )
        (one / "flake.nix").write_text(EMPTY_SHELL)
        for folder in (self.vllm, one):  # Nix caches the evaluation of a clean checkout
            (folder / ".gitignore").write_text("result*\n")
            run(["git", "add", "-A"], folder)
            run(
                [
                    "git",
                    "-c",
                    "user.name=b",
                    "-c",
                    "user.email=b@b.example",
                    "commit",
                    "-qm",
                    "all",
                ],
                folder,
            )
        enter = ["nix", "develop", "--command", "true"]
        times = alternate(*(lambda f=f: run(enter, f).seconds for f in (self.vllm, one)))
        report("nix develop, beside an empty shell", times[0], times[1], 2)

    def _closure(self, link: str) -> list[Path]:
        return list(map(Path, run(["nix-store", "-qR", link], self.vllm).output.split()))

    def bump(self) -> None:
        pyproject, times, rebuilt = self.vllm / "pyproject.toml", [], set()
        original = pyproject.read_text()
        for requirement in BUMPS:
            before = set(self._closure("result"))
            pyproject.write_text(
                original.replace("dependencies = [", f'dependencies = ["{requirement}", ', 1)
            )
            times.append(sum(cost.seconds for cost in self.update_and_build(self.vllm)))
            rebuilt |= {path.name.split("-")[1] for path in set(self._closure("result")) - before}
        report(
            f"bump, rebuilding {' and '.join(sorted(rebuilt))}",
            statistics.median(times),
            self.uv_cold,
            0.1,
        )

    def sizes(self) -> None:
        python = Path(os.environ["UV_PYTHON"]).parents[1]
        theirs = gigabytes([self.vllm / ".venv", python])
        report("closure", gigabytes(self._closure("result")), theirs, None, "GB")
        with (self.vllm / "pyproject.toml").open("a") as pyproject:
            pyproject.write("jit = false\n")
        self.update_and_build(self.vllm)
        report("closure with jit = false", gigabytes(self._closure("result")), theirs, 1.1, "GB")

    def scale(self) -> None:
        costs = []
        for count in (2000, 200):
            index, names = Index(), [f"p{count}x{number}" for number in range(count)]
            index.add(*(wheel(name, {f"{name}.py": "x = 1"}) for name in names))
            folder = self.small(f"many{count}", names, f'[[tool.uv.index]]\nurl = "{index.url}"')
            run([UV, "lock"], folder)
            costs.append(self.update_and_build(folder, "--max-jobs", "auto"))
            index.close()
        report(
            "2,000 packages beside 200: update and build",
            *(sum(c.seconds for c in it) for it in costs),
            12,
        )
        report(
            "2,000 packages beside 200: memory",
            *(max(c.megabytes for c in it) for it in costs),
            12,
            "MB",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scratch", default="/var/tmp", help="a folder with 35 GB free")
    scratch = Path(tempfile.mkdtemp(prefix="bench", dir=parser.parse_args().scratch))
    os.environ.update(
        NIX_STORE_DIR=str(scratch / "store"),
        NIX_STATE_DIR=str(scratch / "state"),
        NIX_LOG_DIR=str(scratch / "log"),
        NIX_REMOTE="local",
        NIX_CONFIG="extra-experimental-features = nix-command flakes\nsandbox = true\nmax-jobs = 1\n"
        "substituters =\nflake-registry =\nbuild-users-group =\ndownload-attempts = 1\n",
        XDG_CACHE_HOME=str(scratch / "cache"),
        UV_SYSTEM_CERTS="1",
    )
    processor = (
        Path("/proc/cpuinfo").read_text().partition("model name")[2].split("\n")[0].strip(":\t ")
    )
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    versions = ", ".join(run([program, "--version"], scratch).output for program in ("nix", UV))
    print(
        f"{os.cpu_count()} cores of {processor or platform.machine()}, {memory:.0f} GiB; {versions}",
        flush=True,
    )
    try:
        bench = Bench(scratch)
        for part in (
            bench.cold,
            bench.start_up,
            bench.nix_itself,
            bench.bump,
            bench.sizes,
            bench.scale,
        ):
            try:
                part()
            except SystemExit as failure:  # the other rows are still worth having
                print(f"{part.__name__} was not measured: {failure}", flush=True)
    finally:
        run(["chmod", "-R", "u+w", scratch], scratch.parent)
        shutil.rmtree(scratch)


if __name__ == "__main__":
    main()
