"""Checks the tables of libraries and programs against the file lists of conda-forge's packages.

    .venv/bin/python scripts/check_tables.py [ROW ...]

The script reads only the parts of a package that it needs, and keeps them in gen2nix's cache.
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
from functools import cache, cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import Literal

import rattler
from rattler.package_streaming import PackageArchive, download_and_extract

from gen2nix import data
from gen2nix.data import catalog
from gen2nix.fetch import cache as disk_cache
from gen2nix.model.needs import LibraryPackage, ProgramPackage, SystemPackage
from gen2nix.model.packages import matches_any
from gen2nix.model.pins import SUBDIRS, CondaPackage, name_in
from gen2nix.providers.pinned.channel import Channel

PLATFORM = "x86_64-linux"
_MODULE_PATH = re.compile(r"(?:lib|share)/pkgconfig/([^/]+)\.pc")
_HEADER_PATH = re.compile(r".*include/.*")
_PATHS_JSON = "info/paths.json"
_PLAIN_FILE_LIST = "info/files"
_READS_AT_ONCE = 8
_SAMPLE_SIZE = 40  # So many of a glob's headers are followed at most, since Boost has thousands.

Module = dict[str, list[str]]  # The words of each field of a .pc file.
Owners = dict[str, CondaPackage]  # The package of each path.


def fields(text: str) -> Module:
    """Returns the words of those fields of a .pc file that name other files, without versions."""
    text = re.sub(r"#.*", "", text).replace("\\\n", " ")
    variables = dict(re.findall(r"^(\w+) *=(.*)$", text, re.MULTILINE))
    module = {}
    for field in ("Requires", "Requires.private", "Libs"):
        words = " ".join(re.findall(rf"^{re.escape(field)}:(.*)$", text, re.MULTILINE))
        words = re.sub(r"\$\{(\w+)\}", lambda match: variables.get(match[1], ""), words)
        module[field] = re.sub(r"[<>=!]+\s*[^\s,]+|,", " ", words).split()
    return module


def inclusions(text: str) -> list[str]:
    """Returns the headers that a header includes whatever is defined, its own guard aside."""
    directives = re.findall(r"#[ \t]*(\w+)(.*)", _directives(text))
    headers = []
    depth = 0  # Counts the open conditions, from the first that is no guard.
    for (keyword, argument), following in pairwise([*directives, ("", "")]):
        if keyword.startswith("if"):
            if depth or not _is_guard(argument, following):
                depth += 1
        elif keyword == "endif":
            depth = max(depth - 1, 0)
        elif keyword == "else" and not depth:
            depth = 1
        elif keyword == "include" and not depth:
            headers += re.findall(r'^\s*[<"]([^>"]+)', argument)
    return headers


def _directives(text: str) -> str:
    text = re.sub(r"/\*.*?\*/|//[^\n]*", "", text, flags=re.DOTALL)
    return "\n".join(re.findall(r"^[ \t]*#[ \t]*(?:define\s+\w+|\w.*)", text, re.MULTILINE))


def _is_guard(condition: str, following: tuple[str, str]) -> bool:
    """Tells whether the condition tests one macro, which the following directive defines."""
    macro = re.fullmatch(r"\s*(?:!\s*defined\W*)?(\w+)\W*", condition)
    keyword, argument = following
    return macro is not None and keyword == "define" and argument.split()[:1] == [macro[1]]


class Packages:
    """What the channel's packages hold."""

    def __init__(self) -> None:
        self._channel = Channel()
        config = rattler.Config.from_toml('tls-root-certs = "system"')
        self._client = rattler.Client.from_config(config, timeout=600)
        self._paths: dict[str, list[str]] = {}
        self._texts: dict[tuple[str, str], dict[str, str]] = {}

    def solve(self, specs: Sequence[str]) -> list[CondaPackage] | None:
        return self._channel.solve(specs, PLATFORM, data.system().glibcs[0])

    def owners(self, packages: Sequence[CondaPackage]) -> Owners:
        if unlisted := [package for package in packages if package.sha256 not in self._paths]:
            asyncio.run(self._list_paths(unlisted))
        owners: Owners = {}
        for package in packages:
            owners |= dict.fromkeys(self._paths[package.sha256], package)
        return owners

    @cached_property
    def toolchain_paths(self) -> list[str]:
        """Returns the files of the compilers and of glibc, which every build has."""
        table = data.system()
        subdir = SUBDIRS[PLATFORM]
        specs = [f"gxx_impl_{subdir}<{table.gcc + 1}", f"sysroot_{subdir}={table.glibcs[0]}"]
        solution = self.solve(specs) or []
        return list(self.owners([package for package in solution if subdir in package.name]))

    @cached_property
    def toolchain_headers(self) -> set[str]:
        return set(_by_include_name(self.toolchain_paths))

    def modules(self, package: CondaPackage) -> dict[str, Module]:
        texts = self._matching_texts(package, _MODULE_PATH)
        return {_module_name(path): fields(text) for path, text in texts.items()}

    def headers(self, package: CondaPackage) -> dict[str, str]:
        return self._matching_texts(package, _HEADER_PATH)

    def _matching_texts(self, package: CondaPackage, pattern: re.Pattern[str]) -> dict[str, str]:
        """Returns the text of each path that matches. Of a header, only the directives are kept."""
        cache_key = (package.sha256, pattern.pattern)
        if cache_key not in self._texts:
            texts = disk_cache.load("conda-texts", cache_key)
            if texts is None:
                paths = set(filter(pattern.fullmatch, self.owners([package])))
                texts = asyncio.run(self._read(package, "pkg", paths))
                if pattern is _HEADER_PATH:
                    texts = {path: _directives(text) for path, text in texts.items()}
                disk_cache.save("conda-texts", cache_key, texts)
            self._texts[cache_key] = texts
        return self._texts[cache_key]

    async def _list_paths(self, packages: Sequence[CondaPackage]) -> None:
        semaphore = asyncio.Semaphore(_READS_AT_ONCE)

        async def list_one(package: CondaPackage) -> None:
            paths = disk_cache.load("conda-paths", package.sha256)
            if paths is None:
                async with semaphore:
                    texts = await self._read(package, "info", {_PATHS_JSON, _PLAIN_FILE_LIST})
                if _PATHS_JSON in texts:
                    paths = [entry["_path"] for entry in json.loads(texts[_PATHS_JSON])["paths"]]
                else:  # The oldest packages have only the plain list.
                    paths = texts[_PLAIN_FILE_LIST].splitlines()
                disk_cache.save("conda-paths", package.sha256, paths)
            self._paths[package.sha256] = paths

        await asyncio.gather(*map(list_one, packages))

    async def _read(
        self, package: CondaPackage, part: Literal["info", "pkg"], paths: set[str]
    ) -> dict[str, str]:
        url = f"{self._channel.url}/{package.subdir}/{package.fn}"
        try:
            return await self._read_by_ranges(url, part, paths)
        except OSError:  # rattler cannot read ranges of the zip files that some old tools wrote.
            return await self._read_whole(url, paths)

    async def _read_by_ranges(
        self, url: str, part: Literal["info", "pkg"], paths: set[str]
    ) -> dict[str, str]:
        texts = {}
        archive = await PackageArchive.from_url(self._client, url)
        async for entry in archive.stream(part):
            if entry.name not in paths:
                continue
            if entry.link_target:
                # A link is another name of a module, and so it requires just that one.
                # As a header, that text includes nothing.
                texts[entry.name] = f"Requires: {_module_name(entry.link_target)}"
            else:
                texts[entry.name] = (await entry.read()).decode(errors="replace")
            if len(texts) == len(paths):
                break
        return texts

    async def _read_whole(self, url: str, paths: set[str]) -> dict[str, str]:
        texts = {}
        with tempfile.TemporaryDirectory() as directory:
            await download_and_extract(self._client, url, Path(directory))
            for path in paths:
                file = Path(directory, path)
                if file.is_file():
                    texts[path] = file.read_text(errors="replace")
        return texts


