"""Tells the user what went wrong because of the store, at exit or through `gen2nix doctor`."""

import errno
import os
import sys
from traceback import walk_tb
from typing import Any

from .read_only import is_in_store

_WRITING = os.O_WRONLY | os.O_RDWR
# Each of these events has the path that it changes among its arguments, at this place.
_CHANGES = {
    "open": 0,
    "os.chmod": 0,
    "os.mkdir": 0,
    "os.remove": 0,
    "os.rename": 1,
    "os.symlink": 1,
}


def _package(path: Any) -> str | None:
    """Returns the name of the package in whose directory of the store the path lies."""
    real = os.path.realpath(os.fsdecode(path))
    top, found, _ = real.partition("/site-packages/")
    names = os.listdir(top + found) if found else []
    owners = [name.partition("-")[0] for name in names if name.endswith(".dist-info")]
    return owners[0].replace("_", "-").lower() if len(owners) == 1 else None


def explain(error: BaseException | None) -> None:
    """Adds a line to the traceback that ended the program, if the cause is one of ours."""
    seen = []
    while error is not None and error not in seen:
        seen.append(error)
        error = error.__cause__ or error.__context__
    for it in seen:
        if isinstance(it, OSError) and _is_a_refused_write(it):
            for path in filter(is_in_store, (it.filename2, it.filename)):
                table = f"[tool.gen2nix.packages.{_package(path) or 'NAME'}]"
                _say(
                    f"{os.fsdecode(path)} is in the Nix store, which is read-only. For a package "
                    f"that writes into its own directory, set writable-copy = true in {table}."
                )
                return
        if isinstance(it, (ImportError, OSError)) and "cannot open shared object file" in str(it):
            _say("`gen2nix doctor -- COMMAND` names the setting that supplies a missing library.")
            return


def _is_a_refused_write(error: OSError) -> bool:
    """A file that is no program fails to start with the same error."""
    modules = [frame.f_globals.get("__name__") for frame, _ in walk_tb(error.__traceback__)]
    is_refused = error.errno in (errno.EACCES, errno.EROFS, errno.EPERM)
    return is_refused and modules[-1:] != ["subprocess"]


def _say(text: str) -> None:
    print(f"gen2nix: {text}", file=sys.stderr)


def note(directory: str, *fields: str) -> None:
    """Appends a record for `doctor`. Each of its fields ends with a zero byte."""
    with open(os.path.join(directory, "python"), "ab", buffering=0) as stream:
        stream.write(b"".join(os.fsencode(field) + b"\0" for field in fields))


def watch_writes(directory: str) -> None:
    """Notes each attempt to change the store, also where the package hides the error."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _CHANGES and (event != "open" or arguments[2] & _WRITING):
            path = arguments[_CHANGES[event]]
            if is_in_store(path) and "__pycache__" not in (path := os.fsdecode(path)):
                is_idle = event == "os.mkdir" and os.path.exists(path)
                if not is_idle:
                    note(directory, "write", path, _package(path) or "")

    sys.addaudithook(hook)
