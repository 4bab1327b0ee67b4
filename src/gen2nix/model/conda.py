"""What both solvers know of conda: its platforms, its packages, and the machine to solve for."""

import re
from collections.abc import Iterable

from gen2nix.model.base import Stored

CHANNEL = "conda-forge"
SUBDIRS = {"x86_64-linux": "linux-64", "aarch64-linux": "linux-aarch64"}
# A solution must not depend on the machine that asks. This is the kernel of the sysroots' headers.
LINUX = "5.14"


class CondaPackage(Stored):
    """It has no address, since that may hold a login, and solutions are cached."""

    name: str
    version: str
    fn: str
    subdir: str
    sha256: str
    size: int = 0
    depends: tuple[str, ...] = ()

    @property
    def needs(self) -> list[str]:
        return [name_in(spec) for spec in self.depends]


def name_in(spec: str) -> str:
    return re.split(r"[ <>=!\[]", spec)[0]


def split_file_name(file: str) -> list[str]:
    """Returns the name, the version and the build."""
    return file.removesuffix(".conda").removesuffix(".tar.bz2").rsplit("-", 2)


def exactly(files: Iterable[str]) -> list[str]:
    """Returns the specs that only these files meet."""
    return ["=".join(split_file_name(file)) for file in files]
