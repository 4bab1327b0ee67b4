"""Packs one layer of an OCI image. Nothing of the build's machine gets in."""

import gzip
import hashlib
import json
import os
import stat
import subprocess
import tarfile
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import IO, Any

from ..bootstrap import files
from ..bootstrap.job import BuildError, Job, cores
from .trim import Trim

# Each compressed member has a fixed size, so the bytes are the same on any number of cores.
_MEMBER = 4 * 2**20
GZIP_LEVEL = 4
ZSTD_LEVEL = 9

BLOB = "layer.blob"
DESCRIPTION = "layer.json"


class ImageLayerJob(Job):
    label: str
    paths: list[str]  # The layer takes these store paths without what they refer to.
    graphs: list[str]  # Nix has listed a closure in each of these files.
    earlier: list[Path]  # What these layers hold is left out.
    shared_directories: list[str]
    copies: dict[str, str]  # The keys are paths in the image.
    root: Path | None  # The layer has this tree at its top.
    zstd: list[str]
    left_out: list[str]  # `Trim` describes these three.
    stripped: list[str]
    links: dict[str, str]


def compressor(zstd: list[str]) -> Callable[[bytes], bytes]:
    """`zstd` is the command that starts that program, or else empty for gzip.

    zlib writes the latter, since what ISA-L writes may depend on the processor.
    """
    if not zstd:
        return partial(gzip.compress, compresslevel=GZIP_LEVEL, mtime=0)
    command = [*zstd, f"-{ZSTD_LEVEL}", "--single-thread"]
    return lambda member: subprocess.check_output(command, input=member)


class Blob:
    """Writes a compressed file of several members, which every reader takes for one stream."""

    def __init__(self, sink: IO[bytes], pool: Executor, compress: Callable[[bytes], bytes]) -> None:
        self._sink = sink
        self._pool = pool
        self._compress_member = compress
        self._buffer = bytearray()
        self._members: deque[Future[bytes]] = deque()
        self._size = 0
        self.plain = hashlib.sha256()
        self.packed = hashlib.sha256()

    def tell(self) -> int:
        return self._size

    def write(self, data: bytes) -> None:
        self._size += len(data)
        self._buffer += data
        while len(self._buffer) >= _MEMBER:
            self._compress(max_pending=2 * cores())

    def close(self) -> None:
        self._compress(max_pending=0)

    def _compress(self, max_pending: int) -> None:
        member = bytes(self._buffer[:_MEMBER])
        del self._buffer[:_MEMBER]
        self.plain.update(member)
        self._members.append(self._pool.submit(self._compress_member, member))
        while len(self._members) > max_pending:
            data = self._members.popleft().result()
            self.packed.update(data)
            self._sink.write(data)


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
    trim = Trim.of(job.left_out, job.stripped, job.links)
    job.out.mkdir()
    with (job.out / BLOB).open("wb") as sink, ThreadPoolExecutor(cores()) as pool:
        blob: Any = Blob(sink, pool, compressor(job.zstd))
        with tarfile.TarFile(None, "w", blob, tarfile.GNU_FORMAT, copybufsize=2**20) as archive:
            _fill(_LayerTree(archive, trim), job, paths)
        blob.close()
    description = {
        "label": job.label,
        "compression": "zstd" if job.zstd else "gzip",
        "digest": f"sha256:{blob.packed.hexdigest()}",
        "diffId": f"sha256:{blob.plain.hexdigest()}",
        "paths": paths,
    }
    (job.out / DESCRIPTION).write_text(json.dumps(description))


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
