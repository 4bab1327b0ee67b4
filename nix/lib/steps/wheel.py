"""Installs wheels. Every core inflates what goes to site-packages; `schemes` places the rest."""

from __future__ import annotations

import csv
import io
import os
import re
import shutil
import stat
import zipfile
from pathlib import Path

from . import archives, parallel
from .errors import BuildError
from .job import Job

_COST_OF_A_FILE = 32 * 2**10  # in bytes that take as long to write
_BATCH = (4 * 2**20, 64 * 2**20)

Entry = tuple[str, zipfile.ZipInfo]  # a path from site-packages, and what goes there


def install(job: Job, path: Path, file_name: str) -> None:
    archives.use_fast_inflater()
    try:
        with zipfile.ZipFile(path) as archive:
            archives.check_zip(archive)
            _install(job, archive, path, file_name)
    except (archives.UnsafeArchiveError, zipfile.BadZipFile, ValueError, KeyError) as error:
        raise BuildError(f"{file_name} cannot be installed: {error}") from error


def _install(job: Job, archive: zipfile.ZipFile, path: Path, file_name: str) -> None:
    dist_info = archives.dist_info(archive)
    if not re.search(rb"(?im)^Wheel-Version:\s*1\.", archive.read(f"{dist_info}/WHEEL")):
        raise ValueError("its Wheel-Version is not 1")
    entries, elsewhere = _sort_out(archive, dist_info)
    folders = {os.path.dirname(target) for target in entries}
    site = str(job.site)
    for folder in sorted(folders):
        os.makedirs(f"{site}/{folder}", exist_ok=True)

    # `installer` takes longer to import than most wheels take to install.
    if elsewhere or _has_scripts(archive, dist_info):
        from . import schemes

        schemes.install(job, archive, file_name, elsewhere)
    _record(job.site, archive, dist_info, entries)

    def inflate(batch: list[Entry]) -> None:
        archive.fp = path.open("rb")  # a fork shares its parent's position in the file
        for target, info in batch:
            with archive.open(info) as source, open(f"{site}/{target}", "wb") as sink:
                shutil.copyfileobj(source, sink, 2**18)
                if is_executable(info):
                    os.fchmod(sink.fileno(), 0o755)

    weighed = ((entry[1].file_size + _COST_OF_A_FILE, entry) for entry in entries.items())
    parallel.for_each(inflate, parallel.batches(weighed, *_BATCH))


def data_folder(dist_info: str) -> str:
    return dist_info.removesuffix("dist-info") + "data"


def is_executable(info: zipfile.ZipInfo) -> bool:
    mode = info.external_attr >> 16
    return stat.S_ISREG(mode) and bool(mode & 0o111)


def _sort_out(
    archive: zipfile.ZipFile, dist_info: str
) -> tuple[dict[str, zipfile.ZipInfo], list[zipfile.ZipInfo]]:
    """The members for site-packages by their paths there, and the others."""
    data = f"{data_folder(dist_info)}/"
    ours = (f"{dist_info}/RECORD", f"{dist_info}/INSTALLER")
    entries, elsewhere = {}, []
    for info in archive.infolist():
        name = info.filename
        if name.endswith("/") or name in ours or "/__pycache__/" in f"/{name}":
            continue
        if not name.startswith(data):
            entries[name] = info
        elif name.startswith(("purelib/", "platlib/"), len(data)):
            entries[name.split("/", 2)[2]] = info
        else:
            elsewhere.append(info)
    return entries, elsewhere


def _has_scripts(archive: zipfile.ZipFile, dist_info: str) -> bool:
    name = f"{dist_info}/entry_points.txt"
    return name in archive.namelist() and b"_scripts" in archive.read(name)


def _record(
    site: Path, archive: zipfile.ZipFile, dist_info: str, entries: dict[str, zipfile.ZipInfo]
) -> None:
    """Completes RECORD, which may list scripts already, with the hashes that the wheel states."""
    text = archive.read(f"{dist_info}/RECORD").decode()
    stated = {row[0]: row[1:] for row in csv.reader(io.StringIO(text, newline="")) if len(row) == 3}
    rows = [[target, *stated.get(info.filename, ("", ""))] for target, info in entries.items()]
    rows.append([f"{dist_info}/INSTALLER", "", ""])
    (site / dist_info / "INSTALLER").write_text("gen2nix\n")
    with (site / dist_info / "RECORD").open("a", encoding="utf-8", newline="") as record:
        if not record.tell():
            rows.append([f"{dist_info}/RECORD", "", ""])
        csv.writer(record, lineterminator="\n").writerows(sorted(rows))
