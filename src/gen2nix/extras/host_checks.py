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

_NIX_THAT_GETS_SEEDS = (2, 18)

_LIBRARY_REQUEST = re.compile(r"file=(.+) \[0\];  (?:needed|dynamically loaded) by (.+) \[0\]")
_GLIBC_TOO_OLD = re.compile(r"version `GLIBC_([\d.]+)' not found \(required by (.+?)\) \(fatal\)")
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
    """The second pattern is WSL's, and the last two are Jetson's."""
    return any(map(glob, ("/dev/nvidia[0-9]*", "/dev/dxg", "/dev/nvgpu", "/dev/nvhost-gpu")))


def check_gpu(
    report: Mapping[str, Any],
    release: str | None,
    facts: Mapping[str, Facts],
    has_device: bool,
    pruned: Mapping[str, Sequence[str]] = {},
) -> Iterator[Finding]:
    """Judges the report of gpu_probe.py. `release` is the environment's version of CUDA."""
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

    driver = f"{report['driver']}, for CUDA up to {report['cuda']}"
    is_older = numbers(report["cuda"]) < numbers(release or "")
    if release and numbers(report["cuda"])[0] < numbers(release)[0]:
        oldest = data.cuda().oldest_driver.get(release.split(".")[0], "a current one")
        remedy = f"Upgrade the driver to {oldest} or later, or lock wheels for an older CUDA."
        yield Finding("driver", "fail", f"{driver}; the environment is of CUDA {release}", remedy)
    elif is_older:
        detail = f"{driver}: it runs CUDA {release}'s machine code, but not its PTX"
        yield Finding("driver", "note", detail, "Upgrade the driver if a kernel fails to load.")
    else:
        yield Finding("driver", "ok", driver)

    models = [(device["name"], device["target"]) for device in report.get("gpus", [])]
    for name, target in dict.fromkeys(models):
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
    if packages := _packages_with_gaps(facts, gpu._replace(compiles_ptx=True)):
        remedy = f"`gen2nix gpus --target {gpu.target}` names the files. Lock other versions."
        return Finding("kernels", "fail", f"{packages} lack code for {name}", remedy)
    if packages := _packages_with_gaps(facts, gpu):
        detail = f"{packages} rely on PTX for {name}, and the driver is too old to compile it"
        remedy = f"Upgrade to a driver for CUDA {gpu.release}, or lock wheels for an older CUDA."
        return Finding("kernels", "fail", detail, remedy)
    return Finding("kernels", "ok", f"every package has code for {name}")


def _packages_with_gaps(facts: Mapping[str, Facts], gpu: coverage.Gpu) -> str:
    return some(name for name in sorted(facts) if coverage.package_gaps(name, facts[name], gpu))


def check_nix() -> Iterator[Finding]:
    try:
        version = nix.version()
    except Gen2nixError as error:
        cause, _, remedy = str(error).partition(". ")
        yield Finding("nix", "fail", cause, remedy)
        return
    needs_update = numbers(version.split()[0]) < _NIX_THAT_GETS_SEEDS
    advice = "With conda-forge, this Nix needs `gen2nix update` once on each machine."
    yield Finding("nix", "ok", f"version {version}", advice if needs_update else None)

    if process.run([nix.executable(), "eval", "--expr", "builtins.getFlake"]).returncode:
        remedy = 'Add "experimental-features = nix-command flakes" to ~/.config/nix/nix.conf.'
        yield Finding("flakes", "fail", "turned off", remedy)
    else:
        yield Finding("flakes", "ok", "turned on")

    shown = json.loads(nix.run("show-config", "--json").stdout or "{}")
    config = {key: setting["value"] for key, setting in shown.items()}
    yield _check_store(config.get("build-users-group"))

    if names.is_mac(nix.HOST_PLATFORM):  # There Nix has it off, since it breaks many builds.
        return
    if config.get("sandbox") in (False, "false"):
        remedy = 'Set "sandbox = true" in /etc/nix/nix.conf.'
        yield Finding("sandbox", "note", "off, so a source build can see the host's files", remedy)
    else:
        yield Finding("sandbox", "ok", "on")


def _check_store(build_group: str | None) -> Finding:
    ping = nix.run("store", "ping")
    if ping.returncode:
        remedy = "Start nix-daemon; on Debian, also join the group nix-users and log in again."
        return Finding("store", "fail", ping.stderr.strip().splitlines()[-1], remedy)
    is_root_without_daemon = "daemon" not in ping.stdout + ping.stderr and os.getuid() == 0
    if is_root_without_daemon and build_group and not _group_exists(build_group):
        remedy = (
            'Create it (on Debian: apt install nix-setup-systemd), or set "build-users-group =".'
        )
        return Finding("store", "fail", f"the builders' group {build_group} does not exist", remedy)
    if not nix.has_store_on_disk():
        return Finding("store", "fail", nix.STORE_ELSEWHERE, nix.STORE_REMEDY)
    return Finding("store", "ok", "reachable")


def _group_exists(name: str) -> bool:
    return any(group.gr_name == name for group in grp.getgrall())


