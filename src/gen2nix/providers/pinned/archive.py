"""Looks into conda packages: for what a layer holds, and for the seeds of the first builds."""

import json
import os
import posixpath
import re
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO, Any, cast

import zstandard

from gen2nix import data
from gen2nix.builders.bootstrap import elf, files, names
from gen2nix.builders.install import archives, fatbin
from gen2nix.fetch import cache
from gen2nix.fetch.store import store_path
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.facts import ElfFile
from gen2nix.model.needs import ProgramPackage, SystemPackage
from gen2nix.model.pins import SUBDIRS, Layer, Pins, Seed, name_in, split_file_name
from gen2nix.tools import nix

LINKABLE_KINDS = ("python", "libraries", "component")  # Packages may link these kinds of layer.

# Nothing links libfoo.so.1.2.345 by that name.
_FULL_VERSION = re.compile(r"\.so\.\d+\.\d+\.[1-9]")
# nvcc has the names of its targets as strings, and that of sm_20, which it dropped long ago.
_ARCHITECTURE = re.compile(rb"\bsm_(?:[5-9]\d|\d{3})[af]?\b")
_NEWEST_GCC = re.compile(rb"#if __GNUC__ > (\d+)\s+#error")


@contextmanager
def _open_part(package: Path, kind: str) -> Iterator[tarfile.TarFile]:
    """Opens the "info" or "pkg" archive inside a .conda file, or the whole of a .tar.bz2."""
    if not files.is_zip(package):
        with tarfile.open(package) as tar:
            yield tar
        return
    with zipfile.ZipFile(package) as outer:
        name = next(name for name in outer.namelist() if name.startswith(f"{kind}-"))
        with (
            zstandard.ZstdDecompressor().stream_reader(outer.open(name)) as stream,
            tarfile.open(fileobj=stream, mode="r|", bufsize=2**16) as tar,
        ):
            yield tar


def info(package: Path, file: str) -> dict[str, Any]:
    """Returns the content of a JSON file in the package's info/."""
    with _open_part(package, "info") as tar:
        member = next(member for member in tar if member.name == f"info/{file}")
        return dict(json.load(cast(IO[bytes], tar.extractfile(member))))


def recipe(package: Path) -> str:
    """Returns the text of the package's recipe, in either of conda's formats."""
    texts = []
    with _open_part(package, "info") as tar:
        for member in tar:
            if member.isfile() and fnmatchcase(member.name, "info/recipe/*.yaml"):
                texts.append(cast(IO[bytes], tar.extractfile(member)).read().decode())
    return "\n".join(texts)


def libraries(package: Path) -> list[str]:
    return list(filter(names.is_library, _files_in(package, "lib")))


def _files_in(package: Path, directory: str) -> list[str]:
    """Returns the names of the files that lie directly in a directory of the package."""
    file_names = []
    for entry in info(package, "paths.json")["paths"]:
        parent, name = posixpath.split(entry["_path"])
        if parent == directory:
            file_names.append(name)
    return sorted(file_names)


def with_offers(pins: Pins, layer: Layer, program_rows: Sequence[SystemPackage]) -> Layer:
    """Adds the layer's libraries, and the programs that it has of each row."""
    programs = {}
    for row in program_rows:
        program_names = _programs_of_row(pins, layer, row)
        # A build tool may be a library alone, as libclang is.
        is_build_tool = isinstance(row, ProgramPackage) and row.when == "build"
        if program_names or is_build_tool:
            programs[row.key] = program_names
    return layer.model_copy(update={"offers": _sonames(pins, layer), "programs": programs})


def _programs_of_row(pins: Pins, layer: Layer, row: SystemPackage) -> tuple[str, ...]:
    """Returns all programs of the row's own package, and of any other those that the row lists."""
    listed = set(row.programs)
    if isinstance(row, ProgramPackage):
        listed.update(row.vague)
    programs = set()
    for file in layer.files:
        is_main_package = split_file_name(file)[0] == name_in(row.conda)
        for name in _files_in(store_path(pins.download(file)), "bin"):
            if name in listed or (is_main_package and not name.startswith(".")):
                programs.add(name)
    if not programs and layer.kind == "compilers":
        programs = listed
    return tuple(sorted(programs))


