"""Checks the tables of libraries and programs against the file lists of conda-forge's packages.

    .venv/bin/python scripts/check_tables.py [ROW ...]

It reads only the parts of a package that it needs, and keeps them in gen2nix's cache.
"""

import argparse
import asyncio
import json
import posixpath
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import filter as matching
from fnmatch import fnmatchcase
from functools import cache, cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import Literal

import rattler
from rattler.package_streaming import PackageArchive, download_and_extract

from gen2nix import data
from gen2nix.data import catalog
from gen2nix.fetch import cache as disk
from gen2nix.model.needs import LibraryPackage, ProgramPackage, SystemPackage
from gen2nix.model.pins import SUBDIRS, CondaPackage, name_in
from gen2nix.providers.pinned.channel import Channel

PLATFORM = "x86_64-linux"
_MODULE = re.compile(r"(?:lib|share)/pkgconfig/([^/]+)\.pc")
_HEADER = re.compile(r".*include/.*")
_PATHS, _FILES = "info/paths.json", "info/files"
_READS_AT_ONCE = 8
_SAMPLE = 40  # So many of a glob's headers are followed at most, since Boost has thousands.

Module = dict[str, list[str]]


def fields(text: str) -> Module:
    """Returns the words of those fields of a .pc file that name other files, without versions."""
    text = re.sub(r"#.*", "", text).replace("\\\n", " ")
    variables = dict(re.findall(r"^(\w+) *=(.*)$", text, re.MULTILINE))
    found = {}
    for field in ("Requires", "Requires.private", "Libs"):
        words = " ".join(re.findall(rf"^{re.escape(field)}:(.*)$", text, re.MULTILINE))
        words = re.sub(r"\$\{(\w+)\}", lambda it: variables.get(it[1], ""), words)
        found[field] = re.sub(r"[<>=!]+\s*[^\s,]+|,", " ", words).split()
    return found


def _directives(text: str) -> str:
    text = re.sub(r"/\*.*?\*/|//[^\n]*", "", text, flags=re.DOTALL)
    return "\n".join(re.findall(r"^[ \t]*#[ \t]*(?:define\s+\w+|\w.*)", text, re.MULTILINE))


def inclusions(text: str) -> list[str]:
    """Returns the headers that a header includes whatever is defined, its own guard aside."""
    lines = re.findall(r"#[ \t]*(\w+)(.*)", _directives(text))
    found, depth = [], 0
    for (word, rest), (next_word, defined) in pairwise([*lines, ("", "")]):
        if word.startswith("if"):
            guard = re.fullmatch(r"\s*(?:!\s*defined\W*)?(\w+)\W*", rest)
            is_guard = guard and next_word == "define" and defined.split()[:1] == [guard[1]]
            depth += bool(depth) or not is_guard
        elif word == "endif":
            depth = max(depth - 1, 0)
        elif word == "else" and not depth:
            depth = 1
        elif word == "include" and not depth:
            found += re.findall(r'^\s*[<"]([^>"]+)', rest)
    return found


