"""Writes an OCI image layout of packed layers."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from ..bootstrap.job import Job
from .layer import BLOB, read_description

_ARCHITECTURES = {"x86_64-linux": "amd64", "aarch64-linux": "arm64"}
_MEDIA_TYPE_PREFIX = "application/vnd.oci.image."
_CREATED = "1970-01-01T00:00:01Z"
_TAG = "latest"


class ImageLayoutJob(Job):
    repository: str
    platform: str
    layers: list[Path]
    config: dict[str, Any]


def write(job: ImageLayoutJob) -> None:
    (job.out / "blobs/sha256").mkdir(parents=True)
    blobs = []
    diff_ids = []
    history = []
    for directory in job.layers:
        layer = read_description(directory)
        link = job.out / _blob_path(layer)
        if not link.exists():  # Two layers may both be empty.
            link.symlink_to(directory / BLOB)
        kind = f"layer.v1.tar+{layer['compression']}"
        blobs.append(_descriptor(kind, layer["digest"], link.stat().st_size))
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