def trace(
    environment: Path, command: Sequence[str], settings: Environment, *, quietly: bool
) -> Iterator[Finding]:
    """Runs a command, and yields what it could not load or write.

    `quietly` sends the command's output to standard error.
    """
    path = f"{environment}/bin:{os.environ.get('PATH', os.defpath)}"
    if shutil.which(command[0], path=path) is None:
        raise Gen2nixError(
            f"{command[0]} is no program of the environment or the host. Check its name, or add "
            "it to the `programs` setting."
        )
    with tempfile.TemporaryDirectory() as scratch:
        variables = {
            "PATH": path,
            "GEN2NIX_REPORT": scratch,
            "LD_DEBUG": "files,libs",
            "LD_DEBUG_OUTPUT": f"{scratch}/loader",
        }
        output = sys.stderr if quietly else None
        status = subprocess.call(command, env=os.environ | variables, stdout=output)
        logs = _read_loader_logs(Path(scratch))
        notes = _read_python_notes(Path(scratch, "python"))
    yield Finding("command", "fail" if status else "ok", f"{command[0]} exited with {status}")

    missing = {name: requester for kind, name, requester in notes if kind == "library"}
    missing |= _missing_libraries(logs)
    for name, requester in sorted(missing.items()):
        detail = f"{name} was not found; {_short_path(requester)} looked for it"
        yield Finding("library", "fail", detail, _remedy_for_library(name, settings))

    glibc_needs = set()
    for log in logs:
        glibc_needs.update(_GLIBC_TOO_OLD.findall(log))
    for version, file in sorted(glibc_needs):
        if "libnss_" not in file:
            remedy = f'Set glibc = "{version}" in [tool.gen2nix], and run `gen2nix update`.'
            yield Finding("glibc", "fail", f"{file} needs glibc {version}", remedy)

    first_writes: dict[str, str] = {}
    for kind, file, package in notes:
        if kind == "write":
            first_writes.setdefault(package, file)
    for package, file in sorted(first_writes.items()):
        remedy = f"Set writable-copy = true in [tool.gen2nix.packages.{package or 'NAME'}]."
        yield Finding("read-only", "fail", f"{_short_path(file)} cannot be written", remedy)


def _read_loader_logs(directory: Path) -> list[str]:
    """Returns the logs of the processes that loaded something from the store."""
    logs = []
    for file in sorted(directory.glob("loader.*")):
        log = os.fsdecode(file.read_bytes())
        if f"calling init: {_STORE}/" in log or f" file={_STORE}/" in log:
            logs.append(log)
    return logs


def _read_python_notes(file: Path) -> list[tuple[str, str, str]]:
    """Reads what runtime/startup/report.py wrote: three fields a note, with a NUL after each."""
    if not file.exists():
        return []
    return _triples(os.fsdecode(file.read_bytes()).split("\0"))


def _triples(fields: Sequence[str]) -> list[tuple[str, str, str]]:
    return list(zip(fields[::3], fields[1::3], fields[2::3], strict=False))


def _missing_libraries(logs: Sequence[str]) -> dict[str, str]:
    """Returns who requested each library that no search of the loader ended with."""
    requesters: dict[str, str] = {}
    loaded = set()
    for log in logs:
        for name, requester, search in _triples(_LIBRARY_REQUEST.split(log)[1:]):
            if _search_succeeded(name, search):
                loaded.add(os.path.basename(name))
            # The host's `getent` takes the place of a name service that does not load.
            elif "libnss_" not in name + requester:
                requesters.setdefault(os.path.basename(name), requester)
    return {name: requester for name, requester in requesters.items() if name not in loaded}


def _search_succeeded(name: str, search: str) -> bool:
    """`search` is the part of the loader's log that follows the request for a library."""
    if "generating link map" in search:
        return True
    if tried := re.findall(r"trying file=(.+)", search):
        return os.path.exists(tried[-1])
    return "/" in name and os.path.exists(name)


def _short_path(path: str) -> str:
    if "/_ctypes." in path:
        return "ctypes"
    inside = path.rpartition("/site-packages/")[2]
    return os.path.basename(path) if inside.startswith(_STORE) else inside


def _remedy_for_library(name: str, settings: Environment) -> str:
    if names.is_driver(name):
        return (
            "It is a part of NVIDIA's driver. Install that, or name it in GEN2NIX_DRIVER_PATH. If "
            f'`gen2nix why` shows no host driver, add system-libraries = ["{name}"] too.'
        )
    if names.is_pam(name):
        return f'Install the host\'s PAM, and add system-libraries = ["{name}"] to [tool.gen2nix].'
    for soname in catalog.libraries(settings):
        if f"{soname}.".startswith(f"{name}."):
            return f'If it is needed, add system-libraries = ["{soname}"] to [tool.gen2nix].'
    package = None
    if row := catalog.of_soname(name):
        package = row.conda if settings.system == "pinned" else row.nixpkgs[0]
    return (
        f'If it is needed, add system-libraries = ["{name}"] and '
        f'system-packages = {{ "{name}" = "{package or "PACKAGE"}" }} to [tool.gen2nix].'
    )
