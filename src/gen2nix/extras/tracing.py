"""Runs a command in an environment, and finds what it looked for in vain."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from gen2nix.builders.bootstrap import names
from gen2nix.data import catalog
from gen2nix.extras.host_checks import Finding
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.settings import Environment

_ASKED = re.compile(r"file=(.+) \[0\];  (?:needed|dynamically loaded) by (.+) \[0\]")
_TOO_NEW = re.compile(r"version `GLIBC_([\d.]+)' not found \(required by (.+?)\) \(fatal\)")
_STORE = os.environ.get("NIX_STORE_DIR", "/nix/store")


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