class Packages:
    """What the channel's packages hold."""

    def __init__(self) -> None:
        self._channel = Channel()
        config = rattler.Config.from_toml('tls-root-certs = "system"')
        self._client = rattler.Client.from_config(config, timeout=600)
        self._paths: dict[str, list[str]] = {}
        self._known: dict[tuple[str, str], dict[str, str]] = {}

    def solve(self, specs: Sequence[str]) -> list[CondaPackage] | None:
        return self._channel.solve(specs, PLATFORM, data.system().glibcs[0])

    def owners(self, packages: Sequence[CondaPackage]) -> dict[str, CondaPackage]:
        """Returns the package of each path."""
        if unread := [it for it in packages if it.sha256 not in self._paths]:
            asyncio.run(self._list(unread))
        return {path: it for it in packages for path in self._paths[it.sha256]}

    @cached_property
    def system(self) -> list[str]:
        """Returns the files of the compilers and of glibc, which every build has."""
        known, subdir = data.system(), SUBDIRS[PLATFORM]
        specs = [f"gxx_impl_{subdir}<{known.gcc + 1}", f"sysroot_{subdir}={known.glibcs[0]}"]
        wanted = (it for it in self.solve(specs) or [] if subdir in it.name)
        return list(self.owners(list(wanted)))

    @cached_property
    def system_headers(self) -> set[str]:
        return set(_tails(self.system))

    def modules(self, package: CondaPackage) -> dict[str, Module]:
        texts = self._texts(package, _MODULE)
        return {_stem(path): fields(text) for path, text in texts.items()}

    def headers(self, package: CondaPackage) -> dict[str, str]:
        return self._texts(package, _HEADER)

    def _texts(self, package: CondaPackage, pattern: re.Pattern[str]) -> dict[str, str]:
        """Returns the files of these paths. Of a header, only the directives are kept."""
        key = (package.sha256, pattern.pattern)
        if key not in self._known:
            if (texts := disk.load("conda-texts", key)) is None:
                wanted = set(filter(pattern.fullmatch, self.owners([package])))
                texts = asyncio.run(self._read(package, "pkg", wanted))
                if pattern is _HEADER:
                    texts = {path: _directives(text) for path, text in texts.items()}
                disk.save("conda-texts", key, texts)
            self._known[key] = texts
        return self._known[key]

    async def _list(self, packages: Sequence[CondaPackage]) -> None:
        turns = asyncio.Semaphore(_READS_AT_ONCE)

        async def one(package: CondaPackage) -> None:
            paths = disk.load("conda-paths", package.sha256)
            if paths is None:
                async with turns:
                    texts = await self._read(package, "info", {_PATHS, _FILES})
                if _PATHS in texts:
                    paths = [entry["_path"] for entry in json.loads(texts[_PATHS])["paths"]]
                else:  # The oldest packages have only the plain list.
                    paths = texts[_FILES].splitlines()
                disk.save("conda-paths", package.sha256, paths)
            self._paths[package.sha256] = paths

        await asyncio.gather(*map(one, packages))

    async def _read(
        self, package: CondaPackage, part: Literal["info", "pkg"], wanted: set[str]
    ) -> dict[str, str]:
        address, found = f"{self._channel.address}/{package.subdir}/{package.fn}", {}
        try:
            async for entry in (await PackageArchive.from_url(self._client, address)).stream(part):
                if entry.name in wanted:
                    # A link is another name of a module, and so it requires just that one.
                    # As a header, that text includes nothing.
                    link = entry.link_target and f"Requires: {_stem(entry.link_target)}"
                    found[entry.name] = link or (await entry.read()).decode(errors="replace")
                    if len(found) == len(wanted):
                        break
        except OSError:  # rattler cannot read ranges of the zip files that some old tools wrote.
            with tempfile.TemporaryDirectory() as directory:
                await download_and_extract(self._client, address, Path(directory))
                files = {it: Path(directory, it) for it in wanted if Path(directory, it).is_file()}
                found = {name: it.read_text(errors="replace") for name, it in files.items()}
        return found


def _stem(path: str) -> str:
    return posixpath.basename(path).removesuffix(".pc")


def _tails(paths: Iterable[str]) -> dict[str, str]:
    """Returns the path for every name by which an #include reaches it, given the right -I."""
    found: dict[str, str] = {}
    for path in sorted(paths, key=lambda it: -it.count("/")):  # The shallowest one counts.
        parts = path.partition("include/")[2].split("/")
        found |= {"/".join(parts[start:]): path for start in range(len(parts)) if parts[0]}
    return found


