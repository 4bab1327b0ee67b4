"""Writes an OCI image layout of packed layers."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from ..bootstrap.job import BuildError, Job
from .layer import read_description

_ARCHITECTURES = {"x86_64-linux": "amd64", "aarch64-linux": "arm64"}
_MEDIA_TYPE_PREFIX = "application/vnd.oci.image."
_CREATED = "1970-01-01T00:00:01Z"
_MOST_LAYERS = 127  # Docker runs no image with more.


class ImageLayoutJob(Job):
    repository: str  # The image is named after this, unless it has an `image_name`.
    image_name: str | None
    tag: str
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
        kind = f"layer.v1.tar+{layer['compression']}"
        for blob in layer["blobs"]:
            link = job.out / _blob_path(blob)
            if not link.exists():  # Two layers may be equal.
                link.symlink_to(directory / blob["file"])
            blobs.append(_descriptor(kind, blob["digest"], link.stat().st_size))
            diff_ids.append(blob["diffId"])
            history.append({"created": _CREATED, "created_by": blob["label"]})
    if len(blobs) > _MOST_LAYERS:
        raise BuildError(
            f"the image would have {len(blobs)} layers, and Docker takes {_MOST_LAYERS}. Each "
            "model needs one: spread the models over several environments."
        )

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
    name = f"{job.image_name or f'localhost/{repository}'}:{job.tag}"
    annotations = {
        "org.opencontainers.image.ref.name": job.tag,
        "io.containerd.image.name": _in_full(name),
    }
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


def _in_full(name: str) -> str:
    """Adds what Docker takes a short name to mean, since containerd finds only the whole."""
    first, slash, _ = name.partition("/")
    if not slash:
        return f"docker.io/library/{name}"
    is_host = first == "localhost" or "." in first or ":" in first
    return name if is_host else f"docker.io/{name}"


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
