"""Fails the build unless the loader would find every library that every file needs."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache

from ..bootstrap import elf, names
from ..bootstrap.job import BuildError
from ..bootstrap.link import Linker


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
            yield f"{shown} has a folder of stubs on its search path"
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
