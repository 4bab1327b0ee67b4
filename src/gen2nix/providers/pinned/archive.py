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

_NO_CODE = (elf.DamagedElfError, native.DamagedFatbinError)

OFFERING = ("python", "libraries", "component")  # Packages may link these kinds of layer.


@contextmanager
def part(package: Path, kind: str) -> Iterator[tarfile.TarFile]:
    """Opens the "info" or "pkg" archive inside a .conda file, or the whole of a .tar.bz2."""
    if not files.is_zip(package):
        with tarfile.open(package) as tarred:
            yield tarred
        return
    with zipfile.ZipFile(package) as zipped:
        name = next(name for name in zipped.namelist() if name.startswith(f"{kind}-"))
        with (
            zstandard.ZstdDecompressor().stream_reader(zipped.open(name)) as stream,
            tarfile.open(fileobj=stream, mode="r|", bufsize=2**16) as tarred,
        ):
            yield tarred


def info(package: Path, file: str) -> dict[str, Any]:
    with part(package, "info") as tarred:
        stream: Any = tarred.extractfile(next(it for it in tarred if it.name == f"info/{file}"))
        return dict(json.load(stream))


def files_in(package: Path, directory: str) -> list[str]:
    """Returns the names of the files that lie directly in a directory of the package."""
    paths = [entry["_path"] for entry in info(package, "paths.json")["paths"]]
    return sorted(
        posixpath.basename(path) for path in paths if posixpath.dirname(path) == directory
    )


def libraries(package: Path) -> list[str]:
    return list(filter(names.is_library, files_in(package, "lib")))


def kernels(package: Path) -> list[ElfFile]:
    """Returns the package's libraries that hold GPU code."""
    known = cache.load("kernels", package.name)
    if known is not None:
        return list(map(ElfFile.model_validate, known))
    found = []
    with part(package, "pkg") as tarred:
        for member in (it for it in tarred if it.isfile() and names.is_library(it.name)):
            with tempfile.TemporaryFile() as copy, suppress(*_NO_CODE):
                shutil.copyfileobj(cast(IO[bytes], tarred.extractfile(member)), copy, 2**18)
                if code := elf.read(copy).sections.get(".nv_fatbin"):
                    found.append(ElfFile(path=member.name, kernels=native.read_fatbin(copy, *code)))
    cache.save("kernels", package.name, [it.plain() for it in found])
    return found


def with_offers(pins: Pins, layer: Layer, providers: Sequence[SystemPackage]) -> Layer:
    """Adds the layer's libraries, and its programs of each provider."""
    # A build tool may be a library alone, as libclang is.
    programs = {
        it.key: names
        for it in providers
        if (names := _programs(pins, layer, it))
        or (isinstance(it, ProgramPackage) and it.when == "build")
    }
    return layer.model_copy(update={"offers": _libraries(pins, layer), "programs": programs})


def with_kernels(pins: Pins, layer: Layer) -> Layer:
    """A component's libraries run in place of a wheel's, which is then never downloaded."""
    paths = (store_path(pins.download(file)) for file in layer.files)
    found = tuple(file for path in paths for file in kernels(path))
    return layer.model_copy(update={"kernels": found})


def _programs(pins: Pins, layer: Layer, provider: SystemPackage) -> tuple[str, ...]:
    """Returns all programs of the provider's own package, and its row's from any other."""
    named, found = {*provider.programs, *getattr(provider, "vague", ())}, set[str]()
    for file in layer.files:
        present = files_in(store_path(pins.download(file)), "bin")
        is_own = split_file_name(file)[0] == name_in(provider.conda)
        found.update(it for it in present if (is_own and it[0] != ".") or it in named)
    return tuple(sorted(found or (named if layer.kind == "compilers" else ())))


def _libraries(pins: Pins, layer: Layer) -> tuple[str, ...]:
    files = layer.files if layer.kind in OFFERING else ()
    names = {name for it in files for name in libraries(store_path(pins.download(it)))}
    # Nothing links libfoo.so.1.2.345 by that name.
    return tuple(sorted(n for n in names if not re.search(r"\.so\.\d+\.\d+\.[1-9]", n)))


def seed_path(seed: Seed) -> Path:
    return nix.store_path(f"{seed.name}-seed", seed.keptHash, tree=True)


def provide_seeds(pins: Pins, platform: str, earlier: Pins, *, in_store: bool) -> dict[str, Seed]:
    """Returns the seeds of the pins. With `in_store`, the store has them afterwards."""
    sets, files = data.system().conda, {}
    for file in (*pins.layers["libc"].files, *pins.layers["python"].files):
        name = split_file_name(file)[0].removesuffix(f"_{SUBDIRS[platform]}")
        if name in (*sets.seeds, "sysroot"):
            files[name] = file

    def known(name: str) -> Seed | None:
        seed, sha256 = earlier.seeds.get(name), pins.files[files[name]].sha256
        if seed and seed.sha256 == sha256:
            return seed
        cached = cache.load("seeds", [sha256, sets.not_in_seeds])
        return Seed.model_validate(cached) if cached else None

    seeds = {name: known(name) for name in files}
    missing = nix.missing(map(seed_path, filter(None, seeds.values()))) if in_store else set()

    def stored(name: str) -> Seed:
        seed, file = seeds[name], files[name]
        if seed and seed_path(seed) not in missing:
            return seed
        new = _unpack(file, pins.files[file].sha256, seed.leftOut if seed else sets.not_in_seeds)
        return seed or new

    with ThreadPoolExecutor() as pool:
        return dict(zip(files, pool.map(stored, files), strict=True))


def _unpack(file: str, sha256: str, left_out: Sequence[str]) -> Seed:
    """Unpacks all of the package, since Nix's fetchTarball must be told the hash of that."""
    if not file.endswith(".conda"):
        raise Gen2nixError(f"{file} is in conda's old format. Use a mirror that has .conda files.")
    name, package = file.removesuffix(".conda"), nix.store_path(file, sha256)
    with tempfile.TemporaryDirectory() as scratch:
        with zipfile.ZipFile(package) as zipped:
            zipped.extractall(Path(scratch, "parts"))
        with part(package, "pkg") as tarred:
            files.extract_tar(tarred, Path(scratch, "tree"), hard_link=os.link)
        tree = archives.only_directory(Path(scratch, "tree"))
        whole, libc = nix.tree_hash(tree), next(tree.glob("**/sysroot/lib64"), None)
        kept = Path(scratch, nix.store_name(f"{name}-seed"))
        ignore = shutil.ignore_patterns(*left_out)
        shutil.copytree(tree, kept, symlinks=True, ignore=ignore, copy_function=os.rename)
        seed = Seed(
            name=name,
            sha256=sha256,
            partsHash=nix.tree_hash(Path(scratch, "parts")),
            treeHash=whole,
            leftOut=tuple(left_out),
            keptHash=nix.add_tree(kept),
            libraries=str(libc.relative_to(tree)) if libc else None,
        )
    cache.save("seeds", [sha256, left_out], seed.plain())
    return seed
