"""What the rows share: the vLLM project, built with Nix and installed with uv."""

import json
import os
import shutil
import sys
import uuid
from pathlib import Path

from measure import Cost, run

from gen2nix.model.constants import KEPT
from gen2nix.tools import uv

REPOSITORY = Path(__file__).parents[1]
GEN2NIX = [sys.executable, "-m", "gen2nix"]
UV = uv.executable()
BUILD = ["nix", "build"]


def own_store(directory: Path) -> dict[str, str]:
    """Returns the variables for a Nix store and caches in this directory."""
    return {
        "NIX_STORE_DIR": str(directory / "store"),
        "NIX_STATE_DIR": str(directory / "state"),
        "NIX_LOG_DIR": str(directory / "log"),
        "XDG_CACHE_HOME": str(directory / "cache"),
    }


def remove(directory: Path) -> None:
    run(["chmod", "-R", "u+w", directory], directory.parent)
    shutil.rmtree(directory)


class Bench:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.store = Path(os.environ["NIX_STORE_DIR"])
        self.vllm = self._project("vllm", (REPOSITORY / "envs/vllm/pyproject.toml").read_text())
        shutil.copy(REPOSITORY / "envs/vllm/uv.lock", self.vllm)
        run(["git", "add", "uv.lock"], self.vllm)
        self.from_empty_store = (self.update(), self.build())
        os.environ["UV_PYTHON"] = self.evaluate("systemSet.python")  # Both sides use this Python.
        self.uv_cold = self.sync()

    def _project(self, name: str, pyproject: str) -> Path:
        directory = self.scratch / name
        plan = directory / "nix/generated/default/x86_64-linux"
        plan.mkdir(parents=True)
        shutil.copy(REPOSITORY / "nix/generated/vllm-env/x86_64-linux/pins.json", plan)
        (directory / "pyproject.toml").write_text(pyproject)
        run(["git", "init", "-q"], directory)
        run(["git", "add", "pyproject.toml"], directory)
        run([*GEN2NIX, "init"], directory)
        return directory

    def small(self, name: str, dependencies: list[str], more: str = "") -> Path:
        header = f'[project]\nname = "{name}"\nversion = "1"\nrequires-python = "==3.12.*"\n'
        return self._project(name, f"{header}dependencies = {json.dumps(dependencies)}\n{more}")

    def update(self, directory: Path | None = None) -> Cost:
        return run([*GEN2NIX, "update"], directory or self.vllm, watch=True)

    def build(self, directory: Path | None = None, jobs: str = "1") -> Cost:
        return run([*BUILD, "--max-jobs", jobs], directory or self.vllm)

    def build_empty(self, count: int, jobs: str = "1") -> Cost:
        """Builds `count` derivations that do nothing."""
        flags = ["--argstr", "shell", self.evaluate("systemSet.shell")]
        flags += ["--argstr", "salt", uuid.uuid4().hex]
        flags += ["--arg", "count", str(count), "--max-jobs", jobs, "--no-link"]
        return run([*BUILD, "--file", Path(__file__).with_name("empty.nix"), *flags], self.vllm)

    def sync(self) -> Cost:
        """Times uv's cold run."""
        self.forget_uv()
        return self.warm_sync(self.vllm, "--frozen", "--compile-bytecode")

    def warm_sync(self, directory: Path, *flags: str) -> Cost:
        """Times `uv sync` with the cache that uv's rows share."""
        return run([UV, "sync", *flags], directory, {"UV_CACHE_DIR": str(self.scratch / "uv")})

    def evaluate(self, attribute: str) -> str:
        return run(["nix", "eval", "--raw", f".#default.{attribute}"], self.vllm).output

    def closure(self, path: str = "result") -> list[Path]:
        listed = run(["nix-store", "--query", "--requisites", path], self.vllm).output
        return [Path(line) for line in listed.split()]

    def uv_directories(self) -> list[Path]:
        """Returns uv's environment and the prefix of its Python."""
        return [self.vllm / ".venv", Path(os.environ["UV_PYTHON"]).parents[1]]

    def forget_uv(self) -> None:
        for directory in (self.scratch / "uv", self.vllm / ".venv"):
            shutil.rmtree(directory, ignore_errors=True)
        os.sync()

    def forget_shell(self) -> None:
        for directory in (self.vllm / KEPT / "shells", self.vllm / ".venv"):
            shutil.rmtree(directory, ignore_errors=True)

    def forget_facts(self) -> None:
        for kind in ("facts", "outlines", "tops"):
            shutil.rmtree(self.scratch / "cache/gen2nix" / kind, ignore_errors=True)
        (self.vllm / "nix/generated/facts.json").unlink()

    def forget_packages(self, *, wheels: bool) -> None:
        """Leaves the system in the store, and the wheels unless they are to go too."""
        parts = ["cudaHome", "layers.libraries", "layers.patchelf", "layers.shell"]
        layers = [f".#default.systemSet.{part}" for part in parts]
        run([*BUILD, "-o", self.scratch / "system", *layers], self.vllm)
        archives = [*self.store.glob("*.conda"), *self.store.glob("*-seed")]
        run(["nix-store", "--realise", *archives, "--add-root", self.scratch / "root"], self.vllm)
        (self.vllm / "result").unlink(missing_ok=True)
        if wheels:
            shutil.rmtree(self.vllm / KEPT / "roots")
        run(["nix-store", "--gc"], self.vllm)
        os.sync()
