"""micromamba solves the pinned system. It installs nothing."""

import json
import os
import re
import tempfile
from collections.abc import Sequence
from functools import cache
from typing import Any

from gen2nix.errors import Gen2nixError
from gen2nix.model.base import Stored
from gen2nix.programs import process

SUBDIRS = {"x86_64-linux": "linux-64", "aarch64-linux": "linux-aarch64"}


class CondaPackage(Stored):
    name: str
    version: str
    build: str
    fn: str
    subdir: str
    sha256: str
    url: str
    depends: tuple[str, ...] = ()

    @property
    def needs(self) -> list[str]:
        return [name_in(spec) for spec in self.depends]


def name_in(spec: str) -> str:
    return re.split(r"[ <>=!]", spec)[0]


@cache
def executable() -> str:
    remedy = (
        "The pinned system is solved with it: install it (with Nix: nix profile install "
        'nixpkgs#micromamba), or set system = "nixpkgs".'
    )
    return process.find("micromamba", "1.4", remedy)


def _run(arguments: Sequence[str], platform: str, glibc: str) -> dict[str, Any]:
    # The answer must not depend on the machine that asks.
    overrides = {"GLIBC": glibc, "LINUX": "5.14", "CUDA": "", "ARCHSPEC": platform.split("-")[0]}
    env = os.environ | {f"CONDA_OVERRIDE_{name}": value for name, value in overrides.items()}
    channel = ["--override-channels", "--channel=conda-forge", f"--platform={SUBDIRS[platform]}"]
    result = process.run([executable(), *arguments, "--json", *channel], env=env)
    try:
        answer: dict[str, Any] = json.loads(result.stdout)
    except ValueError:
        answer = {}
    if not answer or (result.returncode and "solver_problems" not in answer):
        log = "\n".join(entry["message"] for entry in answer.get("log_history", []))
        raise Gen2nixError(
            f"micromamba cannot read conda-forge:\n{process.tail(log or result.stderr)}\n"
            "Check the network, and the proxy or mirror in your .condarc."
        )
    return answer


def solve(specs: Sequence[str], platform: str, glibc: str) -> list[CondaPackage] | None:
    """Returns the solution, or None if the channel cannot meet the specs."""
    with tempfile.TemporaryDirectory() as folder:
        answer = _run(["create", "--dry-run", "-y", "-p", f"{folder}/env", *specs], platform, glibc)
    if not answer.get("success"):
        return None
    packages = map(CondaPackage.model_validate, answer["actions"]["LINK"])
    return sorted(packages, key=lambda package: package.name)


@cache
def channel_address() -> str:
    """Returns where this host gets conda-forge from, which may be a mirror."""
    found = _run(["search", "tzdata"], "x86_64-linux", "2.34")["result"]["pkgs"]
    return str(found[0]["url"]).rsplit("/", 2)[0]
