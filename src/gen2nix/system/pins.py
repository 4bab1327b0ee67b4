"""pins.json: the solved packages of the pinned system."""

import re
from typing import Literal

from pydantic import Field

from gen2nix.decide.inputs import Offer
from gen2nix.lock.select import Package
from gen2nix.model import Stored

_CONDA_FILE = re.compile(r".+-[^-]+-[^-]+\.(conda|tar\.bz2)")


class File(Stored):
    sha256: str
    subdir: str | None = None  # of the channel; None for a wheel


class Layer(Stored):
    """One prefix in the store."""

    kind: Literal["libc", "python", "programs", "compilers", "libraries", "component", "toolkit"]
    files: tuple[str, ...]
    version: str | None = None
    uses: tuple[str, ...] = ()
    offers: tuple[str, ...] = ()


class Seed(Stored):
    """A package that is in the store unpacked, so that the first build has something to run."""

    name: str
    sha256: str
    partsHash: str
    treeHash: str
    libraries: str | None = None


class Solved(Stored):
    """A set of layers that is solved as one, and again only when `asked` changes."""

    asked: tuple[str, ...]
    layers: tuple[str, ...]


class Pins(Stored):
    format: int
    sets: dict[str, Solved] = Field(default_factory=dict)
    layers: dict[str, Layer] = Field(default_factory=dict)
    seeds: dict[str, Seed] = Field(default_factory=dict)
    files: dict[str, File] = Field(default_factory=dict)

    def fault(self) -> str | None:
        """What a hand edit or a merge has broken, if anything."""
        layers = [name for it in self.sets.values() for name in it.layers]
        layers += [name for it in self.layers.values() for name in it.uses]
        files = [name for it in self.layers.values() for name in it.files]
        if unknown := [n for n in layers if n not in self.layers] + [
            n for n in files if n not in self.files
        ]:
            return f"names {unknown[0]!r}, and has no entry for it"
        if "base" in self.sets and not {"libc", "python"} <= set(self.sets["base"].layers):
            return "lacks the layers libc and python"
        odd = (n for n, it in self.files.items() if it.subdir and not _CONDA_FILE.fullmatch(n))
        return next((f"names {name!r}, which is no conda package" for name in odd), None)

    def offer(self) -> Offer:
        parts = {name: it for name, it in self.layers.items() if it.kind == "component"}
        toolkit = self.layers.get("cuda-toolkit")
        return Offer(
            sonames=frozenset(name for layer in self.layers.values() for name in layer.offers),
            cuda=toolkit.version if toolkit else None,
            versions={name: layer.version or "" for name, layer in parts.items()},
            component_sonames={name: frozenset(layer.offers) for name, layer in parts.items()},
        )

    def layer_of(self, soname: str) -> str:
        names = ["python", "libraries", *self.layers]
        return next(n for n in names if n in self.layers and soname in self.layers[n].offers)

    def downloads(self) -> list[Package]:
        return [as_download(name, file.sha256) for name, file in self.files.items()]


def as_download(file: str, sha256: str) -> Package:
    return Package(name=file, source="wheel", file=file, sha256=sha256)
