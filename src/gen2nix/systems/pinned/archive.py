"""Looks into conda packages, and unpacks the seeds into the store."""

import json
import posixpath
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import zstandard

from gen2nix.errors import Gen2nixError
from gen2nix.model.pins import Seed
from gen2nix.nixlib.steps.bootstrap import extract, names
from gen2nix.nixlib.steps.install import archives
from gen2nix.programs import nix
from gen2nix.state import cache


@contextmanager
def _part(package: Path, kind: str) -> Iterator[tarfile.TarFile]:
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
    with _part(package, "info") as tarred:
        stream: Any = tarred.extractfile(next(it for it in tarred if it.name == f"info/{file}"))
        return dict(json.load(stream))


def files_in(package: Path, folder: str) -> list[str]:
    """Returns the names of the files that lie directly in a folder of the package."""
    paths = [entry["_path"] for entry in info(package, "paths.json")["paths"]]
    return sorted(posixpath.basename(path) for path in paths if posixpath.dirname(path) == folder)


def libraries(package: Path) -> list[str]:
    return list(filter(names.is_library, files_in(package, "lib")))


def seed_paths(seed: Seed) -> list[Path]:
    return [
        nix.store_path(f"{seed.name}-parts", seed.partsHash, tree=True),
        nix.store_path(f"{seed.name}-seed", seed.treeHash, tree=True),
    ]


def unpack_seed(file: str, sha256: str) -> Seed:
    """Puts into the store just what Nix's own fetchTarball gives, from 2.24 on."""
    known = cache.load("seeds", sha256)
    if known and not nix.missing(seed_paths(seed := Seed.model_validate(known))):
        return seed
    if not file.endswith(".conda"):
        raise Gen2nixError(f"{file} is in conda's old format. Use a mirror that has .conda files.")
    name, package = file.removesuffix(".conda"), nix.store_path(file, sha256)
    with tempfile.TemporaryDirectory() as scratch:
        parts = Path(scratch, nix.store_name(f"{name}-parts"))
        with zipfile.ZipFile(package) as zipped:
            zipped.extractall(parts)
        with _part(package, "pkg") as tarred:
            extract.extract_tar(tarred, Path(scratch, "tree"))
        tree = archives.only_folder(Path(scratch, "tree"))
        tree = tree.rename(Path(scratch, nix.store_name(f"{name}-seed")))
        libc = next(tree.glob("**/sysroot/lib64"), None)
        seed = Seed(
            name=name,
            sha256=sha256,
            partsHash=nix.add_tree(parts),
            treeHash=nix.add_tree(tree),
            libraries=str(libc.relative_to(tree)) if libc else None,
        )
    cache.save("seeds", sha256, seed.plain())
    return seed
