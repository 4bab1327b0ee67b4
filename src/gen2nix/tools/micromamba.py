"""micromamba solves the pinned system if GEN2NIX_MICROMAMBA names it. It installs nothing."""

import json
import os
import tempfile
from collections.abc import Sequence
from functools import cache
from typing import Any

from gen2nix.model.errors import Gen2nixError
from gen2nix.model.pins import CHANNEL, LINUX, SUBDIRS, CondaPackage
from gen2nix.tools import process


def is_chosen() -> bool:
    return bool(os.environ.get("GEN2NIX_MICROMAMBA"))


@cache
def executable() -> str:
    remedy = "Correct GEN2NIX_MICROMAMBA, or unset it, and gen2nix solves the system by itself."
    return process.find("micromamba", "1.4", remedy)


def _run(arguments: Sequence[str], platform: str, glibc: str) -> dict[str, Any]:
    overrides = {"GLIBC": glibc, "LINUX": LINUX, "CUDA": "", "ARCHSPEC": platform.split("-")[0]}
    env = os.environ | {f"CONDA_OVERRIDE_{name}": value for name, value in overrides.items()}
    channel = ["--override-channels", f"--channel={CHANNEL}", f"--platform={SUBDIRS[platform]}"]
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
    with tempfile.TemporaryDirectory() as directory:
        answer = _run(
            ["create", "--dry-run", "-y", "-p", f"{directory}/env", *specs], platform, glibc
        )
    if not answer.get("success"):
        return None
    return [CondaPackage.model_validate(package) for package in answer["actions"]["LINK"]]


@cache
def channel_address() -> str:
    """Returns where micromamba gets conda-forge from. It masks any login there."""
    found = _run(["search", "tzdata"], "x86_64-linux", "2.34")["result"]["pkgs"]
    return str(found[0]["url"]).rsplit("/", 2)[0]
