"""Packs store paths and other files as one layer. Nothing of the build's machine gets in."""

import io
import json
import os
import stat
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ..bootstrap import lfs
from ..bootstrap.job import BuildError, Job
from ..bootstrap.parallel import cores
from .blob import Blob

BLOB, DESCRIPTION = "layer.tar.gz", "layer.json"


class Layer(Job):
    label: str
    paths: list[str]  # These store paths are taken without what they refer to.
    graphs: list[str]  # Nix has listed a closure in each of these files.
    earlier: list[Path]  # What these layers hold is left out.
    # The keys of the rest are paths in the image.
    shared_folders: list[str]
    copies: dict[str, str]
    texts: dict[str, str]
    links: dict[str, str]
    programs: dict[str, list[str]]  # A folder gets a link to each program of these packages.


def described(layer: Path) -> dict[str, Any]:
    return dict(json.loads((layer / DESCRIPTION).read_bytes()))


def pack(job: Layer) -> None:
    graphs = (line for name in job.graphs for line in (job.work / name).read_text().splitlines())
    paths = {*job.paths, *(line for line in graphs if line.startswith("/"))}
    paths -= {path for layer in job.earlier for path in described(layer)["paths"]}
    job.out.mkdir()
    with (job.out / BLOB).open("wb") as sink, ThreadPoolExecutor(cores()) as pool:
        blob: Any = Blob(sink, pool)
        with tarfile.TarFile(None, "w", blob, tarfile.GNU_FORMAT, copybufsize=2**20) as archive:
            _fill(_Tree(archive), job, sorted(paths))
        blob.close()
    description = {
        "label": job.label,
        "digest": f"sha256:{blob.packed.hexdigest()}",
        "diffId": f"sha256:{blob.plain.hexdigest()}",
        "paths": sorted(paths),
    }
    (job.out / DESCRIPTION).write_text(json.dumps(description))


def _fill(tree: "_Tree", job: Layer, paths: list[str]) -> None:
    for path in job.shared_folders:
        tree.add_folder(path, 0o1777)
    for path in paths:
        tree.add_copy(path.lstrip("/"), path)
    for path, source in job.copies.items():
        for file in filter(lfs.is_pointer_file, sorted(Path(source).rglob("*"))):
            raise BuildError(
                f"the image would have only the Git LFS pointer of {file.relative_to(source)}. "
                f"{lfs.REMEDY} Or leave the file out with the `image.files` setting."
            )
        tree.add_copy(path, os.path.realpath(source))
    for path, text in job.texts.items():
        tree.add(path, io.BytesIO(text.encode()), size=len(text.encode()), mode=0o644)
    programs = {
        f"{folder}/{program.name}": str(program)
        for folder, packages in job.programs.items()
        for package in packages
        for program in sorted(Path(package, "bin").iterdir())
    }
    for path, target in (programs | job.links).items():
        tree.add(path, type=tarfile.SYMTYPE, linkname=target, mode=0o777)


class _Tree:
    """Adds files that belong to root and have the store's date, each after its folder."""

    def __init__(self, archive: tarfile.TarFile) -> None:
        self._archive, self._folders = archive, {""}

    def add(self, path: str, content: Any = None, **fields: Any) -> None:
        self.add_folder(os.path.dirname(path))
        member = tarfile.TarInfo(path)
        for field, value in (fields | {"mtime": 1}).items():
            setattr(member, field, value)
        self._archive.addfile(member, content)

    # The store's own mode would keep a user other than root from unpacking into a folder.
    def add_folder(self, path: str, mode: int = 0o755) -> None:
        if path not in self._folders:
            self._folders.add(path)
            self.add(path, type=tarfile.DIRTYPE, mode=mode)

    def add_copy(self, path: str, source: str) -> None:
        status = os.lstat(source)
        if stat.S_ISLNK(status.st_mode):
            self.add(path, type=tarfile.SYMTYPE, linkname=os.readlink(source), mode=0o777)
        elif stat.S_ISDIR(status.st_mode):
            self.add_folder(path)
            for name in sorted(os.listdir(source)):
                self.add_copy(f"{path}/{name}", f"{source}/{name}")
        else:
            mode = 0o555 if status.st_mode & stat.S_IXUSR else 0o444
            with open(source, "rb") as content:
                self.add(path, content, size=status.st_size, mode=mode)
