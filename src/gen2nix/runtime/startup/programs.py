"""Starts programs that expect /bin/bash or the usual loader, on a host that lacks those."""

import functools
import os
import struct

from . import settings, usual_loader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FIRST_PAGE = 4096  # A program names its loader, and a script its interpreter, within this.
_ELF_HEADER = struct.Struct("<32xQ16xH")  # It has the offset and the number of the segments.
_SEGMENT = struct.Struct("<I4xQ40x")  # Each has its kind and its offset.
_PT_INTERP = 3


def _search(name: str, directories: "list[str]") -> "str | None":
    for directory in directories:
        path = os.path.join(directory, name)
        if os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    return None


def _substitute(path: str) -> "str | None":
    """Returns a program in place of one that a usual Linux has at this path, and the host lacks."""
    directory, name = os.path.split(path)
    if directory not in ("/bin", "/usr/bin") or os.path.exists(path):
        return None
    return _search(name, [*settings["usualPrograms"], *os.get_exec_path()])


def _lacks_loader() -> bool:
    """NixOS has a stub there, which only says that it starts nothing."""
    return not os.path.exists(usual_loader()) or "stub-ld" in os.path.realpath(usual_loader())


def _loader_of(start: bytes) -> "str | None":
    """Reads the start of a 64-bit program. A patched one still has the old name somewhere."""
    if not start.startswith(b"\x7fELF\2") or len(start) < _FIRST_PAGE:
        return None
    table, count = _ELF_HEADER.unpack_from(start)
    end = min(table + count * _SEGMENT.size, _FIRST_PAGE - _SEGMENT.size)
    for position in range(table, end, _SEGMENT.size):
        kind, offset = _SEGMENT.unpack_from(start, position)
        if kind == _PT_INTERP:
            return os.fsdecode(start[offset:].partition(b"\0")[0])
    return None


def command_for(program: "Any", arguments: "Any") -> "list[Any] | None":
    """Returns the command that starts the program here, or None if the kernel needs no help."""
    if isinstance(program, int) or not arguments:
        return None
    path = os.fsdecode(program)
    if substitute := _substitute(path):
        return [substitute, *arguments[1:]]
    if not (os.path.isfile(path) and os.access(path, os.R_OK | os.X_OK)):
        return None
    with open(path, "rb") as stream:
        start = stream.read(_FIRST_PAGE)
    if start.startswith(b"#!"):
        words = os.fsdecode(start[2:].partition(b"\n")[0]).strip().split(None, 1)
        substitute = _substitute(words[0]) if words else None
        return [substitute, *words[1:], path, *arguments[1:]] if substitute else None
    if _loader_of(start) == usual_loader() and _lacks_loader():
        libraries = [*settings["libraries"], os.environ.get("LD_LIBRARY_PATH", "")]
        options = ["--library-path", ":".join(filter(None, libraries)), "--argv0", arguments[0]]
        return [settings["loader"], *options, os.path.abspath(path), *arguments[1:]]
    return None


def fix_subprocess(module: "Any") -> None:
    execute = module.Popen._execute_child
    parameters = execute.__code__.co_varnames[: execute.__code__.co_argcount]

    @functools.wraps(execute)
    def execute_with_fallback(*values: "Any") -> None:
        call = dict(zip(parameters, values, strict=True))
        is_one_word = isinstance(call["args"], (str, bytes, os.PathLike))
        arguments = [call["args"]] if is_one_word else list(call["args"])
        call["args"] = call["args"] if is_one_word else arguments  # It may have been an iterator.
        if call["shell"]:
            arguments = ["/bin/sh", "-c", *arguments]
        if command := command_for(_located(call, arguments), arguments):
            call.update(args=command, executable=None, shell=False)
        execute(**call)

    module.Popen._execute_child = execute_with_fallback


def _located(call: "dict[str, Any]", arguments: "list[Any]") -> str:
    """Returns the file that `subprocess` is about to start."""
    name = os.fsdecode(call["executable"] or (arguments[0] if arguments else ""))
    if "/" not in name:
        return _search(name, os.get_exec_path(call["env"])) or ""
    if call["cwd"] is None:
        return name
    return os.path.join(os.path.abspath(os.fsdecode(call["cwd"])), name)
