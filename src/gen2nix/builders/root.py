"""Lays out what a usual Linux has outside the store, for the image and for the checks."""

import shutil
import struct
from pathlib import Path

from .bootstrap import elf, files, libc, names
from .bootstrap.job import Job

# NVIDIA's container toolkit lists the driver in the loader's cache only if there is one.
_EMPTY_CACHE = struct.pack("<20sIIB19x", b"glibc-ld.so.cache1.1", 0, 0, 2)
_ASSUMED_LIBRARIES = (*sorted(names.GLIBC), *names.BASELINE)
_OPENSSL = "bin/openssl"
_LINKS = {"bin": "usr/bin", "lib": "usr/lib", "lib64": "usr/lib64"}


class RootJob(Job):
    python: Path
    tools: list[Path]
    libraries: list[Path]
    certificates: Path
    time_zones: Path
    etc: dict[str, str]  # Each file of /etc has its source.


def build(job: RootJob) -> None:
    etc = job.out / "etc"
    for directory in ("etc/ld.so.conf.d", "etc/ssl/certs", "usr/lib", "usr/share"):
        (job.out / directory).mkdir(parents=True)
    for name, source in job.etc.items():
        shutil.copyfile(source, etc / name)
    (etc / "ld.so.cache").write_bytes(_EMPTY_CACHE)
    # It is a copy, so that a company's own list can be mounted in its place.
    shutil.copyfile(job.certificates, job.out / names.CERTIFICATES[0].lstrip("/"))
    files.merge([package / "bin" for package in job.tools], job.out / "usr/bin")
    for package in job.libraries:  # torch.compile runs this program for a checksum.
        if (package / _OPENSSL).exists() and not (job.out / "usr" / _OPENSSL).exists():
            (job.out / "usr" / _OPENSSL).symlink_to(package / _OPENSSL)
    (job.out / "usr/share/zoneinfo").symlink_to(job.time_zones)
    (etc / "localtime").symlink_to(job.time_zones / "UTC")
    _add_loader(job)
    for path, target in _LINKS.items():
        (job.out / path).symlink_to(target)


def _add_loader(job: RootJob) -> None:
    """Lets programs start that nobody has patched, such as a mounted nvidia-smi."""
    loader = Path(elf.read_path(job.python).interpreter or "")
    lib64 = job.out / "usr/lib64"
    files.write_program(lib64 / loader.name, libc.seeing_the_host(loader.read_bytes()))
    (job.out / "usr/lib" / loader.name).symlink_to(f"../lib64/{loader.name}")  # Arm has it there.
    for directory in (loader.parent, *(package / "lib" for package in job.libraries)):
        for name in _ASSUMED_LIBRARIES:
            if (directory / name).exists() and not (lib64 / name).exists():
                (lib64 / name).symlink_to(directory / name)
