"""Installs wheels: `installer` says where each file goes, and every core inflates."""

from __future__ import annotations

import os
import shutil
import warnings
import zipfile
from pathlib import Path
from typing import BinaryIO

import installer
from installer.destinations import SchemeDictionaryDestination
from installer.records import RecordEntry, parse_record_file
from installer.sources import WheelFile
from installer.utils import Scheme

from . import archives, parallel
from .errors import BuildError
from .job import PYTHON, Job

_BYTES_PER_PROCESS = 32 * 2**20
_COST_OF_A_FILE = 32 * 2**10

Entry = tuple[zipfile.ZipInfo, str, bool]  # member, target, executable


class _DeferredDestination(SchemeDictionaryDestination):
    """Notes where the archive's members go instead of writing them, and keeps their hashes."""

    archive: zipfile.ZipFile
    records: dict[str, tuple[str, str, str]]
    entries: dict[str, Entry]

    def write_file(
        self, scheme: Scheme, path: str | os.PathLike[str], stream: BinaryIO, is_executable: bool
    ) -> RecordEntry:
        if scheme == "scripts" or not isinstance(stream, zipfile.ZipExtFile):
            return super().write_file(scheme, path, stream, is_executable or scheme == "scripts")
        target = os.path.join(self.scheme_dict[scheme], path)
        self.entries[target] = (self.archive.getinfo(stream.name), target, is_executable)
        _, digest, size = self.records.get(stream.name, ("", "", ""))
        return RecordEntry.from_elements(os.fspath(path), digest, size)


def install(job: Job, path: Path, file_name: str) -> None:
    archives.use_fast_inflater()
    warnings.simplefilter("ignore")
    try:
        with zipfile.ZipFile(path) as archive:
            archives.check_zip(archive)
            archive.filename = file_name  # installer reads the name and version from it
            entries = _place(job, archive)

            def inflate(batch: list[Entry]) -> None:
                archive.fp = path.open("rb")  # a fork shares its parent's position in the file
                for info, target, executable in batch:
                    with archive.open(info) as source, open(target, "wb") as sink:
                        shutil.copyfileobj(source, sink, 2**18)
                    if executable:
                        os.chmod(target, 0o755)

            for folder in {os.path.dirname(target) for _, target, _ in entries}:
                os.makedirs(folder, exist_ok=True)
            parallel.for_each(inflate, _batches(entries))
    except (archives.UnsafeArchiveError, zipfile.BadZipFile, ValueError, KeyError) as error:
        raise BuildError(f"{file_name} cannot be installed: {error}") from error


def _place(job: Job, archive: zipfile.ZipFile) -> list[Entry]:
    source = WheelFile(archive)
    destination = _DeferredDestination(
        scheme_dict={
            "purelib": str(job.site),
            "platlib": str(job.site),
            "scripts": str(job.out / "bin"),
            "headers": str(job.out / "include/site" / PYTHON / source.distribution),
            "data": str(job.out),
        },
        interpreter=job.attrs["python"],
        script_kind="posix",
        overwrite_existing=True,
    )
    lines = [line for line in source.read_dist_info("RECORD").splitlines() if line]
    destination.archive = archive
    destination.records = {row[0]: row for row in parse_record_file(lines)}
    destination.entries = {}
    installer.install(source, destination, {"INSTALLER": b"gen2nix\n"})
    return list(destination.entries.values())


def _batches(entries: list[Entry]) -> list[list[Entry]]:
    """Largest files first, so that no core is left alone with a large one at the end."""
    batches: list[list[Entry]] = []
    weight = _BYTES_PER_PROCESS
    for entry in sorted(entries, key=lambda entry: -entry[0].file_size):
        if weight >= _BYTES_PER_PROCESS:
            batches.append([])
            weight = 0
        batches[-1].append(entry)
        weight += entry[0].file_size + _COST_OF_A_FILE
    return batches
