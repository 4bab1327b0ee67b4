"""pins.json holds the solved packages of the pinned provider.

A *layer* is one prefix in the store, made of several conda packages. A *seed* is a package that is
in the store unpacked and unpatched, so that the first build has something to run.
"""

import re
from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from gen2nix.model.artifacts import File
from gen2nix.model.base import Stored
from gen2nix.model.facts import ElfFile

_CONDA_FILE = re.compile(r".+-[^-]+-[^-]+\.(conda|tar\.bz2)")

CHANNEL = "conda-forge"
SUBDIRS = {"x86_64-linux": "linux-64", "aarch64-linux": "linux-aarch64"}
# A solution must not depend on the host, so the solver gets the kernel of the sysroots' headers.
LINUX = "5.14"


class Pin(Stored):
    sha256: str
    subdir: str | None = None  # A wheel is in no subdirectory of the channel.
    size: int = 0


class Layer(Stored):
    kind: Literal[
        "libc",
        "python",
        "programs",
        "compilers",
        "libraries",
        "development",
        "component",
        "toolkit",
    ]
    files: tuple[str, ...]
    version: str | None = None
    uses: tuple[str, ...] = ()
    offers: tuple[str, ...] = ()
    programs: dict[str, tuple[str, ...]] = {}  # Each system package has these files in bin/.
    kernels: tuple[ElfFile, ...] | None = None  # A CUDA component has GPU code in these files.
    architectures: tuple[str, ...] = ()  # The toolkit's nvcc compiles for these.
    gcc: int | None = None  # That nvcc accepts no GCC of a later major version.
    # The rest is what data/system.toml says that these packages expect.
    links: dict[str, str] = {}
    appends: dict[str, str] = {}
    beside_python: tuple[str, ...] = Field(default=(), alias="besidePython")
    host_directories: dict[str, tuple[str, ...]] = Field(
        default_factory=dict, alias="hostDirectories"
    )
    driver: bool = False
    commands: tuple[tuple[str, ...], ...] = ()


class Seed(Stored):
    name: str
    sha256: str
    partsHash: str
    treeHash: str
    leftOut: tuple[str, ...] = ()  # What has one of these names is not kept.
    keptHash: str
    libraries: str | None = None
    needs: tuple[str, ...] = ()  # Python's program links these packages, which are seeds too.


class LayerSet(Stored):
    """Layers that are solved as one, and again only when the request changes."""

    request: tuple[str, ...]
    layers: tuple[str, ...]


class Pins(Stored):
    format: int
    sets: dict[str, LayerSet] = {}
    layers: dict[str, Layer] = {}
    seeds: dict[str, Seed] = {}
    files: dict[str, Pin] = {}

    @property
    def cuda(self) -> str | None:
        """Returns the release of the toolkit, if there is one."""
        return self.layers["cuda-toolkit"].version if "cuda-toolkit" in self.layers else None

    def fault(self) -> str | None:
        """Returns what a hand edit or a merge has broken, if anything."""
        layer_names: list[str] = []
        file_names: list[str] = []
        for layer_set in self.sets.values():
            layer_names += layer_set.layers
        for layer in self.layers.values():
            layer_names += layer.uses
            file_names += layer.files
        unknown = [name for name in layer_names if name not in self.layers]
        unknown += [name for name in file_names if name not in self.files]
        if unknown:
            return f"names {unknown[0]!r}, and has no entry for it"
        if "base" in self.sets and not {"libc", "python"} <= set(self.sets["base"].layers):
            return "lacks the layers libc and python"
        for name, pin in self.files.items():
            if pin.subdir and not _CONDA_FILE.fullmatch(name):
                return f"names {name!r}, which is no conda package"
        return None

    def download(self, file: str) -> File:
        pin = self.files[file]
        return File(name=file, source="conda", file=file, sha256=pin.sha256, size=pin.size)

    def downloads(self) -> list[File]:
        return list(map(self.download, self.files))


class CondaPackage(Stored):
    """A solved package. Solutions are cached, and a URL may hold credentials, so it has none."""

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
