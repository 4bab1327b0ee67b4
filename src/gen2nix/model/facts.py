"""Facts are what one file says of itself. They hold no decision, so no setting changes them."""

import re
from typing import Literal

from gen2nix.model.base import Stored

# Raising this has all files inspected again, and until then `gpus` and `doctor` have no facts.
REVISION = 1


# A "name" is that of a library or a program as people write it, and a "link" one for -l.
HintKind = Literal["header", "module", "link", "program", "cmake", "crate", "typelib", "name"]


class Hint(Stored):
    """A name by which a package asks for something of the system."""

    kind: HintKind
    name: str
    evidence: str
    when: Literal["build", "run"] = "build"
    is_optional: bool = False  # The package works without it.
    oldest: str = ""  # No older version will do.
    marker: str = ""


class ElfFile(Stored):
    path: str  # The path starts from site-packages.
    needs: tuple[str, ...] = ()  # glibc's own libraries are left out.
    program: bool = False
    checksum: str | None = None  # NVIDIA's libraries have one, since some wheels rename copies.
    damage: str | None = None
    kernels: dict[str, int] = {}  # This counts the fat binaries for each set of architectures.

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def is_extension(self) -> bool:
        tagged = re.search(r"\.(cpython-[^.]+|abi3)\.so$", self.name)
        return bool(tagged or re.fullmatch(r"(?!lib)\w+\.so", self.name))


class Opens(Stored):
    """A native file's strings have these names, or it declares that it opens one of them."""

    path: str
    names: tuple[str, ...]
    is_declared: bool = False


class Shim(Stored):
    """A shim stands in for an NVIDIA wheel that the system replaces. This is what it takes."""

    dist_info: str
    metadata: tuple[str, ...]
    includes: tuple[str, ...] = ()
    modules: tuple[str, ...] = ()  # These are the empty __init__.py files.
    archives: tuple[str, ...] = ()
    other: tuple[str, ...] = ()  # No system could supply these files.


class Toolchain(Stored):
    """The file by which rustup would choose a source's Rust. A source without one has no `file`."""

    file: str = ""  # The path starts from the package.
    channel: str = ""  # This is a version, a name such as "nightly", or a toolchain's directory.
    is_valid: bool = True


class Source(Stored):
    backend: str
    requires: tuple[str, ...]
    backend_path: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()  # Each is "c", "cuda" or "rust".
    imports: tuple[str, ...] = ()  # setup.py imports these modules.
    force_build: tuple[str, ...] = ()  # These variables keep setup.py from downloading a wheel.
    # Its `tool.uv.sources`, or its workspace's, names these packages. Older facts do not say.
    routed: tuple[str, ...] | None = None
    manifests: tuple[str, ...] = ()  # It builds the crates of these Cargo.toml files.
    toolchain: Toolchain | None = None  # Older facts lack this, even with `manifests`.
    runs_programs: bool = False  # Its build script does.
    fingerprint: str = ""  # This digests the files that say what the build requires.


class Facts(Stored):
    file: str
    elf: tuple[ElfFile, ...] = ()
    glibc: str | None = None  # This is the newest version that a file needs.
    loads: tuple[str, ...] = ()  # The wheel's Python code opens these libraries by name.
    cubins: tuple[str, ...] = ()  # The wheel has loose kernel files for these architectures.
    crlf: tuple[str, ...] = ()  # git may have given these files of a checkout their line ends.
    hints: tuple[Hint, ...] | None = None  # Older facts lack these.
    opens: tuple[Opens, ...] | None = None  # Older facts lack these too.
    # It names these libraries of NVIDIA's driver. Older facts lack them, and so do most packages.
    drivers: tuple[Hint, ...] | None = None
    size: int | None = None  # A wheel unpacks to so many bytes. Older facts and NVIDIA's lack it.
    shim: Shim | None = None
    is_remote_metadata: bool = False
    source: Source | None = None

    def remote_metadata(self) -> "Facts":
        """Keeps what counts of a wheel that the system replaces, and is had without a download."""
        libraries = (it for it in self.elf if not (it.program or it.damage))
        files = tuple(ElfFile(path=it.path, checksum=it.checksum) for it in libraries)
        return Facts(file=self.file, elf=files, shim=self.shim, is_remote_metadata=True)
