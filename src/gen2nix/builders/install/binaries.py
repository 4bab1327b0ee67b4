"""Links and audits the ELF files of one package."""

import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from ..bootstrap import elf, names
from ..bootstrap.job import BuildError, Job
from ..bootstrap.link import Edit, Linker, offer_libraries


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
    untouched: list[str]  # These are globs.
    program_libraries: list[str]  # The package's programs open libraries of these by name.
    auto_patchelf_ignore_missing_deps: object  # It is a list, or a boolean as in nixpkgs.
    header_inputs: list[Path] = []  # A source may link what these propagate; a wheel has none.
    development: list[str] = []  # It was built against this layer, and runs with the next.
    relocate_to: Path | None = None
    runtime_dependencies: list[str] = []
    append_runpaths: list[str] = []
    dont_auto_patchelf: object = False


def _linker(job: PackageJob) -> Linker:
    inputs = with_propagated(
        [*job.build_inputs, *job.header_inputs, *filter(None, [job.relocate_to])]
    )
    by_name = {package.name.partition("-")[2]: package for package in reversed(inputs)}
    plugins = (Path(os.path.normpath(job.site / path)) for path in job.optional_plugins)
    as_they_are = (
        path
        for path in (elf.find_all(job.out, job.platform) if job.untouched else ())
        if any(fnmatchcase(os.path.relpath(path, job.site), glob) for glob in job.untouched)
    )
    linker = Linker(
        root=job.out,
        platform=job.platform,
        loader=Path(),
        inputs=inputs,
        ambient=job.ambient_libraries,
        chosen={need: by_name[name] for need, name in job.linked_from.items() if name in by_name},
        untouched=frozenset([*plugins, *as_they_are]),
        program_directories=[
            f"{it}/lib" for it in job.runtime_dependencies + job.program_libraries
        ],
        appended=job.append_runpaths,
        build_only=job.build_only,
        is_of_a_wheel=True,
    )
    for path in job.copies:
        linker.own.setdefault(os.path.basename(path), [(job.site / path).parent])
    if linker.files:
        linker.loader = Path(elf.read_path(job.python).interpreter or "")
    return linker


def write_hook_calls(job: PackageJob) -> None:
    """Writes the calls of nixpkgs' autoPatchelf, one for each set of files with the same directories.

    The hook replaces a search path whole, so the $ORIGIN entries go back in as appended ones. It
    gets no program, since patchelf damages some.
    """
    groups: dict[tuple[tuple[str, ...], tuple[str, ...]], list[Edit]] = {}
    for edit in _linker(job).edits():
        origins = tuple(entry for entry in edit.search_path if entry.startswith("$"))
        if not (edit.renames or edit.is_program):
            groups.setdefault((tuple(map(str, edit.suppliers)), origins), []).append(edit)
    calls = [
        shlex.join(["patchGroup", ":".join(directories), ":".join(origins)])
        + "".join(f" {shlex.quote(str(edit.path))}" for edit in edits)
        for (directories, origins), edits in groups.items()
    ]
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
        _forget(job, path)
    ignored = job.auto_patchelf_ignore_missing_deps
    audit(linker, job.pname, ignored if isinstance(ignored, list) else ["*"] * bool(ignored))
    offers = {
        name: directories[0] for name, directories in linker.own.items() if names.is_library(name)
    }
    offer_libraries(job.out, offers)


def forget_in_texts(job: PackageJob) -> None:
    native = set(elf.find_all(job.out, job.platform))
    for path in job.out.rglob("*"):
        if path not in native and path.is_file() and not path.is_symlink():
            _forget(job, path)


def _forget(job: PackageJob, path: Path) -> None:
    """Blanks mentions of the build's tools (in assertions, say), which Nix would keep alive."""
    if not job.build_only:
        return
    before = after = path.read_bytes()
    for layer in job.development if job.relocate_to else ():
        after = after.replace(layer.encode(), str(job.relocate_to).encode())
    for store_path in job.build_only:
        digest = os.path.basename(store_path)[:32].encode()
        after = after.replace(digest, b"e" * len(digest))
    if after != before:
        path.write_bytes(after)


def audit(linker: Linker, package: str, ignored: Sequence[str]) -> None:
    if problems := list(_problems(linker, ignored)):
        raise BuildError(
            f"{package} does not link:\n  "
            + "\n  ".join(problems)
            + "\nRun `gen2nix update`. If an override changed buildInputs, put the library back;"
            + f" if it is never used, list it in tool.gen2nix.packages.{package}.ignore-missing."
        )


def _problems(linker: Linker, ignored: Sequence[str]) -> Iterator[str]:
    read = cache(elf.read_path)
    for path, info in linker.linked_files():
        shown = path.relative_to(linker.root)
        if any("stubs" in entry.split("/") for entry in info.search_path):
            yield f"{shown} has a directory of stubs on its search path"
        for need in info.needed:
            if names.is_driver(need):
                continue
            found = linker.resolve(path, info, need)
            if found is None:
                if not any(fnmatchcase(need, pattern) for pattern in ignored):
                    yield f"{shown} needs {need}, which none of its inputs has"
                continue
            if versions := info.versions_needed.get(need):
                defined = (linker.files.get(found) or read(found)).versions_defined
                lacking = [version for version in versions if version not in defined]
                if defined and lacking:
                    yield f"{shown} needs {need} with {lacking[0]}, and {found} is older"


def with_propagated(inputs: Iterable[Path]) -> list[Path]:
    """Returns the inputs, followed by all that they propagate, the nearest first.

    stdenv hands a build each input's `dev` output, which has no library. That output names the
    one that has, and the packages that its headers and pkg-config files refer to.
    """
    found = list(dict.fromkeys(inputs))
    for package in found:  # The loop also reaches what it appends.
        listing = package / "nix-support/propagated-build-inputs"
        if listing.is_file():
            named = dict.fromkeys(map(Path, listing.read_text(encoding="utf-8").split()))
            found += [other for other in named if other not in found]
    return found
