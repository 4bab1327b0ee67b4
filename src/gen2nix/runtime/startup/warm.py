"""Puts an image's warm cache into the user's cache, if it is for this very environment and host."""

import fcntl
import hashlib
import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import WARM_CACHE, cache_home, cache_root, gpus, settings

RUN = "run.json"  # The file says what a recording is for, and lists its files.
# Triton's JSON files have the cache's own path, which differs with the home directory.
PLACEHOLDER = b"@GEN2NIX_CACHE@"


def key_of(host: gpus.Host) -> str:
    """Autotuning picks for one model of GPU, so another with the same architecture does not fit."""
    hardware = json.dumps([host.driver, sorted(host.gpus.items())])
    return f"{settings['fingerprint']}-{hashlib.sha256(hardware.encode()).hexdigest()[:16]}"


def directory_for(host: gpus.Host) -> Path:
    """A recording and a later start have the same path, since some caches' keys cover it."""
    return Path(cache_home(), "jit", f"warm-{key_of(host)}")


def in_json(directory: Path) -> bytes:
    return json.dumps(str(directory))[1:-1].encode()


def restore(recordings: str) -> None:
    host = gpus.host()
    if host is None:
        return
    saved = Path(recordings, key_of(host))
    if not (saved / RUN).is_file():
        _note(f"the image has no warm cache for {', '.join(host.gpus)} with driver {host.driver}")
        return
    directory = directory_for(host)
    try:
        _copy_once(saved, directory)
    except OSError as error:
        _note(f"the warm cache cannot be copied to {directory} ({error.strerror})")
        return
    os.environ[WARM_CACHE] = str(directory)


def _note(cause: str) -> None:
    print(f"gen2nix: {cause}, so kernels are compiled anew.", file=sys.stderr)


def _copy_once(saved: Path, directory: Path) -> None:
    """Copies, since the caches write locks and new files beside the ones that they read."""
    run = (saved / RUN).read_bytes()
    directory.mkdir(parents=True, exist_ok=True)
    with (directory / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if (directory / RUN).is_file() and (directory / RUN).read_bytes() == run:
            return
        for name in [*json.loads(run)["files"], RUN]:
            content = (saved / name).read_bytes()
            if name.endswith(".json"):
                content = content.replace(PLACEHOLDER, in_json(directory))
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            # A process of an earlier image may be reading the file.
            (directory / "partial").write_bytes(content)
            (directory / "partial").replace(directory / name)


def add_saved_kernels(module: Any) -> None:
    """Shows FlashInfer its restored kernels as built ahead. It would run ninja for any other."""
    directory = Path(cache_root())
    if not (directory / RUN).is_file():
        return
    kernels = {}
    for name in json.loads((directory / RUN).read_bytes())["files"]:
        if name.startswith("flashinfer/") and "/cached_ops/" in name:
            kernels[Path(name).stem] = (directory / name).parent
    if not kernels or not hasattr(module, "FLASHINFER_AOT_DIR"):
        return
    for built_ahead in module.FLASHINFER_AOT_DIR.glob("*"):
        kernels[built_ahead.name] = built_ahead.resolve()
    links = directory / "kernels"
    links.mkdir(exist_ok=True)
    for name, target in kernels.items():
        with suppress(FileExistsError):
            (links / name).symlink_to(target)
    module.FLASHINFER_AOT_DIR = links
