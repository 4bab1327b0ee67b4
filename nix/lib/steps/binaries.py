"""Links and audits the ELF files of one package."""

from __future__ import annotations

import os
import shlex
from pathlib import Path

from . import elf, names
from .audit import audit
from .job import Job, offer_libraries
from .link import Edit, Linker


def _linker(job: Job) -> Linker:
    linker = Linker(
        root=job.out,
        platform=job.attrs["platform"],
        loader=Path(),
        inputs=job.paths("buildInputs"),
        ambient=job.paths("ambientLibraries"),
        untouched=frozenset(
            Path(os.path.normpath(job.site / path)) for path in job.strings("optionalPlugins")
        ),
        program_folders=[f"{package}/lib" for package in job.strings("runtimeDependencies")],
        appended=job.strings("appendRunpaths"),
        build_only=job.strings("buildOnly"),
    )
    for path in job.attrs.get("copies", {}):
        linker.own.setdefault(os.path.basename(path), [(job.site / path).parent])
    chosen = job.attrs.get("linkedFrom", {})
    by_name = {package.name.partition("-")[2]: package for package in linker.inputs}
    linker.chosen = {need: by_name[name] for need, name in chosen.items() if name in by_name}
    if linker.files:
        linker.loader = Path(elf.read_path(Path(job.attrs["python"])).interpreter or "")
    return linker


def write_hook_calls(job: Job) -> None:
    """Writes the calls of nixpkgs' autoPatchelf, one for each set of files with the same folders.

    The hook replaces a search path whole, so the $ORIGIN entries go back in as appended ones.
    """
    groups: dict[tuple[tuple[str, ...], tuple[str, ...]], list[Edit]] = {}
    for edit in _linker(job).edits():
        origins = tuple(entry for entry in edit.search_path if entry.startswith("$"))
        if not edit.renames:
            groups.setdefault((tuple(map(str, edit.suppliers)), origins), []).append(edit)
    calls = [
        shlex.join(["patchGroup", ":".join(folders), ":".join(origins)])
        + "".join(f" {shlex.quote(str(edit.path))}" for edit in edits)
        for (folders, origins), edits in groups.items()
    ]
    (job.work / "hook-calls.sh").write_text("\n".join(calls))


def patch(job: Job) -> None:
    _patch(job, _linker(job))


def _patch(job: Job, linker: Linker) -> None:
    if not job.attrs.get("dontAutoPatchelf"):
        linker.apply(linker.edits(), [job.attrs["patchelf"]])


def finish(job: Job, *, link: bool) -> None:
    linker = _linker(job)
    if link:
        _patch(job, linker)
    for path in linker.files:
        _forget(path, job.strings("buildOnly"))
    audit(linker, job.attrs["pname"], job.strings("autoPatchelfIgnoreMissingDeps"))
    offers = {name: folders[0] for name, folders in linker.own.items() if names.is_library(name)}
    offer_libraries(job.out, offers)


def _forget(path: Path, store_paths: list[str]) -> None:
    """Blanks mentions of the build's tools (in assertions, say), which Nix would keep alive."""
    if not store_paths:
        return
    before = after = path.read_bytes()
    for store_path in store_paths:
        digest = os.path.basename(store_path)[:32].encode()
        after = after.replace(digest, b"e" * len(digest))
    if after != before:
        path.write_bytes(after)
