"""The checks of `doctor`."""

import grp
import json
import os
import sys
from collections.abc import Iterator, Mapping
from glob import glob
from pathlib import Path
from typing import Any, Literal, NamedTuple

from gen2nix import knowledge
from gen2nix.errors import Gen2nixError
from gen2nix.gpu import coverage
from gen2nix.model.facts import Facts
from gen2nix.programs import nix, process
from gen2nix.text import numbers, some


class Finding(NamedTuple):
    check: str
    status: Literal["ok", "note", "fail"]
    detail: str
    remedy: str | None = None


def check_nix() -> Iterator[Finding]:
    try:
        version = process.run([nix.executable(), "--version"]).stdout.split()[-1]
    except Gen2nixError as error:
        cause, _, remedy = str(error).partition(". ")
        yield Finding("nix", "fail", cause, remedy)
        return
    yield Finding("nix", "ok", f"version {version}")

    if process.run([nix.executable(), "eval", "--expr", "builtins.getFlake"]).returncode:
        remedy = 'Add "experimental-features = nix-command flakes" to ~/.config/nix/nix.conf.'
        yield Finding("flakes", "fail", "turned off", remedy)
    else:
        yield Finding("flakes", "ok", "turned on")

    shown = json.loads(nix.run("show-config", "--json").stdout or "{}")
    config = {key: it["value"] for key, it in shown.items()}
    store, group = nix.run("store", "ping"), config.get("build-users-group")
    is_root_without_daemon = "daemon" not in store.stdout + store.stderr and os.getuid() == 0
    if store.returncode:
        remedy = "Start nix-daemon; on Debian, also join the group nix-users and log in again."
        yield Finding("store", "fail", store.stderr.strip().splitlines()[-1], remedy)
    elif is_root_without_daemon and group and group not in {it.gr_name for it in grp.getgrall()}:
        remedy = (
            'Create it (on Debian: apt install nix-setup-systemd), or set "build-users-group =".'
        )
        yield Finding("store", "fail", f"the builders' group {group} does not exist", remedy)
    else:
        yield Finding("store", "ok", "reachable")

    if config.get("sandbox") in (False, "false"):
        remedy = 'Set "sandbox = true" in /etc/nix/nix.conf.'
        yield Finding("sandbox", "note", "off, so a source build can see the host's files", remedy)
    else:
        yield Finding("sandbox", "ok", "on")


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
    report: Mapping[str, Any], release: str | None, facts: Mapping[str, Facts], has_device: bool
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
    if release and numbers(report["cuda"])[0] < numbers(release)[0]:
        oldest = knowledge.cuda().oldest_driver.get(release.split(".")[0], "a current one")
        remedy = f"Upgrade the driver to {oldest} or later, or lock wheels for an older CUDA."
        yield Finding("driver", "fail", f"{found}; the environment is of CUDA {release}", remedy)
    elif release and numbers(report["cuda"]) < numbers(release):
        detail = f"{found}: it runs CUDA {release}'s machine code, but not its PTX"
        yield Finding("driver", "note", detail, "Upgrade the driver if a kernel fails to load.")
    else:
        yield Finding("driver", "ok", found)

    for name, target in dict.fromkeys((it["name"], it["target"]) for it in report.get("gpus", [])):
        if lacking := sorted({gap.package for gap in coverage.gaps(facts, [target])}):
            remedy = f"`gen2nix gpus --target {target}` names the files. Lock other versions."
            detail = f"{some(lacking)} lack code for {name} ({target})"
            yield Finding("kernels", "fail", detail, remedy)
        else:
            yield Finding("kernels", "ok", f"every package has code for {name} ({target})")

    if "error" in report:
        remedy = (
            "Fix the failures above; if there is none, see nvidia-smi for free memory and errors."
        )
        yield Finding("launch", "fail", report["error"], remedy)
    else:
        yield Finding("launch", "ok", f"ran {' and '.join(report['launched'])}")
