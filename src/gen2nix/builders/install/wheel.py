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

_COST_OF_A_FILE = 32 * 2**10  # Each file adds as much time as writing so many bytes.
_SMALLEST_BATCH = 4 * 2**20
_LARGEST_BATCH = 64 * 2**20
# installer drops what is in __pycache__ and uv keeps it, so installer is shown another name.
_PYCACHE = "__pycache__/"
_DISGUISED_PYCACHE = "__pycache__\0/"

_ENTRY_POINT = re.compile(r"\s*([\w.-]+)\s*:\s*([\w.-]+)\s*(?:\[.*\])?")

_Scripts = dict[str, tuple[str, str]]  # Each script has a module and a function.


class _WheelSource(WheelFile):
    """Takes, as uv does, a wheel whose directories spell its name in another way than its file."""

    # Plain attributes take the place of installer's properties.
    dist_info_dir = ""
    data_dir = ""
    dist_info_filenames: list[str] = []  # installer must not read the entry points.

    def __init__(
        self, archive: zipfile.ZipFile, dist_info: str, scripts: _Scripts, pruned: Collection[str]
    ) -> None:
        super().__init__(archive)
        self.dist_info_dir = dist_info
        self.data_dir = dist_info.removesuffix("dist-info") + "data"
        self._archive = archive
        self._pruned = pruned
        self._skipped = {f"{dist_info}/INSTALLER"}
        for script in scripts:
            for ending in ("", ".exe", ".pya", "-script.py"):  # The entry point takes their place.
                self._skipped.add(f"{self.data_dir}/scripts/{script}{ending}")

    def get_contents(self) -> Iterator[Any]:
        for info in self._archive.infolist():
            name = info.filename
            is_pruned = archives.cubin_architecture(name) in self._pruned
            if info.is_dir() or name in self._skipped or is_pruned:
                continue
            mode = info.external_attr >> 16
            is_executable = name.startswith(f"{self.data_dir}/scripts/") or bool(mode & 0o111)
            record_row = (name.replace(_PYCACHE, _DISGUISED_PYCACHE), "", "")
            with self._archive.open(info) as stream:
                yield record_row, stream, is_executable


class _PostponingDestination(SchemeDictionaryDestination):
    """Only notes the files for site-packages, and records the hashes that the wheel gives them."""

    def __init__(
        self,
        schemes: dict[str, str],
        python: str,
        archive: zipfile.ZipFile,
        hashes: dict[str, Hash],
        scripts: _Scripts,
    ) -> None:
        super().__init__(schemes, python, "posix", overwrite_existing=True)
        self._archive = archive
        self._hashes = hashes
        self._scripts = scripts
        self.postponed: dict[str, tuple[zipfile.ZipInfo, bool]] = {}

    def write_file(self, scheme: Any, path: Any, stream: Any, is_executable: bool) -> Any:
        path = path.replace(_DISGUISED_PYCACHE, _PYCACHE)
        if scheme not in ("purelib", "platlib") or isinstance(stream, io.BytesIO):
            return super().write_file(scheme, path, stream, is_executable)
        info = self._archive.getinfo(stream.name)
        self.postponed[f"{self.scheme_dict[scheme]}/{path}"] = (info, is_executable)
        return RecordEntry(path, self._hashes.get(info.filename), info.file_size)

    def finalize_installation(self, scheme: Any, record_file_path: str, records: Any) -> None:
        script_records: list[Any] = []
        for name, (module, function) in self._scripts.items():
            script_records.append(("scripts", self.write_script(name, module, function, "console")))
        super().finalize_installation(scheme, record_file_path, [*script_records, *records])


class _CaseSensitiveParser(ConfigParser):
    def optionxform(self, optionstr: str) -> str:
        return optionstr


