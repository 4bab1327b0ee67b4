"""Measures gen2nix beside uv, in Nix stores of its own. docs/speed.md has the method.

Run `scripts/run` once first, for the lock.
"""

import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from bench import REPOSITORY, UV, Bench, own_store, remove
from cold_rows import cold, floor
from command_rows import commands
from first_rows import first_run
from image_rows import image
from measure import run
from model_rows import models
from scale_rows import scale
from warm_rows import bump, daily, nix_itself, sizes, start_up, unchanged

PARTS = {
    "first_run": first_run,
    "commands": commands,
    "models": models,
    "cold": cold,
    "floor": floor,
    "start_up": start_up,
    "unchanged": unchanged,
    "nix_itself": nix_itself,
    "daily": daily,
    "bump": bump,
    "image": image,
    "sizes": sizes,
    "scale": scale,
}
NIX_CONFIG = """
extra-experimental-features = nix-command flakes
sandbox = true
substituters =
flake-registry =
build-users-group =
download-attempts = 1
"""


def describe_machine() -> str:
    processor = Path("/proc/cpuinfo").read_text().partition("model name")[2].split("\n")[0]
    processor = processor.strip(":\t ") or platform.machine()
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    nix_version = run(["nix", "--version"], REPOSITORY).output
    uv_version = run([UV, "--version"], REPOSITORY).output
    return f"{os.cpu_count()} cores of {processor}, {memory:.0f} GiB; {nix_version}, {uv_version}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scratch", default="/var/tmp", help="a directory with 45 GB free")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="these parts")
    arguments = parser.parse_args()
    if not (REPOSITORY / "envs/vllm/uv.lock").exists():
        parser.error("envs/vllm has no lock yet. Run `scripts/run` first.")
    scratch = Path(tempfile.mkdtemp(prefix="bench", dir=arguments.scratch)).resolve()
    os.environ.update(
        own_store(scratch),
        NIX_REMOTE="local",
        NIX_CONF_DIR=str(scratch),  # The machine may have set max-jobs.
        NIX_USER_CONF_FILES="",
        NIX_CONFIG=NIX_CONFIG,
        UV_SYSTEM_CERTS="1",
    )
    # With this variable, each start of gen2nix would compile its source anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print(describe_machine(), flush=True)
    status = 0
    try:
        bench = None
        for name, part in PARTS.items():
            if name not in arguments.only:
                continue
            try:
                if part in (first_run, commands, models):  # The others need vLLM.
                    part(scratch)
                else:
                    bench = bench or Bench(scratch)
                    part(bench)
            except SystemExit as failure:  # The other rows are still worth having.
                print(f"{name} was not measured: {failure}", flush=True)
                status = 1
    finally:
        remove(scratch)
    return status


if __name__ == "__main__":
    sys.exit(main())
