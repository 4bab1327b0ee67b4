"""A made-up model of 10 GB on a Hub on loopback, beside `hf download`."""

import os
import random
import shutil
import sys
from pathlib import Path

from bench import BUILD, GEN2NIX, own_store, remove
from measure import Cost, median, report, run, total
from support.hub import Hub

SHARDS = 5
MEGABYTES_OF_A_SHARD = 2000
ROUNDS = 3
PYPROJECT = """\
[project]
name = "app"
version = "1"
requires-python = "==3.12.*"

[tool.gen2nix]
"""


def _shards(directory: Path) -> dict[str, Path]:
    shards = {}
    for number in range(1, SHARDS + 1):
        path = directory / f"model-{number:05}-of-{SHARDS:05}.safetensors"
        block = random.Random(number).randbytes(10**6)
        with path.open("wb") as shard:
            for _ in range(MEGABYTES_OF_A_SHARD):
                shard.write(block)
        shards[path.name] = path
    return shards


class Project:
    def __init__(self, scratch: Path, hub: Hub) -> None:
        self.directory = scratch / "project"
        self.home = scratch / "hf"
        self.variables = own_store(scratch)
        self.variables |= {"HF_ENDPOINT": hub.address, "HF_HOME": str(self.home)}
        self.variables["HF_TOKEN"] = "hf_of_the_benchmark"
        self.directory.mkdir()
        (self.directory / "pyproject.toml").write_text(PYPROJECT)
        self.run("git", "init", "-q")
        self.run("git", "add", ".")
        self.run(*GEN2NIX, "init")

    def run(self, *command: str | Path) -> Cost:
        os.sync()
        return run(command, self.directory, self.variables, watch=True)

    def with_model(self, name: str | None) -> None:
        setting = f'models."{name}" = {{}}\n' if name else ""
        (self.directory / "pyproject.toml").write_text(PYPROJECT + setting)

    def update_and_build(self) -> Cost:
        return total(self.run(*GEN2NIX, "update"), self.run(*BUILD))

    def forget_model(self) -> None:
        self.with_model(None)
        self.update_and_build()
        self.run(*GEN2NIX, "sync")
        self.run("nix-store", "--gc", "--option", "keep-outputs", "true")

    def hf_download(self) -> Cost:
        cost = self.run(Path(sys.executable).with_name("hf"), "download", "org/public")
        shutil.rmtree(self.home)
        return cost


def models(scratch: Path) -> None:
    scratch /= "models"
    scratch.mkdir()
    hub = Hub()
    files = _shards(scratch) | {"config.json": "{}"}
    hub.push("org/public", files)
    hub.push("org/gated", files, token="hf_of_the_benchmark")
    project = Project(scratch, hub)
    works = {
        "update and nix build": ("org/public", project.update_and_build),
        "the same, gated": ("org/gated", project.update_and_build),
        "sync": ("org/public", lambda: project.run(*GEN2NIX, "sync")),
    }
    theirs = []
    ours: dict[str, list[Cost]] = {work: [] for work in works}
    for _ in range(ROUNDS):
        for work, (name, timed) in works.items():
            project.forget_model()
            theirs.append(project.hf_download())
            project.with_model(name)
            ours[work].append(timed())
    for work, costs in ours.items():
        report(f"a model of 10 GB: {work}", median(costs).seconds, median(theirs).seconds, 1.5)
        report("  its memory, beside the target", max(c.megabytes for c in costs), 300, 1, "MB")
    project.run(*BUILD)
    image = project.run(*BUILD, "--no-link", ".#default.image")
    report("its image, beside hf download", image.seconds, median(theirs).seconds)
    hub.close()
    remove(scratch)
