"""Packs an environment as an OCI image. Nothing of the build's machine gets in."""

import gzip
import hashlib
import json
import os
import re
import stat
import tarfile
from collections import deque
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any

from .bootstrap import files
from .bootstrap.job import BuildError, Job, cores

# Each gzip member has a fixed size, so the bytes are the same on any number of cores.
_MEMBER = 4 * 2**20
_GZIP_LEVEL = 4

BLOB = "layer.tar.gz"
DESCRIPTION = "layer.json"

_ARCHITECTURES = {"x86_64-linux": "amd64", "aarch64-linux": "arm64"}
_MEDIA_TYPE_PREFIX = "application/vnd.oci.image."
_CREATED = "1970-01-01T00:00:01Z"
_TAG = "latest"


class ImageLayerJob(Job):
    label: str
    paths: list[str]  # The layer takes these store paths without what they refer to.
    graphs: list[str]  # Nix has listed a closure in each of these files.
    earlier: list[Path]  # What these layers hold is left out.
    shared_directories: list[str]
    copies: dict[str, str]  # The keys are paths in the image.
    root: Path | None  # The layer has this tree at its top.


class ImageLayoutJob(Job):
    repository: str
    platform: str
    layers: list[Path]
    config: dict[str, Any]


class Blob:
    """Writes a gzip file of several members, which every reader takes for one stream.

    zlib compresses them, since what ISA-L writes may depend on the processor.
    """

    def __init__(self, sink: IO[bytes], pool: Executor) -> None:
        self._sink = sink
        self._pool = pool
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
        member = self._buffer[:_MEMBER]
        del self._buffer[:_MEMBER]
        self.plain.update(member)
        self._members.append(self._pool.submit(gzip.compress, member, _GZIP_LEVEL, mtime=0))
        while len(self._members) > max_pending:
            data = self._members.popleft().result()
            self.packed.update(data)
            self._sink.write(data)


class _LayerTree:
    """Adds files that belong to root and have the store's date, each after its directory."""

    def __init__(self, archive: tarfile.TarFile) -> None:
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
        status = os.lstat(source)
        if stat.S_ISLNK(status.st_mode):
            self.add(path, type=tarfile.SYMTYPE, linkname=os.readlink(source), mode=0o777)
        elif stat.S_ISDIR(status.st_mode):
            self.add_directory(path)
            for name in sorted(os.listdir(source)):
                self.add_copy(f"{path}/{name}", f"{source}/{name}")
        else:
            mode = 0o555 if status.st_mode & stat.S_IXUSR else 0o444
            with open(source, "rb") as content:
                self.add(path, content, size=status.st_size, mode=mode)


def _read_description(layer: Path) -> dict[str, Any]:
    return dict(json.loads((layer / DESCRIPTION).read_bytes()))


def pack_layer(job: ImageLayerJob) -> None:
    paths = _store_paths(job)
    job.out.mkdir()
    with (job.out / BLOB).open("wb") as sink, ThreadPoolExecutor(cores()) as pool:
        blob: Any = Blob(sink, pool)
        with tarfile.TarFile(None, "w", blob, tarfile.GNU_FORMAT, copybufsize=2**20) as archive:
            _fill(_LayerTree(archive), job, paths)
        blob.close()
    description = {
        "label": job.label,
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
        paths.difference_update(_read_description(layer)["paths"])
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


def write_layout(job: ImageLayoutJob) -> None:
    (job.out / "blobs/sha256").mkdir(parents=True)
    blobs = []
    diff_ids = []
    history = []
    for directory in job.layers:
        layer = _read_description(directory)
        link = job.out / _blob_path(layer)
        if not link.exists():  # Two layers may both be empty.
            link.symlink_to(directory / BLOB)
        blobs.append(_descriptor("layer.v1.tar+gzip", layer["digest"], link.stat().st_size))
        diff_ids.append(layer["diffId"])
        history.append({"created": _CREATED, "created_by": layer["label"]})

    platform = {"architecture": _ARCHITECTURES[job.platform], "os": "linux"}
    settings = platform | {
        "created": _CREATED,
        "config": job.config,
        "rootfs": {"type": "layers", "diff_ids": diff_ids},
        "history": history,
    }
    config = _add_blob(job, "config.v1+json", settings)
    manifest = _add_blob(
        job, "manifest.v1+json", _document("manifest", config=config, layers=blobs)
    )
    repository = "-".join(re.findall("[a-z0-9]+", job.repository.lower()))
    name = f"localhost/{repository}:{_TAG}"
    annotations = {"org.opencontainers.image.ref.name": _TAG, "io.containerd.image.name": name}
    index_entry = manifest | {"platform": platform, "annotations": annotations}
    docker_entry = {
        "Config": _blob_path(config),
        "RepoTags": [name],
        "Layers": [_blob_path(blob) for blob in blobs],
    }
    contents = {
        "oci-layout": {"imageLayoutVersion": "1.0.0"},
        "index.json": _document("index", manifests=[index_entry]),
        # `docker load` reads only this file, unless it keeps its images in containerd.
        "manifest.json": [docker_entry],
    }
    for file, content in contents.items():
        (job.out / file).write_text(json.dumps(content))


def _document(kind: str, **parts: object) -> dict[str, object]:
    return {"schemaVersion": 2, "mediaType": f"{_MEDIA_TYPE_PREFIX}{kind}.v1+json", **parts}


def _descriptor(kind: str, digest: str, size: int) -> dict[str, Any]:
    return {"mediaType": _MEDIA_TYPE_PREFIX + kind, "digest": digest, "size": size}


def _blob_path(blob: dict[str, Any]) -> str:
    return f"blobs/{blob['digest'].replace(':', '/')}"


def _add_blob(job: ImageLayoutJob, kind: str, content: object) -> dict[str, Any]:
    data = json.dumps(content).encode()
    descriptor = _descriptor(kind, f"sha256:{hashlib.sha256(data).hexdigest()}", len(data))
    (job.out / _blob_path(descriptor)).write_bytes(data)
    return descriptor
