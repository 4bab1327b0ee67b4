"""Writes an OCI image layout, whose layers are links to their own derivations."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from ..bootstrap.job import Job
from .layer import BLOB, described

_ARCHITECTURES = {"x86_64-linux": "amd64", "aarch64-linux": "arm64"}
_TYPE = "application/vnd.oci.image."
_CREATED = "1970-01-01T00:00:01Z"
_TAG = "latest"


class Layout(Job):
    repository: str
    platform: str
    layers: list[Path]
    config: dict[str, Any]


def write(job: Layout) -> None:
    (job.out / "blobs/sha256").mkdir(parents=True)
    layers, blobs = list(map(described, job.layers)), []
    for folder, layer in zip(job.layers, layers, strict=True):
        link = job.out / _place(layer)
        if not link.exists():  # Two layers may both be empty.
            link.symlink_to(folder / BLOB)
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


def _add(job: Layout, kind: str, content: object) -> dict[str, Any]:
    data = json.dumps(content).encode()
    descriptor = _descriptor(kind, f"sha256:{hashlib.sha256(data).hexdigest()}", len(data))
    (job.out / _place(descriptor)).write_bytes(data)
    return descriptor
