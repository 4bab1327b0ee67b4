"""Reads a built wheel's dependencies, alike in the trial build and in the sandbox."""

import hashlib
from email.parser import BytesHeaderParser


def requirements(metadata: bytes) -> list[str]:
    """Returns digests, since an address may hold a token. The package's version does not count."""
    headers = BytesHeaderParser().parsebytes(metadata)
    own_version = f"=={headers['Version']}"
    texts = (it.replace(own_version, "") for it in headers.get_all("Requires-Dist", []))
    return [hashlib.sha256(text.encode()).hexdigest()[:16] for text in sorted(set(texts))]
