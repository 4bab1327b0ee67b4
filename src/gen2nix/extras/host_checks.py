"""The checks of `doctor` that concern the driver and the GPU."""

import json
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from glob import glob
from pathlib import Path
from typing import Any, Literal, NamedTuple

from gen2nix.data import knowledge
from gen2nix.decide.cuda import coverage
from gen2nix.model.facts import Facts
from gen2nix.model.text import numbers, some
from gen2nix.tools import process


class Finding(NamedTuple):
    check: str
    status: Literal["ok", "note", "fail"]
    detail: str
    remedy: str | None = None


def ask_gpu(environment: Path | None) -> dict[str, Any]:
    """Probes the GPU with the environment's Python if it is built, to find the same driver."""
    python = environment / "bin/python" if environment else Path(sys.executable)
    result = process.run([python, "-I", "-B", Path(__file__).with_name("gpu_probe.py")])
    try:
        return dict(json.loads(result.stdout.splitlines()[-1]))
    except (ValueError, IndexError):
        return {"driver": "", "error": f"Python stopped with status {result.returncode}"}


def has_gpu_device() -> bool:
    return bool(glob("/dev/nvidia[0-9]*") or glob("/dev/dxg"))


def check_gpu(
    report: Mapping[str, Any],
    release: str | None,
    facts: Mapping[str, Facts],
    has_device: bool,
    pruned: Mapping[str, Sequence[str]] = {},
) -> Iterator[Finding]:
    if "driver" not in report:
        remedy = (
            "Install NVIDIA's driver, or name the folder of libcuda.so.1 in GEN2NIX_DRIVER_PATH."
        )
        if has_device or os.environ.get("GEN2NIX_DRIVER_PATH"):
            yield Finding("driver", "fail", report["error"], remedy)
        else:
            yield Finding("driver", "note", "this machine has no NVIDIA GPU, so no kernel was run")
        return
    if "cuda" not in report:
        remedy = (
            "See whether nvidia-smi works. Reboot after a driver upgrade; give a container --gpus."
        )
        detail = f"{report['driver']} does not start: {report['error']}"
        yield Finding("driver", "fail", detail, remedy)
        return

    found = f"{report['driver']}, for CUDA up to {report['cuda']}"
    is_older = numbers(report["cuda"]) < numbers(release or "")
    if release and numbers(report["cuda"])[0] < numbers(release)[0]:
        oldest = knowledge.cuda().oldest_driver.get(release.split(".")[0], "a current one")
        remedy = f"Upgrade the driver to {oldest} or later, or lock wheels for an older CUDA."
        yield Finding("driver", "fail", f"{found}; the environment is of CUDA {release}", remedy)
    elif is_older:
        detail = f"{found}: it runs CUDA {release}'s machine code, but not its PTX"
        yield Finding("driver", "note", detail, "Upgrade the driver if a kernel fails to load.")
    else:
        yield Finding("driver", "ok", found)

    for name, target in dict.fromkeys((it["name"], it["target"]) for it in report.get("gpus", [])):
        gpu = coverage.Gpu(target, release, compiles_ptx=not is_older)
        if lost := coverage.lost(pruned, gpu):
            detail = f"`prune-gpus` took the kernels for {name} ({target}) from {some(lost)}"
            yield Finding("kernels", "fail", detail, f"Add {target} to the `gpus` setting.")
        else:
            yield _check_kernels(f"{name} ({target})", gpu, facts)

    if "error" in report:
        remedy = (
            "Fix the failures above; if there is none, see nvidia-smi for free memory and errors."
        )
        yield Finding("launch", "fail", report["error"], remedy)
    else:
        yield Finding("launch", "ok", f"ran {' and '.join(report['launched'])}")


def _check_kernels(name: str, gpu: coverage.Gpu, facts: Mapping[str, Facts]) -> Finding:
    def lacking(on: coverage.Gpu) -> str:
        return some(it for it in sorted(facts) if coverage.package_gaps(it, facts[it], on))

    if packages := lacking(gpu._replace(compiles_ptx=True)):
        remedy = f"`gen2nix gpus --target {gpu.target}` names the files. Lock other versions."
        return Finding("kernels", "fail", f"{packages} lack code for {name}", remedy)
    if packages := lacking(gpu):
        detail = f"{packages} rely on PTX for {name}, and the driver is too old to compile it"
        remedy = f"Upgrade to a driver for CUDA {gpu.release}, or lock wheels for an older CUDA."
        return Finding("kernels", "fail", detail, remedy)
    return Finding("kernels", "ok", f"every package has code for {name}")
