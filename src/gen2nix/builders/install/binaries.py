"""Links and audits the ELF files of one package."""

import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from ..bootstrap import elf, names
from ..bootstrap.job import BuildError, Job
from ..bootstrap.link import Linker, offer_libraries


class PackageJob(Job):
    pname: str
    platform: str
    python: Path
    patchelf: str
    ambient_libraries: list[Path]
    build_inputs: list[Path]
    build_only: list[str]
    linked_from: dict[str, str]
    copies: dict[str, str]
    optional_plugins: list[str]
    untouched: list[str]  # Each is a glob.
    program_libraries: list[str]  # The package's programs open libraries of these by name.
    auto_patchelf_ignore_missing_deps: object  # As in nixpkgs, a list or a boolean will do.
    header_inputs: list[Path] = []  # A source may link what these propagate; a wheel has none.
    development: list[str] = []  # A source is built against this layer, and runs with the next.
    relocate_to: Path | None = None
    runtime_dependencies: list[str] = []
    append_runpaths: list[str] = []
    dont_auto_patchelf: object = False


def _linker(job: PackageJob) -> Linker:
    direct_inputs = [*job.build_inputs, *job.header_inputs]
    if job.relocate_to:
        direct_inputs.append(job.relocate_to)
    inputs = with_propagated(direct_inputs)
    opened_by_programs = job.runtime_dependencies + job.program_libraries
    linker = Linker(
        root=job.out,
        platform=job.platform,
        loader=Path(),
        inputs=inputs,
        ambient=job.ambient_libraries,
        chosen=_chosen_inputs(job, inputs),
        untouched=_untouched_files(job),
        program_directories=[f"{package}/lib" for package in opened_by_programs],
        appended=job.append_runpaths,
        build_only=job.build_only,
        is_wheel=True,
    )
    for path in job.copies:
        linker.directories_by_name.setdefault(os.path.basename(path), [(job.site / path).parent])
    if linker.files:
        linker.loader = Path(elf.read_path(job.python).interpreter or "")
    return linker


def _chosen_inputs(job: PackageJob, inputs: list[Path]) -> dict[str, Path]:
    """Returns the input that the plan names for each library. Of one name, the first counts."""
    by_name: dict[str, Path] = {}
    for package in inputs:
        by_name.setdefault(package.name.partition("-")[2], package)
    return {need: by_name[name] for need, name in job.linked_from.items() if name in by_name}


def _untouched_files(job: PackageJob) -> frozenset[Path]:
    paths = {Path(os.path.normpath(job.site / path)) for path in job.optional_plugins}
    if job.untouched:
        for path in elf.find_all(job.out, job.platform):
            if _matches_any(os.path.relpath(path, job.site), job.untouched):
                paths.add(path)
    return frozenset(paths)


def _matches_any(name: str, globs: Iterable[str]) -> bool:
    return any(fnmatchcase(name, glob) for glob in globs)


def write_hook_calls(job: PackageJob) -> None:
    """Writes a call of nixpkgs' autoPatchelf for each set of files with the same directories.

    The hook replaces a search path whole, so the $ORIGIN entries go back in as appended ones. The
    hook gets no program, since patchelf damages some.
    """
    groups: dict[tuple[str, str], list[str]] = {}
    for edit in _linker(job).edits():
        if edit.renames or edit.is_program:
            continue
        directories = ":".join(map(str, edit.suppliers))
        origins = ":".join(entry for entry in edit.search_path if entry.startswith("$"))
        groups.setdefault((directories, origins), []).append(str(edit.path))
    calls = []
    for (directories, origins), paths in groups.items():
        calls.append(shlex.join(["patchGroup", directories, origins, *paths]))
    (job.work / "hook-calls.sh").write_text("\n".join(calls))


def patch(job: PackageJob, linker: Linker | None = None) -> None:
    linker = linker or _linker(job)
    if not job.dont_auto_patchelf:
        linker.apply(linker.edits(), [job.patchelf])


def finish(job: PackageJob, *, link: bool) -> None:
    linker = _linker(job)
    if link:
        patch(job, linker)
    for path in linker.files:
        _blank_references(job, path)
    audit(linker, job.pname, _ignored_needs(job))
    offers = {}
    for name, directories in linker.directories_by_name.items():
        if names.is_library(name):
            offers[name] = directories[0]
    offer_libraries(job.out, offers)


def _ignored_needs(job: PackageJob) -> list[str]:
    setting = job.auto_patchelf_ignore_missing_deps
    if isinstance(setting, list):
        return setting
    return ["*"] if setting else []


def blank_references_in_texts(job: PackageJob) -> None:
    native = set(elf.find_all(job.out, job.platform))
    for path in job.out.rglob("*"):
        if path not in native and path.is_file() and not path.is_symlink():
            _blank_references(job, path)


def _blank_references(job: PackageJob, path: Path) -> None:
    """Blanks mentions of the build's tools (in assertions, say), which Nix would keep alive."""
    if not job.build_only:
        return
    before = path.read_bytes()
    after = before
    if job.relocate_to:
        for layer in job.development:
            after = after.replace(layer.encode(), str(job.relocate_to).encode())
    for store_path in job.build_only:
        digest = os.path.basename(store_path)[:32].encode()
        after = after.replace(digest, b"e" * len(digest))
    if after != before:
        path.write_bytes(after)


def audit(linker: Linker, package: str, ignored: Sequence[str]) -> None:
    by_file: dict[Path, list[str]] = {}
    for path, problem in _problems(linker, ignored):
        by_file.setdefault(path, []).append(problem)
    problems = []
    for path in linker.unreplaced(by_file):
        problems += by_file[path]
    if problems:
        raise BuildError(
            f"{package} does not link:\n  "
            + "\n  ".join(problems)
            + "\nRun `gen2nix update`. If an override changed buildInputs, put the library back;"
            + f" if it is never used, list it in tool.gen2nix.packages.{package}.ignore-missing."
        )


def _problems(linker: Linker, ignored: Sequence[str]) -> Iterator[tuple[Path, str]]:
    read = cache(elf.read_path)
    for path, info in linker.linked_files():
        shown = path.relative_to(linker.root)
        if any("stubs" in entry.split("/") for entry in info.search_path):
            yield path, f"{shown} has a directory of stubs on its search path"
        for need in info.needed:
            if names.is_of_the_host(need):
                continue
            library = linker.resolve(path, info, need)
            if library is None:
                if not _matches_any(need, ignored):
                    yield path, f"{shown} needs {need}, which none of its inputs has"
                continue
            if versions := info.versions_needed.get(need):
                defined = (linker.files.get(library) or read(library)).versions_defined
                lacking = [version for version in versions if version not in defined]
                if defined and lacking:
                    yield path, f"{shown} needs {need} with {lacking[0]}, and {library} is older"


def with_propagated(inputs: Iterable[Path]) -> list[Path]:
    """Returns the inputs, followed by all that they propagate, the nearest first.

    stdenv hands a build each input's `dev` output, which has no library. That output names the
    one that has, and the packages that its headers and pkg-config files refer to.
    """
    packages = list(dict.fromkeys(inputs))
    for package in packages:  # The loop also reaches what it appends.
        listing = package / "nix-support/propagated-build-inputs"
        if not listing.is_file():
            continue
        for propagated in map(Path, listing.read_text(encoding="utf-8").split()):
            if propagated not in packages:
                packages.append(propagated)
    return packages