def _header_faults(
    packages: Packages, row: LibraryPackage, owners: dict[str, CondaPackage]
) -> Iterator[str]:
    tails = _tails(owners)

    @cache
    def included(path: str) -> list[str]:
        """Returns the paths of those that are there, and the bare names of the others."""
        found, text = [], packages.headers(owners[path]).get(path, "") if path in owners else ""
        for name in inclusions(text):
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
            if beside in owners or name not in packages.system_headers:
                found.append(beside if beside in owners else tails.get(name, name))
        return found

    for glob in row.headers:
        paths = {tails[name] for name in matching(tails, glob)}
        # Debian keeps some headers in a directory, and code that knows both ways tries both.
        if not paths and glob.partition("/")[2] not in row.headers:
            yield f"no header {glob}"
        sample = sorted(paths)[:: len(paths) // _SAMPLE + 1]
        absent = Counter(it for path in sample for it in _reach(path, included) if it not in owners)
        # A library may have a few headers for other systems, or for use with another library.
        for name in (name for name, count in absent.items() if 2 * count > len(sample)):
            yield f"no header {name}, which {glob} includes"


def _reach(start: str, following: Callable[[str], Iterable[str]]) -> list[str]:
    found, seen = [start], {start}
    for one in found:
        found += (new := sorted(set(following(one)) - seen))
        seen.update(new)
    return found


def _module_faults(
    packages: Packages, row: LibraryPackage, owners: dict[str, CondaPackage]
) -> Iterator[str]:
    present = {_stem(path): it for path, it in owners.items() if _MODULE.fullmatch(path)}
    files = {posixpath.basename(path) for path in (*owners, *packages.system)}

    def field(name: str, module: str) -> list[str]:
        return packages.modules(present[module])[module][name] if module in present else []

    for module in row.modules:
        for it in _reach(module, lambda it: field("Requires", it) + field("Requires.private", it)):
            if it not in present:
                yield f"no module {it}" + (f", which {module} requires" if it != module else "")
        for it in _reach(module, partial(field, "Requires")):
            for link in (flag[2:] for flag in field("Libs", it) if flag.startswith("-l")):
                if not files & {f"lib{link}.so", f"lib{link}.a"}:
                    yield f"no lib{link}.so, which {module} links"


def soname_faults(packages: Packages, row: LibraryPackage) -> Iterator[str]:
    at_run_time = packages.owners(packages.solve([row.conda]) or [])
    yield from (f"no soname {it}" for it in row.sonames if f"lib/{it}" not in at_run_time)


def _library_faults(
    packages: Packages, row: LibraryPackage, owners: dict[str, CondaPackage]
) -> Iterator[str]:
    yield from soname_faults(packages, row)
    at_run_time = packages.owners(packages.solve([row.conda]) or [])
    for link in row.links:
        # Code that opens a library may add a version to its name, as in libMagickWand-7.Q16.so.
        stems = [f"lib/lib{link}", f"lib/lib{link}-[0-9]*"]
        if not any(matching(at_run_time, f"{stem}.so*") for stem in stems):
            yield f"no library for the link {link} at run time"
        elif not any(matching(owners, f"{stem}.so") for stem in stems):
            yield f"no lib{link}.so for the linker"
    # A row with no headers serves only what is built, and `links` has the names that differ.
    for link in row.link_names if row.headers and not row.links else ():
        if f"lib/lib{link}.so" not in owners:
            yield f"no lib{link}.so for the linker"
    yield from _header_faults(packages, row, owners)
    yield from _module_faults(packages, row, owners)


def _program_faults(row: SystemPackage, owners: dict[str, CondaPackage]) -> Iterator[str]:
    vague = row.vague if isinstance(row, ProgramPackage) else []
    for program in (*row.programs, *vague):
        globs = [f"bin/{program}", *([f"bin/*-linux-gnu-{program}"] if _is_compiler(row) else [])]
        if not any(matching(owners, glob) for glob in globs):
            yield f"no program {program}"


def _is_compiler(row: SystemPackage) -> bool:
    return isinstance(row, ProgramPackage) and row.is_compiler


def specs_of(row: SystemPackage) -> list[str]:
    """A compiler's package has the name of its target at the end."""
    return [f"{row.conda}_{SUBDIRS[PLATFORM]}" if _is_compiler(row) else row.conda, *row.conda_with]


def _in_layer(row: SystemPackage, solution: Sequence[CondaPackage]) -> list[CondaPackage]:
    """A layer has no compiler, and a library's has no Python, nor what only these lead to."""
    sets = data.system().conda
    unwanted = [] if _is_compiler(row) else sets.not_for_programs
    unwanted = unwanted + (sets.not_for_libraries if isinstance(row, LibraryPackage) else [])
    kept = {it.name: it for it in solution if not any(fnmatchcase(it.name, g) for g in unwanted)}

    def needs(name: str) -> Iterable[str]:
        return kept.keys() & (kept[name].needs if name else map(name_in, specs_of(row)))

    return [kept[name] for name in _reach("", needs)[1:]]


def absent(packages: Packages, row: SystemPackage) -> list[str]:
    """Returns the row's packages that the channel lacks, as a partial mirror may."""
    specs = specs_of(row)
    return [] if packages.solve(specs) else [it for it in specs if not packages.solve([it])]


def faults(packages: Packages, row: SystemPackage) -> list[str]:
    specs = specs_of(row)
    solution = packages.solve(specs)
    if solution is None:
        return [f"{', '.join(specs)} do not go together"]
    if isinstance(row, ProgramPackage):
        # Most programs are in the named packages, and all that these depend on is much to read.
        named = [it for it in solution if it.name in map(name_in, specs)]
        if not any(_program_faults(row, packages.owners(named))):
            return []
    owners = packages.owners(_in_layer(row, solution))
    found = list(_program_faults(row, owners))
    if isinstance(row, LibraryPackage):
        found += _library_faults(packages, row, owners)
    return found


def check(rows: Sequence[SystemPackage]) -> int:
    """Prints the faults, and returns the exit status."""
    packages, checked, wrong = Packages(), 0, 0
    for row in rows:
        found = []
        if lacking := absent(packages, row):
            print(f"{row.key}: not checked in full, as this channel has no {', '.join(lacking)}")
            if isinstance(row, LibraryPackage) and row.conda not in lacking:
                found = list(soname_faults(packages, row))
        else:
            checked, found = checked + 1, faults(packages, row)
        for line in found:
            print(f"{row.key}: {line}", flush=True)
        wrong += bool(found)
    print(f"Checked {checked} of {len(rows)} rows, and found faults in {wrong}.")
    return 1 if wrong else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("keys", nargs="*", metavar="ROW", help="check only the rows of these names")
    keys = parser.parse_args().keys
    rows: list[SystemPackage] = [*catalog.library_rows(), *catalog.program_rows()]
    if unknown := sorted(set(keys) - {row.key for row in rows}):
        parser.error(f"the tables have no row {', '.join(unknown)}")
    return check([row for row in rows if not keys or row.key in keys])


if __name__ == "__main__":
    sys.exit(main())
