"""What one file says of itself. Facts hold no decision, so they stay true under any setting."""

import re

from gen2nix.model.base import Stored

# Raise this when inspection learns something new: older facts are then gathered again.
REVISION = 1


class ElfFile(Stored):
    path: str  # from site-packages
    needs: tuple[str, ...] = ()  # glibc's own libraries left out
    program: bool = False
    checksum: str | None = None  # of NVIDIA's libraries, which some wheels copy under a new name
    damage: str | None = None
    kernels: dict[str, int] = {}  # architectures: how many fat binaries

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def is_extension(self) -> bool:
        tagged = re.search(r"\.(cpython-[^.]+|abi3)\.so$", self.name)
        return bool(tagged or re.fullmatch(r"(?!lib)\w+\.so", self.name))


class Shim(Stored):
    """Enough of an NVIDIA wheel to stand in for it."""

    dist_info: str
    metadata: tuple[str, ...]
    includes: tuple[str, ...] = ()
    modules: tuple[str, ...] = ()  # empty __init__.py files
    archives: tuple[str, ...] = ()
    other: tuple[str, ...] = ()  # what no system could supply


class Source(Stored):
    backend: str
    requires: tuple[str, ...]
    backend_path: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()  # of "c", "cuda" and "rust"
    imports: tuple[str, ...] = ()  # what setup.py imports
    force_build: tuple[str, ...] = ()  # variables that keep setup.py from downloading a wheel
    fingerprint: str = ""  # of the files that say what the build requires


class Facts(Stored):
    file: str
    elf: tuple[ElfFile, ...] = ()
    glibc: str | None = None  # the newest version that a file needs
    loads: tuple[str, ...] = ()  # libraries that its Python code opens by name
    cubins: tuple[str, ...] = ()  # architectures of the kernels that it has as loose files
    shim: Shim | None = None
    source: Source | None = None
