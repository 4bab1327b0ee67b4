"""Looks into conda packages: for what a layer holds, and for the seeds of the first builds."""

import json
import os
import posixpath
import re
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, cast

import zstandard

from gen2nix import data
from gen2nix.builders.bootstrap import elf, files, names
from gen2nix.builders.install import archives
from gen2nix.fetch import cache
from gen2nix.fetch.store import store_path
from gen2nix.inspect import native
from gen2nix.model.errors import Gen2nixError
from gen2nix.model.facts import ElfFile
from gen2nix.model.needs import ProgramPackage, SystemPackage
from gen2nix.model.pins import SUBDIRS, Layer, Pins, Seed, name_in, split_file_name
from gen2nix.tools import nix

LINKABLE_KINDS = ("python", "libraries", "component")  # Packages may link these kinds of layer.

_FULL_VERSION = re.compile(
    r"\.so\.\d+\.\d+\.[1-9]"
)  # Nothing links libfoo.so.1.2.345 by that name.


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
                suppress(elf.DamagedElfError, native.DamagedFatbinError),
            ):
                shutil.copyfileobj(cast(IO[bytes], tar.extractfile(member)), copy, 2**18)
                if section := elf.read(copy).sections.get(".nv_fatbin"):
                    kernels = native.read_fatbin(copy, *section)
                    elf_files.append(ElfFile(path=member.name, kernels=kernels))
    cache.save("kernels", package.name, [elf_file.plain() for elf_file in elf_files])
    return elf_files


def seed_path(seed: Seed) -> Path:
    return nix.store_path(f"{seed.name}-seed", seed.keptHash, tree=True)


def provide_seeds(pins: Pins, platform: str, earlier: Pins, *, in_store: bool) -> dict[str, Seed]:
    """Returns the seeds of the pins. With `in_store`, the store has them afterwards."""
    conda = data.system().conda
    seed_files = {}
    for file in (*pins.layers["libc"].files, *pins.layers["python"].files):
        name = split_file_name(file)[0].removesuffix(f"_{SUBDIRS[platform]}")
        if name in (*conda.seeds, "sysroot"):
            seed_files[name] = file

    reusable = {}
    for name, file in seed_files.items():
        if seed := _reusable_seed(earlier.seeds.get(name), pins.files[file].sha256):
            reusable[name] = seed
    missing = nix.missing(map(seed_path, reusable.values())) if in_store else set()

    def provide(name: str) -> Seed:
        file = seed_files[name]
        if name not in reusable:
            return _unpack(file, pins.files[file].sha256, conda.not_in_seeds)
        if seed_path(reusable[name]) in missing:
            _unpack(file, pins.files[file].sha256, reusable[name].leftOut)
        return reusable[name]

    with ThreadPoolExecutor() as pool:
        return dict(zip(seed_files, pool.map(provide, seed_files), strict=True))


def _reusable_seed(pinned: Seed | None, sha256: str) -> Seed | None:
    """A pinned seed keeps its `leftOut`, so that an edit of `not_in_seeds` rebuilds nothing."""
    if pinned and pinned.sha256 == sha256:
        return pinned
    cached = cache.load("seeds", [sha256, data.system().conda.not_in_seeds])
    return Seed.model_validate(cached) if cached else None


def _unpack(file: str, sha256: str, left_out: Sequence[str]) -> Seed:
    """Unpacks all of the package, since Nix's fetchTarball must be told the hash of that."""
    if not file.endswith(".conda"):
        raise Gen2nixError(f"{file} is in conda's old format. Use a mirror that has .conda files.")
    name = file.removesuffix(".conda")
    package = nix.store_path(file, sha256)
    with tempfile.TemporaryDirectory() as scratch:
        with zipfile.ZipFile(package) as outer:
            outer.extractall(Path(scratch, "parts"))
        with _open_part(package, "pkg") as tar:
            files.extract_tar(tar, Path(scratch, "tree"), hard_link=os.link)
        tree = archives.only_directory(Path(scratch, "tree"))
        tree_hash = nix.tree_hash(tree)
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
        )
    cache.save("seeds", [sha256, left_out], seed.plain())
    return seed
