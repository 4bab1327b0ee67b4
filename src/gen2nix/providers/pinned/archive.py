"""Looks into conda packages."""

import json
import posixpath
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, cast

import zstandard

from gen2nix.builders.bootstrap import elf, extract, names
from gen2nix.fetch import cache
from gen2nix.inspect import fatbin
from gen2nix.model.facts import ElfFile

_NO_CODE = (elf.DamagedElfError, fatbin.DamagedFatbinError)


@contextmanager
def part(package: Path, kind: str) -> Iterator[tarfile.TarFile]:
    """Opens the "info" or "pkg" archive inside a .conda file, or the whole of a .tar.bz2."""
    if not extract.is_zip(package):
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


def files_in(package: Path, folder: str) -> list[str]:
    """Returns the names of the files that lie directly in a folder of the package."""
    paths = [entry["_path"] for entry in info(package, "paths.json")["paths"]]
    return sorted(posixpath.basename(path) for path in paths if posixpath.dirname(path) == folder)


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
                    found.append(ElfFile(path=member.name, kernels=fatbin.read(copy, *code)))
    cache.save("kernels", package.name, [it.plain() for it in found])
    return found
