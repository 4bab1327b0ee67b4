"""Reads what is installed in an environment, to compare ours with uv's."""

import os
import re
from pathlib import Path

# These describe the installer or the environment, and not the package.
_NOT_OF_THE_WHEEL = re.compile(
    r"__pycache__|^_virtualenv\.|^_gen2nix\.py$|^00-gen2nix\.pth$"
    r"|\.dist-info/(RECORD|INSTALLER|REQUESTED|direct_url\.json|uv_\w+\.json)$"
)


def installed(environment):
    """An ELF file differs with its compiler, so only its name counts. uv has uv_build built in."""
    site = environment / "lib/python3.12/site-packages"
    files = {}
    for here, _, names in os.walk(site, followlinks=True):
        for name in names:
            path = Path(here, name)
            content = path.read_bytes()
            if content.startswith(b"\x7fELF"):
                content = b""
            files[str(path.relative_to(site))] = re.sub(rb"Generator: uv .*", b"", content)
    return {name: files[name] for name in files if not _NOT_OF_THE_WHEEL.search(name)}