def _sonames(pins: Pins, layer: Layer) -> tuple[str, ...]:
    if layer.kind not in LINKABLE_KINDS:
        return ()
    library_names = set()
    for file in layer.files:
        library_names.update(libraries(store_path(pins.download(file))))
    return tuple(sorted(name for name in library_names if not _FULL_VERSION.search(name)))


def with_kernels(pins: Pins, layer: Layer) -> Layer:
    """Adds the GPU code of a component, which replaces a wheel that is then never downloaded."""
    kernels = []
    for file in layer.files:
        kernels += _libraries_with_kernels(store_path(pins.download(file)))
    return layer.model_copy(update={"kernels": tuple(kernels)})


def _libraries_with_kernels(package: Path) -> list[ElfFile]:
    cached = cache.load("kernels", package.name)
    if cached is not None:
        return list(map(ElfFile.model_validate, cached))
    elf_files = []
    with _open_part(package, "pkg") as tar:
        for member in tar:
            if not (member.isfile() and names.is_library(member.name)):
                continue
            with (
                tempfile.TemporaryFile() as copy,
                suppress(elf.DamagedElfError, fatbin.DamagedFatbinError),
            ):
                shutil.copyfileobj(cast(IO[bytes], tar.extractfile(member)), copy, 2**18)
                if kernels := fatbin.kernels(copy, elf.read(copy)):
                    elf_files.append(ElfFile(path=member.name, kernels=kernels))
    cache.save("kernels", package.name, [elf_file.plain() for elf_file in elf_files])
    return elf_files


def with_nvcc(pins: Pins, layer: Layer, files: Sequence[str]) -> Layer:
    """Reads nvcc rather than asking it, since it may be for another platform."""
    packages = [store_path(pins.download(file)) for file in files]
    cache_key = [package.name for package in packages]
    nvcc = cache.load("nvcc", cache_key)
    if nvcc is None:
        program = _content(packages, "bin/nvcc")
        architectures = {name.decode() for name in _ARCHITECTURE.findall(program)}
        gcc = _NEWEST_GCC.search(_content(packages, "include/crt/host_config.h"))
        nvcc = {"architectures": sorted(architectures), "gcc": int(gcc[1]) if gcc else None}
        cache.save("nvcc", cache_key, nvcc)
    return Layer.model_validate(layer.plain() | nvcc)


def _content(packages: Sequence[Path], ending: str) -> bytes:
    """Returns the first file whose path ends so, or nothing."""
    for package in packages:
        with _open_part(package, "pkg") as tar:
            for member in tar:
                if member.isfile() and member.name.endswith(ending):
                    return cast(IO[bytes], tar.extractfile(member)).read()
    return b""


def seed_path(seed: Seed) -> Path:
    return nix.store_path(f"{seed.name}-seed", seed.keptHash, tree=True)


def _is_complete(seed: Seed) -> bool:
    return set(seed.leftOut) <= set(data.system().conda.not_in_seeds)


def incomplete_seeds(pins: Pins, earlier: Pins) -> list[str]:
    """Returns the packages whose seeds leave out what the first builds now read."""
    hashes = {seed.sha256 for seed in earlier.seeds.values() if not _is_complete(seed)}
    return [file for file, pin in pins.files.items() if pin.sha256 in hashes]


