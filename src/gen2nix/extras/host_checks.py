"""The checks of `doctor`: of Nix, of the GPU and its driver, and of a command's failures."""

import grp
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from glob import glob
from pathlib import Path
from typing import Any, Literal, NamedTuple

from gen2nix import data
from gen2nix.builders.bootstrap import names
from gen2nix.data import catalog
from gen2nix.decide.cuda import coverage
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.facts import Facts
from gen2nix.model.settings import Environment
from gen2nix.model.text import numbers, some
from gen2nix.tools import nix, process

_UNPACKS_SEEDS = (2, 24)  # This must agree with nix/lib/sources.nix.

_ASKED = re.compile(r"file=(.+) \[0\];  (?:needed|dynamically loaded) by (.+) \[0\]")
_TOO_NEW = re.compile(r"version `GLIBC_([\d.]+)' not found \(required by (.+?)\) \(fatal\)")
_STORE = os.environ.get("NIX_STORE_DIR", "/nix/store")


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
            "Install NVIDIA's driver, or name the directory of libcuda.so.1 in GEN2NIX_DRIVER_PATH."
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
        oldest = data.cuda().oldest_driver.get(release.split(".")[0], "a current one")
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


def check_nix() -> Iterator[Finding]:
    try:
        version = nix.version()
    except Gen2nixError as error:
        cause, _, remedy = str(error).partition(". ")
        yield Finding("nix", "fail", cause, remedy)
        return
    needs_update = "Lix" in version or numbers(version.split()[0]) < _UNPACKS_SEEDS
    advice = "On the pinned system, this Nix needs `gen2nix update` once on each machine."
    yield Finding("nix", "ok", f"version {version}", advice if needs_update else None)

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
    elif not nix.has_store_on_disk():
        yield Finding("store", "fail", nix.STORE_ELSEWHERE, nix.STORE_REMEDY)
    else:
        yield Finding("store", "ok", "reachable")

    if config.get("sandbox") in (False, "false"):
        remedy = 'Set "sandbox = true" in /etc/nix/nix.conf.'
        yield Finding("sandbox", "note", "off, so a source build can see the host's files", remedy)
    else:
        yield Finding("sandbox", "ok", "on")


def trace(
    environment: Path, command: Sequence[str], settings: Environment, *, quietly: bool
) -> Iterator[Finding]:
    """`quietly` sends the command's output to standard error."""
    path = f"{environment}/bin:{os.environ.get('PATH', os.defpath)}"
    if shutil.which(command[0], path=path) is None:
        raise Gen2nixError(
            f"{command[0]} is no program of the environment or the host. Check its name, or add "
            "it to the `programs` setting."
        )
    with tempfile.TemporaryDirectory() as scratch:
        variables = {"PATH": path, "GEN2NIX_REPORT": scratch, "LD_DEBUG": "files,libs"}
        variables["LD_DEBUG_OUTPUT"] = f"{scratch}/loader"
        output = sys.stderr if quietly else None
        status = subprocess.call(command, env=os.environ | variables, stdout=output)
        logs = [os.fsdecode(it.read_bytes()) for it in sorted(Path(scratch).glob("loader.*"))]
        fields = os.fsdecode(b"".join(map(Path.read_bytes, Path(scratch).glob("python"))))
    notes = list(zip(*[iter(fields.split("\0"))] * 3, strict=False))

    yield Finding("command", "fail" if status else "ok", f"{command[0]} exited with {status}")
    ours = [log for log in logs if f"calling init: {_STORE}/" in log or f" file={_STORE}/" in log]
    lacking = {name: who for kind, name, who in notes if kind == "library"} | _lacking(ours)
    for name, who in sorted(lacking.items()):
        detail = f"{name} was not found; {_short(who)} looked for it"
        yield Finding("library", "fail", detail, _remedy(name, settings))
    for version, file in sorted({it for log in ours for it in _TOO_NEW.findall(log)}):
        remedy = f'Set glibc = "{version}" in [tool.gen2nix], and run `gen2nix update`.'
        if "libnss_" not in file:
            yield Finding("glibc", "fail", f"{file} needs glibc {version}", remedy)
    writes = {package: file for kind, file, package in reversed(notes) if kind == "write"}
    for package, file in sorted(writes.items()):
        remedy = f"Set writable-copy = true in [tool.gen2nix.packages.{package or 'NAME'}]."
        yield Finding("read-only", "fail", f"{_short(file)} cannot be written", remedy)


def _lacking(logs: Sequence[str]) -> dict[str, str]:
    """Returns who asked for each library that no search of the loader ended with."""
    asked, found = dict[str, str](), set[str]()
    for log in logs:
        _, *parts = _ASKED.split(log)
        for name, who, rest in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            tried = re.findall(r"trying file=(.+)", rest)[-1:] or [name] * ("/" in name)
            if "generating link map" in rest or any(map(os.path.exists, tried)):
                found.add(os.path.basename(name))
            # The host's `getent` stands in for a name service that does not load.
            elif "libnss_" not in name + who:
                asked.setdefault(os.path.basename(name), who)
    return {name: who for name, who in asked.items() if name not in found}


def _short(path: str) -> str:
    if "/_ctypes." in path:
        return "ctypes"
    inside = path.rpartition("/site-packages/")[2]
    return os.path.basename(path) if inside.startswith(_STORE) else inside


def _remedy(name: str, settings: Environment) -> str:
    if names.is_driver(name):
        return (
            "It is a part of NVIDIA's driver. Install that, or name it in GEN2NIX_DRIVER_PATH. If "
            f'`gen2nix why` shows no host driver, add system-libraries = ["{name}"] too.'
        )
    table = catalog.libraries(settings)
    known = next((soname for soname in table if f"{soname}.".startswith(f"{name}.")), None)
    lines = [f'system-libraries = ["{known or name}"]']
    if known is None:
        row = catalog.of_soname(name)
        package = row and (row.conda if settings.system == "pinned" else row.nixpkgs[0])
        lines.append(f'system-packages = {{ "{name}" = "{package or "PACKAGE"}" }}')
    return f"If it is needed, add {' and '.join(lines)} to [tool.gen2nix]."
