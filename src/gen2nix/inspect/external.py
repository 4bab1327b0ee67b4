"""Reads the [external] table of PEP 725, in which a package declares what it needs."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from gen2nix.data import catalog, knowledge
from gen2nix.model.facts import Clue

_KEYS: dict[str, Literal["build", "run"]] = {
    "build-requires": "build",
    "build-host-requires": "build",
    "host-requires": "build",
    "dependencies": "run",
}
_SPECIFIER = re.compile(r"(?:dep|pkg|virtual):(?!pypi/)(?:[^@;?#]*/)?([^/@;?#\s]+)[^;]*;?(.*)")
_COMPILERS = ("c", "c++", "cpp", "cxx")


def _declared(pyproject: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    table = pyproject.get("external")
    for key in _KEYS if isinstance(table, dict) else ():
        listed = pyproject["external"].get(key)
        for text in listed if isinstance(listed, list) else ():
            if match := _SPECIFIER.match(str(text).strip()):
                yield key, match[1], match[2].strip()


def asks_for_a_compiler(pyproject: dict[str, Any]) -> bool:
    return any(name in _COMPILERS for _, name, _ in _declared(pyproject))


def clues(pyproject: dict[str, Any]) -> Iterator[Clue]:
    """Keeps a name that no table knows, since a declared need must not be dropped in silence."""
    sets = knowledge.system().conda
    for key, name, marker in _declared(pyproject):
        if name in (*_COMPILERS, "python", "pkgconf", *sets.shell, *sets.shell_optional):
            continue
        common = {"evidence": f"[external] {key} names it", "when": _KEYS[key], "marker": marker}
        program = catalog.known_program(name) if "host" not in key else None
        if program:
            first = (*program.programs, *program.vague)[0]
            yield Clue.model_validate(common | {"kind": "program", "name": first})
        else:
            yield Clue.model_validate(common | {"kind": "name", "name": name})
