"""Reads what earlier formats wrote as if the current one had. No other module knows of them."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from gen2nix.builders import shell
from gen2nix.model.constants import KEPT, STATE
from gen2nix.model.record import UNNEEDED, lock_key
from gen2nix.output import flake
from gen2nix.tools import nix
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
# Each dotted key has its new name, and "*" stands for any key.
_RENAMED_IN_FORMAT_3 = {
    "facts.json": {"files.*.*.clues": "hints", "files.*.*.is_outline": "is_remote_metadata"},
    "pins.json": {"sets.*.asked": "request", "layers.*.hostFolders": "hostDirectories"},
    "record.json": {
        "asked.*.question": "cache_key",
        "asked.*.reads.history.answers": "results",
        "asked.*.reads.steering": "build_time_modules",
        "asked.*.reads": "files",
        "asked": "backends",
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


def tidy_checkout(root: Path) -> None:
    """Brings what earlier formats left beside the generated files into today's shape."""
    # Format 1 has its garbage-collector roots at the top of .gen2nix, from where they reach sdists.
    state = root / STATE
    for path in (*state.glob("roots/*"), *state.glob("python3*"), state / "lock"):
        path.unlink(missing_ok=True)
    with suppress(OSError):
        (state / "roots").rmdir()
    # Format 2 has a link in place of .venv, which plain uv fails on once it dangles.
    venv = root / ".venv"
    if venv.is_symlink() and os.readlink(venv) == f"{KEPT}/venv":
        venv.unlink()
        with suppress(FileNotFoundError):
            (root / KEPT / "venv").rename(venv)


def provide_stub(root: Path) -> list[Path]:
    """Puts the stub into the store if format 2's flake has it as an input. Returns what to keep."""
    stub = flake.stub()
    if f'"path:{stub}"' not in text_of(root / "flake.nix"):
        return []
    if nix.missing([stub]):
        with tempfile.TemporaryDirectory() as scratch:
            shell.write_bash_flake(Path(scratch, "source"))
            nix.add_tree(Path(scratch, "source"))
    return [stub]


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
        # Format 1 has a requirement's credentials in the key.
        locked = {lock_key(key): value for key, value in stored.get("locked", {}).items()}
        return stored | {"libraries": libraries, "locked": locked}
    key = {"facts.json": "files", "sources.json": "addresses"}.get(name)
    return stored | {key: {"": stored[key]}} if key else stored


def _to_format_3(name: str, stored: dict[str, Any]) -> dict[str, Any]:
    for path, new_name in _RENAMED_IN_FORMAT_3.get(name, {}).items():
        *parents, old_name = path.split(".")
        for table in _tables_at(stored, parents):
            if old_name in table:
                table[new_name] = table.pop(old_name)
    for seed in _tables_at(stored, ["seeds", "*"]):
        seed.setdefault("keptHash", seed["treeHash"])
    # micromamba masked a mirror's token. `update` finds a missing URL anew.
    for urls in _tables_at(stored, ["urls", "*"]):
        for sha256 in [sha256 for sha256, url in urls.items() if "/t/***" in url]:
            del urls[sha256]
    # The hash may be of a checkout that passed over .gitattributes. The commit stays pinned.
    for artifact in (*stored.get("packages", ()), *stored.get("shell", ())):
        if artifact["source"] == "git":
            artifact.pop("sha256", None)
    # These pins name no registry, so cargo is to go through their locks once more.
    for crates in _tables_at(stored, ["cargo", "*"]):
        crates.setdefault("settings", "unknown")
    return stored


def _tables_at(table: dict[str, Any], path: list[str]) -> list[dict[str, Any]]:
    tables = [table]
    for key in path:
        inner: list[dict[str, Any]] = []
        for outer in tables:
            if key == "*":
                inner += outer.values()
            elif key in outer:
                inner.append(outer[key])
        tables = inner
    return tables
