"""Installs a wheel with `installer`, while every core inflates what goes to site-packages.

Left alone, `installer` hashes each file and uses one core: vLLM's wheels take 52 s, and not 38 s.
"""

import csv
import io
import os
import re
import shutil
import zipfile
from collections.abc import Collection, Iterator
from configparser import ConfigParser, Error
from pathlib import Path
from typing import Any

import installer
from installer.destinations import SchemeDictionaryDestination
from installer.exceptions import InstallerError
from installer.records import Hash, RecordEntry
from installer.sources import WheelFile

from ..bootstrap.files import UnsafeArchiveError
from ..bootstrap.job import PYTHON, BuildError, Job, batches, for_each
from . import archives

_COST_OF_A_FILE = 32 * 2**10  # So many bytes take as long to write.
_BATCH = (4 * 2**20, 64 * 2**20)
# installer drops what is in such a directory and uv keeps it, so installer gets another name for it.
_CACHE, _DISGUISED = "__pycache__/", "__pycache__\0/"

_TARGET = re.compile(r"\s*([\w.-]+)\s*:\s*([\w.-]+)\s*(?:\[.*\])?")


def install(
    job: Job, path: Path, file_name: str, python: str, pruned: Collection[str] = ()
) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            archives.check_zip(archive)
            archive.filename = file_name  # installer reads the name and version from it.
            _install(job, archive, path, python, pruned)
    except (UnsafeArchiveError, zipfile.BadZipFile, InstallerError, ValueError, KeyError) as error:
        cause = "its metadata is not UTF-8" if isinstance(error, UnicodeError) else error.args[-1]
        raise BuildError(
            f"{file_name} cannot be installed: {cause}. Lock another version."
        ) from error


def _install(
    job: Job, archive: zipfile.ZipFile, path: Path, python: str, pruned: Collection[str]
) -> None:
    dist_info, site = archives.dist_info(archive), str(job.site)
    rows = csv.reader(io.StringIO(archive.read(f"{dist_info}/RECORD").decode(), newline=""))
    hashes = {row[0]: Hash.parse(row[1]) for row in rows if len(row) == 3 and "=" in row[1]}
    listing = f"{dist_info}/entry_points.txt"
    scripts = read_scripts(archive.read(listing).decode() if listing in archive.namelist() else "")
    postponed: dict[str, tuple[zipfile.ZipInfo, bool]] = {}

    class Source(WheelFile):
        """Like uv, this takes a wheel whose directories spell its name in another way than its file."""

        dist_info_dir = dist_info
        data_dir = dist_info.removesuffix("dist-info") + "data"
        dist_info_filenames: list[str] = []  # This keeps installer from reading the entry points.

        def get_contents(self) -> Iterator[Any]:
            skipped = {f"{dist_info}/INSTALLER"}
            for ending in ("", ".exe", ".pya", "-script.py"):  # The entry point takes their place.
                skipped |= {f"{self.data_dir}/scripts/{script}{ending}" for script in scripts}
            skipped |= {
                it for it in archive.namelist() if archives.cubin_architecture(it) in pruned
            }
            for info in archive.infolist():
                name, is_script = (
                    info.filename,
                    info.filename.startswith(f"{self.data_dir}/scripts/"),
                )
                if not info.is_dir() and name not in skipped:
                    is_executable = is_script or bool(info.external_attr >> 16 & 0o111)
                    with archive.open(info) as stream:
                        yield (name.replace(_CACHE, _DISGUISED), "", ""), stream, is_executable

    class Destination(SchemeDictionaryDestination):
        def write_file(self, scheme: Any, path: Any, stream: Any, is_executable: bool) -> Any:
            path = path.replace(_DISGUISED, _CACHE)
            if scheme not in ("purelib", "platlib") or isinstance(stream, io.BytesIO):
                return super().write_file(scheme, path, stream, is_executable)
            info = archive.getinfo(stream.name)
            postponed[f"{site}/{path}"] = info, is_executable
            return RecordEntry(path, hashes.get(info.filename), info.file_size)

        def finalize_installation(self, scheme: Any, record_file_path: str, records: Any) -> None:
            written = (self.write_script(name, *it, "console") for name, it in scripts.items())
            records = [*(("scripts", record) for record in written), *records]
            super().finalize_installation(scheme, record_file_path, records)

    def inflate(targets: list[str]) -> None:
        archive.fp = path.open("rb")  # A fork shares its parent's position in the file.
        for target in targets:
            info, is_executable = postponed[target]
            with archive.open(info) as source, open(target, "wb") as sink:
                shutil.copyfileobj(source, sink, 2**18)
                if is_executable:
                    os.fchmod(sink.fileno(), 0o755)

    source = Source(archive)
    schemes = {"purelib": site, "platlib": site, "scripts": f"{job.out}/bin", "data": str(job.out)}
    schemes["headers"] = f"{job.out}/include/site/{PYTHON}/{source.distribution}"
    destination = Destination(schemes, python, "posix", overwrite_existing=True)
    installer.install(source, destination, {"INSTALLER": b"gen2nix\n"})
    directories = set(map(os.path.dirname, postponed))
    for name in (info.filename for info in archive.infolist() if info.is_dir()):
        if not name.startswith(f"{source.data_dir}/"):
            directories.add(f"{site}/{name}")
        elif match := re.fullmatch(r"[^/]+/(purelib|platlib|data)/(.+)", name):
            directories.add(f"{schemes[match[1]]}/{match[2]}")
    for directory in directories:
        os.makedirs(directory, exist_ok=True)
    weighed = ((info.file_size + _COST_OF_A_FILE, it) for it, (info, _) in postponed.items())
    for_each(inflate, batches(weighed, *_BATCH))


class _Parser(ConfigParser):
    def optionxform(self, optionstr: str) -> str:
        return optionstr


def read_scripts(text: str) -> dict[str, tuple[str, str]]:
    """Returns each script's module and function. Of two lines with one name, the last counts."""
    parser = _Parser(
        allow_no_value=True,
        delimiters="=",
        inline_comment_prefixes="#;",
        interpolation=None,
        strict=False,
    )
    try:
        parser.read_string(f"[ ]\n{text}" if "_scripts" in text else "")
    except (Error, AttributeError) as error:
        raise ValueError("its entry_points.txt cannot be read") from error
    found = {}
    for section in filter(parser.has_section, ("console_scripts", "gui_scripts")):
        for name, target in parser.items(section):
            match = _TARGET.fullmatch(target or "")
            if match is None:
                raise ValueError(f"its script {name!r} names no module:function")
            found[name] = match[1], match[2]
    return found
