"""Reads what earlier formats wrote as if the current one had."""

from pathlib import Path
from typing import Any

from gen2nix.model.record import UNNEEDED
from gen2nix.tools.textfiles import text_of

# Format 1 keeps its library in lib/ and has no list of it. Any other file there is the user's.
_LIBRARY_OF_FORMAT_1 = {
    "lib": """
        __init__.py default.nix environment.nix local-source.nix package.nix scope.nix shell.nix
        source-build.nix sources.nix util.nix
    """,
    "lib/runtime": """
        __init__.py driver-finder.c enter_shell.py startup.py uv-guard.sh
    """,
    "lib/steps": """
        __init__.py __main__.py archives.py audit.py binaries.py bytecode.py conda.py
        editable.py elf.py elf_sections.py environment.py errors.py job.py layer.py link.py
        merge.py names.py narrow_nvcc.py package.py parallel.py sandbox.py schemes.py shim.py
        source.py toolchain.py tools.py wheel.py
    """,
    "lib/systems": """
        auto-patchelf.sh nixpkgs-cuda.nix nixpkgs.nix pinned-layers.nix pinned.nix steps.nix
    """,
}
_RENAMED_IN_FORMAT_3 = {
    "facts.json": {"files.*.*.clues": "hints", "files.*.*.is_outline": "is_remote_metadata"},
    "pins.json": {"sets.*.asked": "request", "layers.*.hostFolders": "hostDirectories"},
    "record.json": {
        "asked.*.question": "cache_key",
        "cargo.*.question": "cache_key",
        "learnt.*.question": "cache_key",
        "learnt.*.clues": "hints",
        "learnt.*.as_of": "exclude_newer",
        "learnt.*.is_lenient": "permissive",
        "learnt": "trial_results",
    },
    "sources.json": {"addresses": "urls"},
}


def earlier_library(directory: Path, entry_point: bytes) -> set[str]:
    """Returns the files of a library that an earlier format copied, and none of the user's."""
    names = set()
    if b"import ./lib {" in entry_point and not (directory / "lib").is_symlink():
        for group, listed in _LIBRARY_OF_FORMAT_1.items():
            names |= {f"{group}/{name}" for name in listed.split()}
    for name in text_of(directory / "_library/contents").split():
        if name.startswith("_library/") and ".." not in name.split("/"):
            names |= {name, "_library/contents"}
    if text_of(directory / "_library/.gitattributes") != "* text eol=lf\n":
        names.discard("_library/.gitattributes")
    return names


def to_current(name: str, stored: dict[str, Any]) -> dict[str, Any]:
    """Returns the content of a generated JSON file as the current format has it."""
    if stored["format"] < 2:
        stored = _to_format_2(name, stored)
    if stored["format"] < 3:
        stored = _to_format_3(name, stored)
    return stored


def _to_format_2(name: str, stored: dict[str, Any]) -> dict[str, Any]:
    """Groups by package what format 1 holds in one table. Format 2 does so that branches merge."""
    if name == "record.json":
        libraries: dict[str, list[Any]] = {}
        for row in stored.get("libraries", []):
            for package in row.get("needed_by") or [UNNEEDED]:
                libraries.setdefault(package, []).append(row)
        return stored | {"libraries": libraries}
    key = {"facts.json": "files", "sources.json": "addresses"}.get(name)
    return stored | {key: {"": stored[key]}} if key else stored


def _to_format_3(name: str, stored: dict[str, Any]) -> dict[str, Any]:
    for path, new_name in _RENAMED_IN_FORMAT_3.get(name, {}).items():
        *parents, old_name = path.split(".")
        for table in _tables_at(stored, parents):
            if old_name in table:
                table[new_name] = table.pop(old_name)
    return stored


def _tables_at(table: dict[str, Any], path: list[str]) -> list[dict[str, Any]]:
    tables = [table]
    for key in path:
        if key == "*":
            tables = [inner for outer in tables for inner in outer.values()]
        else:
            tables = [outer[key] for outer in tables if key in outer]
    return tables