def provide_seeds(pins: Pins, platform: str, earlier: Pins, *, in_store: bool) -> dict[str, Seed]:
    """Returns the seeds of the pins. With `in_store`, the store has them afterwards."""
    all_files = {}
    for file in (*pins.layers["libc"].files, *pins.layers["python"].files):
        all_files[split_file_name(file)[0].removesuffix(f"_{SUBDIRS[platform]}")] = file

    def provide(seed_names: Collection[str]) -> dict[str, Seed]:
        seed_files = {name: file for name, file in all_files.items() if name in seed_names}
        return _provide(seed_files, pins, earlier, in_store)

    seeds = provide([*data.system().conda.seeds, "sysroot"])
    needed: set[str] = set()
    for seed in seeds.values():
        needed.update(seed.needs)
    return seeds | provide(needed - seeds.keys())


def _provide(
    seed_files: Mapping[str, str], pins: Pins, earlier: Pins, in_store: bool
) -> dict[str, Seed]:
    reusable = {}
    for name, file in seed_files.items():
        if seed := _reusable_seed(earlier.seeds.get(name), pins.files[file].sha256):
            reusable[name] = seed
    missing = nix.missing(map(seed_path, reusable.values())) if in_store else set()

    def provide(name: str) -> Seed:
        file = seed_files[name]
        if name not in reusable:
            return _unpack(pins, file, data.system().conda.not_in_seeds)
        if seed_path(reusable[name]) in missing:
            _unpack(pins, file, reusable[name].leftOut)
        return reusable[name]

    with ThreadPoolExecutor() as pool:
        return dict(zip(seed_files, pool.map(provide, seed_files), strict=True))


def _reusable_seed(pinned: Seed | None, sha256: str) -> Seed | None:
    """A pinned seed keeps its `leftOut`, so that a longer `not_in_seeds` rebuilds nothing."""
    if pinned and pinned.sha256 == sha256 and _is_complete(pinned):
        return pinned
    cached = cache.load("seeds", [sha256, data.system().conda.not_in_seeds])
    return Seed.model_validate(cached) if cached else None


def _linked_packages(pins: Pins, tree: Path) -> tuple[str, ...]:
    """Returns the packages of Python's layer whose libraries the tree's interpreter links."""
    interpreter = tree / "bin/python3"
    if not interpreter.exists():
        return ()
    needed = set(elf.read_path(interpreter).needed) - names.GLIBC
    packages = []
    for file in pins.layers["python"].files if needed else ():
        if not needed.isdisjoint(libraries(store_path(pins.download(file)))):
            packages.append(split_file_name(file)[0])
    return tuple(packages)


def _unpack(pins: Pins, file: str, left_out: Sequence[str]) -> Seed:
    """Unpacks all of the package, since Nix's fetchTarball must be told the hash of that."""
    if not file.endswith(".conda"):
        raise Gen2nixError(f"{file} is in conda's old format. Use a mirror that has .conda files.")
    name = file.removesuffix(".conda")
    sha256 = pins.files[file].sha256
    package = nix.store_path(file, sha256)
    with tempfile.TemporaryDirectory() as scratch:
        with zipfile.ZipFile(package) as outer:
            outer.extractall(Path(scratch, "parts"))
        with _open_part(package, "pkg") as tar:
            files.extract_tar(tar, Path(scratch, "tree"), hard_link=os.link)
        tree = archives.only_directory(Path(scratch, "tree"))
        tree_hash = nix.tree_hash(tree)
        needs = _linked_packages(pins, tree)
        libc = next(tree.glob("**/sysroot/lib64"), None)
        kept = Path(scratch, nix.store_name(f"{name}-seed"))
        ignore = shutil.ignore_patterns(*left_out)
        shutil.copytree(tree, kept, symlinks=True, ignore=ignore, copy_function=os.rename)
        seed = Seed(
            name=name,
            sha256=sha256,
            partsHash=nix.tree_hash(Path(scratch, "parts")),
            treeHash=tree_hash,
            leftOut=tuple(left_out),
            keptHash=nix.add_tree(kept),
            libraries=str(libc.relative_to(tree)) if libc else None,
            needs=needs,
        )
    cache.save("seeds", [sha256, left_out], seed.plain())
    return seed
