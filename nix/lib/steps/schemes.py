"""Has `installer` write what lies outside site-packages: scripts, headers and data."""

from __future__ import annotations

import zipfile
from collections.abc import Iterator
from typing import Any

import installer
from installer.destinations import SchemeDictionaryDestination
from installer.exceptions import InstallerError
from installer.sources import WheelFile

from .job import PYTHON, Job
from .wheel import data_folder, is_executable


def install(
    job: Job, archive: zipfile.ZipFile, file_name: str, members: list[zipfile.ZipInfo]
) -> None:
    """Also writes the entry points' scripts, and a RECORD of all these files."""

    class Members(WheelFile):
        @property
        def data_dir(self) -> str:  # the file's name may be spelled otherwise
            return data_folder(self.dist_info_dir)

        def get_contents(self) -> Iterator[Any]:
            for info in members:
                is_script = info.filename.split("/")[1] == "scripts"
                with archive.open(info) as stream:
                    yield (info.filename, "", ""), stream, is_script or is_executable(info)

    archive.filename = file_name  # installer reads the name and version from it
    source = Members(archive)
    destination = SchemeDictionaryDestination(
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
    try:
        installer.install(source, destination, {})
    except InstallerError as error:
        raise ValueError(error.args[-1]) from error
