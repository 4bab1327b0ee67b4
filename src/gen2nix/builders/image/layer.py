"""Packs one layer of an OCI image. Nothing of the build's machine gets in."""

import json
import os
import stat
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ..bootstrap import files
from ..bootstrap.job import BuildError, Job, cores
from .blob import Blob, compressor
from .split import split
from .trim import Trim

DESCRIPTION = "layer.json"


class ImageLayerJob(Job):
    label: str
    paths: list[str]  # The layer takes these store paths without what they refer to.
    graphs: list[str]  # Nix has listed a closure in each of these files.
    earlier: list[Path]  # What these layers hold is left out.
    shared_directories: list[str]
    copies: dict[str, str]  # The keys are paths in the image.
    root: Path | None  # The layer has this tree at its top.
    most_blobs: int  # Unless this is 0, the layer may hold large files, and is split.
    zstd: list[str]
    left_out: list[str]  # `Trim` describes these three.
    stripped: list[str]
    links: dict[str, str]


class _LayerTree:
    """Adds files that belong to root and have the store's date, each after its directory."""

    def __init__(self, archive: tarfile.TarFile, trim: Trim) -> None:
        self._trim = trim
        self._archive = archive
        self._directories = {""}

    def add(self, path: str, content: Any = None, **fields: Any) -> None:
        self.add_directory(os.path.dirname(path))
        member = tarfile.TarInfo(path)
        member.mtime = 1
        for field, value in fields.items():
            setattr(member, field, value)
        self._archive.addfile(member, content)

    def add_directory(self, path: str, mode: int = 0o755) -> None:
        """The store's own mode would keep a user other than root from unpacking into one."""
        if path not in self._directories:
            self._directories.add(path)
            self.add(path, type=tarfile.DIRTYPE, mode=mode)

    def add_copy(self, path: str, source: str) -> None:
        if self._trim.leaves_out(source):
            return
        status = os.lstat(source)
        if stat.S_ISLNK(status.st_mode) or source in self._trim.links:
            target = self._trim.links.get(source) or os.readlink(source)
            self.add(path, type=tarfile.SYMTYPE, linkname=target, mode=0o777)
        elif stat.S_ISDIR(status.st_mode):
            self.add_directory(path)
            for name in sorted(os.listdir(source)):
                self.add_copy(f"{path}/{name}", f"{source}/{name}")
        else:
            mode = 0o555 if status.st_mode & stat.S_IXUSR else 0o444
            with self._trim.content(source) as content:
                self.add(path, content, size=status.st_size, mode=mode)


def read_description(layer: Path) -> dict[str, Any]:
    return dict(json.loads((layer / DESCRIPTION).read_bytes()))


def pack(job: ImageLayerJob) -> None:
    paths = _store_paths(job)
    job.out.mkdir()
    groups = split(paths, job.most_blobs) if job.most_blobs else [paths]
    blobs = []
    for number, group in enumerate(groups, 1):
        label = job.label if number == len(groups) else f"{job.label}, part {number}"
        blobs.append(_pack_blob(job, group, f"{number}.blob") | {"label": label})
    description = {"compression": "zstd" if job.zstd else "gzip", "blobs": blobs, "paths": paths}
    (job.out / DESCRIPTION).write_text(json.dumps(description))


def _pack_blob(job: ImageLayerJob, paths: list[str], file: str) -> dict[str, str]:
    trim = Trim.of(job.left_out, job.stripped, job.links)
    with (job.out / file).open("wb") as sink, ThreadPoolExecutor(cores()) as pool:
        blob: Any = Blob(sink, pool, compressor(job.zstd, may_store=job.most_blobs > 0))
        with tarfile.TarFile(None, "w", blob, tarfile.GNU_FORMAT, copybufsize=2**20) as archive:
            _fill(_LayerTree(archive, trim), job, paths)
        blob.close()
    return {
        "file": file,
        "digest": f"sha256:{blob.packed.hexdigest()}",
        "diffId": f"sha256:{blob.plain.hexdigest()}",
    }


def _store_paths(job: ImageLayerJob) -> list[str]:
    paths = set(job.paths)
    for graph in job.graphs:
        lines = (job.work / graph).read_text().splitlines()
        paths.update(line for line in lines if line.startswith("/"))
    for layer in job.earlier:
        paths.difference_update(read_description(layer)["paths"])
    return sorted(paths)


def _fill(tree: _LayerTree, job: ImageLayerJob, paths: list[str]) -> None:
    for path in job.shared_directories:
        tree.add_directory(path, 0o1777)
    for path in paths:
        tree.add_copy(path.lstrip("/"), path)
    for path, source in job.copies.items():
        _refuse_lfs_pointers(Path(source))
        tree.add_copy(path, os.path.realpath(source))
    if job.root:
        for entry in sorted(job.root.iterdir()):
            tree.add_copy(entry.name, str(entry))


def _refuse_lfs_pointers(source: Path) -> None:
    for file in sorted(source.rglob("*")):
        if files.is_lfs_pointer_file(file):
            raise BuildError(
                f"the image would have only the Git LFS pointer of {file.relative_to(source)}. "
                f"{files.LFS_REMEDY} Or leave the file out with the `image.files` setting."
            )
