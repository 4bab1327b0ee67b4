"""Tells the user what went wrong because of the store, at exit or through `gen2nix doctor`."""

import errno
import os
import re
import sys
from traceback import walk_tb
from typing import Any

from . import not_found, settings
from .read_only import is_in_store

# Arrow and others read these paths whatever TZDIR says, and then fail with these words.
_TIME_ZONE_ERRORS = {
    "/etc/localtime": ("/etc/localtime",),
    "/usr/share/zoneinfo": ("/usr/share/zoneinfo", "Cannot locate timezone", "discover_tz_dir"),
}
_NO_KERNEL = ("no kernel image is available", "NO_BINARY_FOR_GPU", "invalid device function")
_WRITING = os.O_WRONLY | os.O_RDWR
# Each audit event has the path that it changes among its arguments, at this index.
_CHANGED_ARGUMENT = {
    "open": 0,
    "os.chmod": 0,
    "os.mkdir": 0,
    "os.remove": 0,
    "os.rename": 1,
    "os.symlink": 1,
}


def _owning_package(path: Any) -> str | None:
    """Returns the name of the package in whose directory of the store the path lies."""
    real = os.path.realpath(os.fsdecode(path))
    prefix, site, _ = real.partition("/site-packages/")
    if not site:
        return None
    dist_infos = [name for name in os.listdir(prefix + site) if name.endswith(".dist-info")]
    if len(dist_infos) != 1:
        return None
    return dist_infos[0].partition("-")[0].replace("_", "-").lower()


def explain(error: BaseException | None) -> None:
    """Adds a line to the traceback that ended the program, if the cause is one of ours."""
    chain = []
    while error is not None and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    for cause in chain:
        if hint := _hint(cause):
            print(f"gen2nix: {hint}", file=sys.stderr)
            return


def _hint(error: BaseException) -> str | None:
    if isinstance(error, OSError) and _is_a_refused_write(error):
        for path in (error.filename2, error.filename):
            if is_in_store(path):
                table = f"[tool.gen2nix.packages.{_owning_package(path) or 'NAME'}]"
                return (
                    f"{os.fsdecode(path)} is in the Nix store, which is read-only. For a package "
                    f"that writes into its own directory, set writable-copy = true in {table}."
                )
    if isinstance(error, (ImportError, OSError)) and "cannot open shared object file" in str(error):
        return "`gen2nix doctor -- COMMAND` names the setting that supplies a missing library."
    if settings["prunedFor"] and any(words in str(error) for words in _NO_KERNEL):
        return (
            f"`prune-gpus` kept only the kernels for {', '.join(settings['prunedFor'])}. If this "
            "GPU is another, add it to the `gpus` setting."
        )
    for path, words in _TIME_ZONE_ERRORS.items():
        if any(word in str(error) for word in words) and not os.path.exists(path):
            zones = settings["timeZones"]
            target = zones if os.path.basename(path) == "zoneinfo" else f"{zones}/UTC"
            return (
                f"native code reads {path}, which this host lacks. Install the host's time zones "
                f"(on NixOS, set time.timeZone), or link that path to {target}."
            )
    # A package words such a failure in its own way, and often blames the host.
    said = re.findall(r"[a-z0-9]+", str(error).lower())
    for name in sorted(not_found):
        if re.split(r"[-_.]", name.lower())[0] in said:
            return (
                f"the environment has no lib{name}.so, and takes none from the host. "
                "`gen2nix doctor -- COMMAND` names the setting that supplies it."
            )
    return None


def _is_a_refused_write(error: OSError) -> bool:
    """A file that is no program fails to start with the same error."""
    modules = [frame.f_globals.get("__name__") for frame, _ in walk_tb(error.__traceback__)]
    is_from_subprocess = bool(modules) and modules[-1] == "subprocess"
    return error.errno in (errno.EACCES, errno.EROFS, errno.EPERM) and not is_from_subprocess


def note(directory: str, *fields: str) -> None:
    """Appends a record for `doctor`. Each of its fields ends with a zero byte."""
    with open(os.path.join(directory, "python"), "ab", buffering=0) as stream:
        stream.write(b"".join(os.fsencode(field) + b"\0" for field in fields))


def watch_writes(directory: str) -> None:
    """Notes each attempt to change the store, also where the package hides the error."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _CHANGED_ARGUMENT:
            return
        if event == "open" and not arguments[2] & _WRITING:
            return
        changed = arguments[_CHANGED_ARGUMENT[event]]
        if not is_in_store(changed):
            return
        path = os.fsdecode(changed)
        changes_nothing = event == "os.mkdir" and os.path.exists(path)
        if "__pycache__" not in path and not changes_nothing:
            note(directory, "write", path, _owning_package(path) or "")

    sys.addaudithook(hook)