def install(
    job: Job, path: Path, file_name: str, python: str, pruned: Collection[str] = ()
) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            archives.check_zip(archive)
            archive.filename = file_name  # installer reads the name and version from this.
            _install(job, archive, path, python, pruned)
    except (UnsafeArchiveError, zipfile.BadZipFile, InstallerError, ValueError, KeyError) as error:
        cause = "its metadata is not UTF-8" if isinstance(error, UnicodeError) else error.args[-1]
        raise BuildError(
            f"{file_name} cannot be installed: {cause}. Lock another version."
        ) from error


def _install(
    job: Job, archive: zipfile.ZipFile, path: Path, python: str, pruned: Collection[str]
) -> None:
    dist_info = archives.dist_info(archive)
    hashes = _read_hashes(archive, dist_info)
    scripts = _read_scripts(archive, dist_info)
    source = _WheelSource(archive, dist_info, scripts, pruned)
    schemes = {
        "purelib": str(job.site),
        "platlib": str(job.site),
        "scripts": f"{job.out}/bin",
        "data": str(job.out),
        "headers": f"{job.out}/include/site/{PYTHON}/{source.distribution}",
    }
    destination = _PostponingDestination(schemes, python, archive, hashes, scripts)
    installer.install(source, destination, {"INSTALLER": b"gen2nix\n"})

    postponed = destination.postponed
    directories = set(map(os.path.dirname, postponed))
    directories.update(_listed_directories(archive, source.data_dir, schemes))
    for directory in directories:
        os.makedirs(directory, exist_ok=True)

    def inflate(targets: list[str]) -> None:
        archive.fp = path.open("rb")  # A fork shares its parent's position in the file.
        for target in targets:
            info, is_executable = postponed[target]
            with archive.open(info) as member, open(target, "wb") as sink:
                shutil.copyfileobj(member, sink, 2**18)
                if is_executable:
                    os.fchmod(sink.fileno(), 0o755)

    weighed = []
    for target, (info, _) in postponed.items():
        weighed.append((info.file_size + _COST_OF_A_FILE, target))
    for_each(inflate, batches(weighed, _SMALLEST_BATCH, _LARGEST_BATCH))


def _listed_directories(
    archive: zipfile.ZipFile, data_directory: str, schemes: dict[str, str]
) -> Iterator[str]:
    """Yields where the wheel's entries for directories go, since uv makes the empty ones too."""
    for info in archive.infolist():
        if not info.is_dir():
            continue
        if not info.filename.startswith(f"{data_directory}/"):
            yield f"{schemes['purelib']}/{info.filename}"
        elif match := re.fullmatch(r"[^/]+/(purelib|platlib|data)/(.+)", info.filename):
            yield f"{schemes[match[1]]}/{match[2]}"


def _read_hashes(archive: zipfile.ZipFile, dist_info: str) -> dict[str, Hash]:
    record = archive.read(f"{dist_info}/RECORD").decode()
    hashes = {}
    for row in csv.reader(io.StringIO(record, newline="")):
        if len(row) == 3 and "=" in row[1]:
            hashes[row[0]] = Hash.parse(row[1])
    return hashes


def _read_scripts(archive: zipfile.ZipFile, dist_info: str) -> _Scripts:
    """Reads the scripts among the entry points. Of two lines with one name, the last counts."""
    file = f"{dist_info}/entry_points.txt"
    if file not in archive.namelist():
        return {}
    text = archive.read(file).decode()
    if "_scripts" not in text:
        return {}
    parser = _CaseSensitiveParser(
        allow_no_value=True,
        delimiters="=",
        inline_comment_prefixes="#;",
        interpolation=None,
        strict=False,
    )
    try:
        parser.read_string(f"[ ]\n{text}")  # uv allows lines before the first section.
    except (Error, AttributeError) as error:
        raise ValueError("its entry_points.txt cannot be read") from error
    scripts = {}
    for section in filter(parser.has_section, ("console_scripts", "gui_scripts")):
        for name, target in parser.items(section):
            match = _ENTRY_POINT.fullmatch(target or "")
            if match is None:
                raise ValueError(f"its script {name!r} names no module:function")
            scripts[name] = match[1], match[2]
    return scripts