def _module_name(path: str) -> str:
    return posixpath.basename(path).removesuffix(".pc")


def _by_include_name(paths: Iterable[str]) -> dict[str, str]:
    """Returns the path for every name by which an #include reaches it, given the right -I."""
    by_name = {}
    for path in sorted(paths, key=lambda path: -path.count("/")):  # The shallowest one counts.
        parts = path.partition("include/")[2].split("/")
        if parts[0]:
            for start in range(len(parts)):
                by_name["/".join(parts[start:])] = path
    return by_name


def _closure(start: str, successors: Callable[[str], Iterable[str]]) -> list[str]:
    """Returns the start and all that it leads to, the nearest first."""
    queue = [start]
    seen = {start}
    for name in queue:
        new_names = sorted(set(successors(name)) - seen)
        queue += new_names
        seen.update(new_names)
    return queue


def _header_faults(packages: Packages, row: LibraryPackage, owners: Owners) -> Iterator[str]:
    by_name = _by_include_name(owners)

    @cache
    def included_by(path: str) -> list[str]:
        """Returns the paths of the included headers that exist, and the names of the others."""
        if path not in owners:
            return []
        included = []
        for name in inclusions(packages.headers(owners[path]).get(path, "")):
            sibling = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
            if sibling in owners:
                included.append(sibling)
            elif name not in packages.toolchain_headers:
                included.append(by_name.get(name, name))
        return included

    for glob in row.headers:
        paths = {by_name[name] for name in matching(by_name, glob)}
        # Debian keeps some headers in a directory, and code that knows both ways tries both.
        if not paths and glob.partition("/")[2] not in row.headers:
            yield f"no header {glob}"
        sample = sorted(paths)[:: len(paths) // _SAMPLE_SIZE + 1]
        absent: Counter[str] = Counter()
        for path in sample:
            absent.update(name for name in _closure(path, included_by) if name not in owners)
        for name, count in absent.items():
            # A library may have a few headers for other systems, or for use with another library.
            if 2 * count > len(sample):
                yield f"no header {name}, which {glob} includes"


def _module_faults(packages: Packages, row: LibraryPackage, owners: Owners) -> Iterator[str]:
    module_owners = {
        _module_name(path): package
        for path, package in owners.items()
        if _MODULE_PATH.fullmatch(path)
    }
    file_names = {posixpath.basename(path) for path in (*owners, *packages.toolchain_paths)}

    def field(name: str, module: str) -> list[str]:
        if module not in module_owners:
            return []
        return packages.modules(module_owners[module])[module][name]

    def all_requirements(module: str) -> list[str]:
        return field("Requires", module) + field("Requires.private", module)

    for module in row.modules:
        if module not in module_owners:
            yield f"no module {module}"
        for required in _closure(module, all_requirements)[1:]:
            if required not in module_owners:
                yield f"no module {required}, which {module} requires"
        for required in _closure(module, partial(field, "Requires")):
            links = [flag[2:] for flag in field("Libs", required) if flag.startswith("-l")]
            for link in links:
                if not file_names & {f"lib{link}.so", f"lib{link}.a"}:
                    yield f"no lib{link}.so, which {module} links"


def _run_time_owners(packages: Packages, row: LibraryPackage) -> Owners:
    return packages.owners(packages.solve([row.conda]) or [])


def soname_faults(packages: Packages, row: LibraryPackage) -> Iterator[str]:
    at_run_time = _run_time_owners(packages, row)
    for soname in row.sonames:
        if f"lib/{soname}" not in at_run_time:
            yield f"no soname {soname}"


def _link_faults(packages: Packages, row: LibraryPackage, owners: Owners) -> Iterator[str]:
    at_run_time = _run_time_owners(packages, row)
    for link in row.links:
        # Code that opens a library may add a version to its name, as in libMagickWand-7.Q16.so.
        stems = [f"lib/lib{link}", f"lib/lib{link}-[0-9]*"]
        if not any(matching(at_run_time, f"{stem}.so*") for stem in stems):
            yield f"no library for the link {link} at run time"
        elif not any(matching(owners, f"{stem}.so") for stem in stems):
            yield f"no lib{link}.so for the linker"
    # A row with no headers serves only what is built, and `links` has the names that differ.
    if row.headers and not row.links:
        for link in row.link_names:
            if f"lib/lib{link}.so" not in owners:
                yield f"no lib{link}.so for the linker"


def _program_faults(row: SystemPackage, owners: Owners) -> Iterator[str]:
    vague = row.vague if isinstance(row, ProgramPackage) else []
    for program in (*row.programs, *vague):
        globs = [f"bin/{program}"]
        if _is_compiler(row):
            globs.append(f"bin/*-linux-gnu-{program}")
        if not any(matching(owners, glob) for glob in globs):
            yield f"no program {program}"


def _is_compiler(row: SystemPackage) -> bool:
    return isinstance(row, ProgramPackage) and row.is_compiler


def _specs(row: SystemPackage) -> list[str]:
    if _is_compiler(row):  # A compiler's package has the name of its target at the end.
        return [f"{row.conda}_{SUBDIRS[PLATFORM]}", *row.conda_with]
    return [row.conda, *row.conda_with]


def _layer_packages(row: SystemPackage, solution: Sequence[CondaPackage]) -> list[CondaPackage]:
    """A layer has no compiler, and a library's has no Python, nor what only these lead to."""
    conda = data.system().conda
    unwanted = []
    if not _is_compiler(row):
        unwanted += conda.not_for_programs
    if isinstance(row, LibraryPackage):
        unwanted += conda.not_for_libraries
    allowed = {
        package.name: package for package in solution if not matches_any(package.name, unwanted)
    }

    def dependencies(name: str) -> Iterable[str]:
        """The empty name stands for the row itself."""
        return allowed.keys() & (allowed[name].needs if name else map(name_in, _specs(row)))

    return [allowed[name] for name in _closure("", dependencies)[1:]]


def _lacking_specs(packages: Packages, row: SystemPackage) -> list[str]:
    """Returns the row's packages that the channel lacks, as a partial mirror may."""
    if packages.solve(_specs(row)):
        return []
    return [spec for spec in _specs(row) if not packages.solve([spec])]


def _faults(packages: Packages, row: SystemPackage) -> list[str]:
    specs = _specs(row)
    solution = packages.solve(specs)
    if solution is None:
        return [f"{', '.join(specs)} do not go together"]
    if isinstance(row, ProgramPackage):
        # Most programs are in the named packages, and all that these depend on is much to read.
        named = [package for package in solution if package.name in map(name_in, specs)]
        if not any(_program_faults(row, packages.owners(named))):
            return []
    owners = packages.owners(_layer_packages(row, solution))
    faults = list(_program_faults(row, owners))
    if isinstance(row, LibraryPackage):
        faults += soname_faults(packages, row)
        faults += _link_faults(packages, row, owners)
        faults += _header_faults(packages, row, owners)
        faults += _module_faults(packages, row, owners)
    return faults


def check(rows: Sequence[SystemPackage]) -> int:
    """Prints the faults, and returns the exit status."""
    packages = Packages()
    checked = 0
    faulty = 0
    for row in rows:
        faults = []
        if lacking := _lacking_specs(packages, row):
            print(f"{row.key}: not checked in full, as this channel has no {', '.join(lacking)}")
            if isinstance(row, LibraryPackage) and row.conda not in lacking:
                faults = list(soname_faults(packages, row))
        else:
            checked += 1
            faults = _faults(packages, row)
        for fault in faults:
            print(f"{row.key}: {fault}", flush=True)
        if faults:
            faulty += 1
    print(f"Checked {checked} of {len(rows)} rows, and found faults in {faulty}.")
    return 1 if faulty else 0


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
