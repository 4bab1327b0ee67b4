"""Packs an environment as an OCI image. Nothing of the build's machine gets in."""

import gzip
import hashlib
import io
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

# The size is fixed, so the bytes are the same on any number of cores.
_MEMBER = 4 * 2**20
_LEVEL = 4

BLOB, DESCRIPTION = "layer.tar.gz", "layer.json"

_ARCHITECTURES = {"x86_64-linux": "amd64", "aarch64-linux": "arm64"}
_TYPE = "application/vnd.oci.image."
_CREATED = "1970-01-01T00:00:01Z"
_TAG = "latest"


class Blob:
    """Writes a gzip file of several members, which every reader takes for one stream.

    It uses zlib, since what ISA-L writes may depend on the processor.
    """

    def __init__(self, sink: IO[bytes], pool: Executor) -> None:
        self._sink, self._pool = sink, pool
        self._buffer = bytearray()
        self._members: deque[Future[bytes]] = deque()
        self._size = 0
        self.plain, self.packed = hashlib.sha256(), hashlib.sha256()

    def tell(self) -> int:
        return self._size

    def write(self, data: bytes) -> None:
        self._size += len(data)
        self._buffer += data
        while len(self._buffer) >= _MEMBER:
            self._compress(keep=2 * cores())

    def close(self) -> None:
        self._compress(keep=0)

    def _compress(self, keep: int) -> None:
        member = self._buffer[:_MEMBER]
        del self._buffer[:_MEMBER]
        self.plain.update(member)
        self._members.append(self._pool.submit(gzip.compress, member, _LEVEL, mtime=0))
        while len(self._members) > keep:
            data = self._members.popleft().result()
            self.packed.update(data)
            self._sink.write(data)


class ImageLayerJob(Job):
    label: str
    paths: list[str]  # These store paths are taken without what they refer to.
    graphs: list[str]  # Nix has listed a closure in each of these files.
    earlier: list[Path]  # What these layers hold is left out.
    # The keys of the rest are paths in the image.
    shared_directories: list[str]
    copies: dict[str, str]
    texts: dict[str, str]
    links: dict[str, str]
    programs: dict[str, list[str]]  # A directory gets a link to each program of these packages.


def described(layer: Path) -> dict[str, Any]:
    return dict(json.loads((layer / DESCRIPTION).read_bytes()))


def pack_layer(job: ImageLayerJob) -> None:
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


def _fill(tree: "_Tree", job: ImageLayerJob, paths: list[str]) -> None:
    for path in job.shared_directories:
        tree.add_directory(path, 0o1777)
    for path in paths:
        tree.add_copy(path.lstrip("/"), path)
    for path, source in job.copies.items():
        for file in filter(files.is_lfs_pointer_file, sorted(Path(source).rglob("*"))):
            raise BuildError(
                f"the image would have only the Git LFS pointer of {file.relative_to(source)}. "
                f"{files.LFS_REMEDY} Or leave the file out with the `image.files` setting."
            )
        tree.add_copy(path, os.path.realpath(source))
    for path, text in job.texts.items():
        tree.add(path, io.BytesIO(text.encode()), size=len(text.encode()), mode=0o644)
    programs = {
        f"{directory}/{program.name}": str(program)
        for directory, packages in job.programs.items()
        for package in packages
        for program in sorted(Path(package, "bin").iterdir())
    }
    for path, target in (programs | job.links).items():
        tree.add(path, type=tarfile.SYMTYPE, linkname=target, mode=0o777)


class _Tree:
    """Adds files that belong to root and have the store's date, each after its directory."""

    def __init__(self, archive: tarfile.TarFile) -> None:
        self._archive, self._directories = archive, {""}

    def add(self, path: str, content: Any = None, **fields: Any) -> None:
        self.add_directory(os.path.dirname(path))
        member = tarfile.TarInfo(path)
        for field, value in (fields | {"mtime": 1}).items():
            setattr(member, field, value)
        self._archive.addfile(member, content)

    # The store's own mode would keep a user other than root from unpacking into a directory.
    def add_directory(self, path: str, mode: int = 0o755) -> None:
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


class ImageLayoutJob(Job):
    repository: str
    platform: str
    layers: list[Path]
    config: dict[str, Any]


def write_layout(job: ImageLayoutJob) -> None:
    (job.out / "blobs/sha256").mkdir(parents=True)
    layers, blobs = list(map(described, job.layers)), []
    for directory, layer in zip(job.layers, layers, strict=True):
        link = job.out / _place(layer)
        if not link.exists():  # Two layers may both be empty.
            link.symlink_to(directory / BLOB)
        blobs.append(_descriptor("layer.v1.tar+gzip", layer["digest"], link.stat().st_size))

    platform = {"architecture": _ARCHITECTURES[job.platform], "os": "linux"}
    settings = platform | {
        "created": _CREATED,
        "config": job.config,
        "rootfs": {"type": "layers", "diff_ids": [it["diffId"] for it in layers]},
        "history": [{"created": _CREATED, "created_by": it["label"]} for it in layers],
    }
    config = _add(job, "config.v1+json", settings)
    manifest = _add(job, "manifest.v1+json", _listing("manifest", config=config, layers=blobs))
    name = f"localhost/{'-'.join(re.findall('[a-z0-9]+', job.repository.lower()))}:{_TAG}"
    names = {"org.opencontainers.image.ref.name": _TAG, "io.containerd.image.name": name}
    files = {
        "oci-layout": {"imageLayoutVersion": "1.0.0"},
        "index.json": _listing(
            "index", manifests=[manifest | {"platform": platform, "annotations": names}]
        ),
        # `docker load` reads only this file, unless it keeps its images in containerd.
        "manifest.json": [
            {"Config": _place(config), "RepoTags": [name], "Layers": list(map(_place, blobs))}
        ],
    }
    for file, content in files.items():
        (job.out / file).write_text(json.dumps(content))


def _listing(kind: str, **parts: object) -> dict[str, object]:
    return {"schemaVersion": 2, "mediaType": f"{_TYPE}{kind}.v1+json", **parts}


def _descriptor(kind: str, digest: str, size: int) -> dict[str, Any]:
    return {"mediaType": _TYPE + kind, "digest": digest, "size": size}


def _place(blob: dict[str, Any]) -> str:
    return f"blobs/{blob['digest'].replace(':', '/')}"


def _add(job: ImageLayoutJob, kind: str, content: object) -> dict[str, Any]:
    data = json.dumps(content).encode()
    descriptor = _descriptor(kind, f"sha256:{hashlib.sha256(data).hexdigest()}", len(data))
    (job.out / _place(descriptor)).write_bytes(data)
    return descriptor
