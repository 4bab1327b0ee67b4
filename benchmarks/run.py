"""Measures gen2nix beside uv, in Nix stores of its own. docs/speed.md has the method.

Run `scripts/run` once first, for the lock.
"""

import argparse
import os
import platform
import sys
import tempfile
from functools import cache
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from bench import REPOSITORY, UV, Bench, own_store, remove
from cold_rows import cold, floor
from first_rows import first_run
from image_rows import image
from measure import run
from scale_rows import scale
from warm_rows import bump, daily, nix_itself, sizes, start_up, unchanged

PARTS = {
    part.__name__: part
    for part in (
        *(first_run, cold, floor, start_up, unchanged, nix_itself),
        *(daily, bump, image, sizes, scale),
    )
}
NIX_CONFIG = """
extra-experimental-features = nix-command flakes
sandbox = true
max-jobs = 1
substituters =
flake-registry =
build-users-group =
download-attempts = 1
"""


def describe_machine() -> str:
    processor = Path("/proc/cpuinfo").read_text().partition("model name")[2].split("\n")[0]
    processor = processor.strip(":\t ") or platform.machine()
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    versions = ", ".join(run([program, "--version"], REPOSITORY).output for program in ("nix", UV))
    return f"{os.cpu_count()} cores of {processor}, {memory:.0f} GiB; {versions}"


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
        NIX_CONFIG=NIX_CONFIG,
        UV_SYSTEM_CERTS="1",
    )
    print(describe_machine(), flush=True)
    status = 0
    try:
        bench = cache(lambda: Bench(scratch))  # That builds vLLM, which the first run does without.
        for name in (name for name in PARTS if name in arguments.only):
            try:
                PARTS[name](scratch if PARTS[name] is first_run else bench())
            except SystemExit as failure:  # The other rows are still worth having.
                print(f"{name} was not measured: {failure}", flush=True)
                status = 1
    finally:
        remove(scratch)
    return status


if __name__ == "__main__":
    sys.exit(main())
