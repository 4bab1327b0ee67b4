"""Facts are what one file says of itself. They hold no decision, so no setting changes them."""

import re
from typing import Literal

from gen2nix.model.base import Stored

# Raise the revision when inspection finds more, so that the next update inspects every file again.
REVISION = 7


# A "name" is that of a library or a program as people write it, and a "link" one for -l.
HintKind = Literal["header", "module", "link", "program", "cmake", "crate", "typelib", "name"]


class Hint(Stored):
    """A name by which a package asks for something of the system."""

    kind: HintKind
    name: str
    evidence: str
    when: Literal["build", "run"] = "build"
    is_optional: bool = False  # The package works without the dependency.
    oldest: str = ""  # No older version will do.
    marker: str = ""


class ElfFile(Stored):
    path: str  # The path starts from site-packages.
    needs: tuple[str, ...] = ()  # glibc's own libraries are left out.
    program: bool = False
    checksum: str | None = None  # NVIDIA's libraries have one, since some wheels rename copies.
    damage: str | None = None
    kernels: dict[str, int] = {}  # Each set of architectures has so many fat binaries.
    has_debug_info: bool = False  # Less than a megabyte of it does not count.
    # A file that needs an unknown library names the package whose import leaves it unloaded.
    deferred_by: str = ""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def is_extension(self) -> bool:
        tagged = re.search(r"\.(cpython-[^.]+|abi3)\.so$", self.name)
        return bool(tagged or re.fullmatch(r"(?!lib)\w+\.so", self.name))


class Opens(Stored):
    """The libraries that a native file names in its strings, or declares that it opens."""

    path: str
    names: tuple[str, ...]
    is_declared: bool = False


class Shim(Stored):
    """What is kept of an NVIDIA wheel whose libraries the provider supplies instead."""

    dist_info: str
    metadata: tuple[str, ...]
    includes: tuple[str, ...] = ()
    modules: tuple[str, ...] = ()  # The modules are empty __init__.py files.
    archives: tuple[str, ...] = ()
    other: tuple[str, ...] = ()  # No provider could supply these files.


class Toolchain(Stored):
    """The file by which rustup would choose a source's Rust."""

    file: str = ""  # The path starts from the package.
    channel: str = ""  # A channel is a version, a name such as "nightly", or a directory.
    is_valid: bool = True


class Source(Stored):
    """What an sdist, a git tree or a directory says of its own build."""

    backend: str
    requires: tuple[str, ...]
    backend_path: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()  # Each is "c", "cuda" or "rust".
    imports: tuple[str, ...] = ()  # setup.py imports these modules.
    force_build: tuple[str, ...] = ()  # These variables keep setup.py from downloading a wheel.
    routed: tuple[str, ...] = ()  # Its `tool.uv.sources`, or its workspace's, names these.
    manifests: tuple[str, ...] = ()  # The build compiles the crates of these Cargo.toml files.
    toolchain: Toolchain | None = None
    runs_programs: bool = False  # setup.py runs programs or opens libraries.
    fingerprint: str = ""  # The digest covers the files that say what the build requires.


class Facts(Stored):
    file: str
    elf: tuple[ElfFile, ...] = ()
    modules: tuple[str, ...] = ()  # These are at the top, unless the only one has its own name.
    glibc: str | None = None  # No file needs a newer version.
    loads: tuple[str, ...] = ()  # The wheel's Python code opens these libraries by name.
    cubins: tuple[str, ...] = ()  # The wheel has loose kernel files for these architectures.
    licences: tuple[str, ...] = ()  # They are noted if it has kernels or debug information.
    static_libraries: tuple[str, ...] = ()  # Each has a megabyte or more, and no GPU code.
    crlf: tuple[str, ...] = ()  # git may have given these files of a checkout their line ends.
    hints: tuple[Hint, ...] = ()
    opens: tuple[Opens, ...] = ()
    drivers: tuple[Hint, ...] = ()  # The package names these libraries of NVIDIA's driver.
    bash: str = ""  # This module of a small package starts /bin/bash by that path.
    compiles: bool = False  # The package builds extension modules as it runs.
    size: int = 0  # A wheel unpacks to so many bytes. NVIDIA's wheels are not measured.
    shim: Shim | None = None
    is_remote_metadata: bool = False
    source: Source | None = None

    @property
    def has_kernels(self) -> bool:
        return bool(self.cubins) or any(file.kernels for file in self.elf)

    def remote_metadata(self) -> "Facts":
        """Returns the facts of a replaced wheel that can be read without downloading it."""
        libraries = [file for file in self.elf if not (file.program or file.damage)]
        files = tuple(ElfFile(path=file.path, checksum=file.checksum) for file in libraries)
        return Facts(file=self.file, elf=files, shim=self.shim, is_remote_metadata=True)
