"""Weighs a built environment by package, and works out what each setting would save."""

import gzip
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO

import zstandard

from gen2nix import data
from gen2nix.builders.image import blob
from gen2nix.builders.image.trim import Trim
from gen2nix.builders.install import archives, fatbin
from gen2nix.decide import cycles, trim
from gen2nix.decide.cuda import gpus
from gen2nix.extras.sbom import Inventory
from gen2nix.fetch.store import store_path
from gen2nix.model.artifacts import File
from gen2nix.model.packages import Node, reachable
from gen2nix.model.settings import Environment
from gen2nix.tools import nix

# Compressing one part in 32 gives the size of vLLM's image within 2%.
_SAMPLE = 2**16
_STRIDE = 32 * _SAMPLE
_ZSTD_SAMPLES = 24
_gzip = partial(gzip.compress, compresslevel=blob.GZIP_LEVEL)
_zstd = partial(zstandard.compress, level=blob.ZSTD_LEVEL)


@dataclass
class Weight:
    """Counts bytes, and compresses a sample of them at even distances."""

    compress: Callable[[bytes], bytes] = _gzip
    sample: int = _SAMPLE
    stride: int = _STRIDE
    size: int = 0
    _sampled: int = 0
    _compressed: int = 0
    _pending: bytearray = field(default_factory=bytearray)

    def add(self, stream: IO[bytes], start: int, size: int) -> None:
        for sample in range(self.size // self.stride * self.stride, self.size + size, self.stride):
            first = max(sample, self.size)
            last = min(sample + self.sample, self.size + size)
            if first < last:
                self._pending += os.pread(stream.fileno(), last - first, start + first - self.size)
            if len(self._pending) >= self.sample:
                self._compress_pending()
        self.size += size

    def _compress_pending(self) -> None:
        self._sampled += len(self._pending)
        self._compressed += len(self.compress(bytes(self._pending)))
        self._pending.clear()

    def compressed(self) -> int:
        if self._pending:
            self._compress_pending()
        return self.size * self._compressed // max(self._sampled, 1)


@dataclass(frozen=True)
class Row:
    name: str
    size: int
    compressed: int


class Sizes:
    def __init__(
        self, inventory: Inventory, nodes: Sequence[Node], settings: Environment, cuda: str | None
    ) -> None:
        self._inventory = inventory
        # Each member of a cycle lies in the store path of its first one.
        self._holders = dict(inventory.packages)
        for package in inventory.packages.values():
            self._holders |= dict.fromkeys(package.cycle, package)
        self._nodes = [node for node in nodes if node.id in self._holders]
        self._settings = settings
        self._cuda = cuda
        closure = nix.closure(inventory.roots)
        self._references = {path: info.references for path, info in closure.items()}
        self._trim = self._what_trim_does()
        self._by_path = {path: Weight() for path in closure}
        # Each setting's savings are kept by store path, since packages compress differently.
        self._trimmed: dict[str, Weight] = defaultdict(Weight)
        self._blanked: dict[str, Weight] = defaultdict(Weight)
        # zstd gains by repeats that lie far apart, so it is compared with gzip on whole members.
        total = sum(info.size for info in closure.values())
        stride = max(total // _ZSTD_SAMPLES, 4 * blob.MEMBER)
        self._compared = [Weight(compress, blob.MEMBER, stride) for compress in (_gzip, _zstd)]
        for path in closure:
            for file in _files(path):
                self._weigh(path, file)

    def _weigh(self, path: str, file: str) -> None:
        with open(file, "rb", buffering=0) as stream:
            size = os.fstat(stream.fileno()).st_size
            for weight in (self._by_path[path], *self._compared):
                weight.add(stream, 0, size)
            if self._trim.leaves_out(file) or file in self._trim.links:
                self._trimmed[path].add(stream, 0, size)
                return
            for section in self._trim.debug_sections(stream):
                self._blanked[path].add(stream, section.start, section.size)

    def packages(self, assets: Iterable[File]) -> list[Row]:
        names = {package.path: name for name, package in self._inventory.packages.items()}
        of_assets = {str(store_path(file)): f"{file.source} {file.name}" for file in assets}
        names |= of_assets
        weights = defaultdict(list)
        for path, weight in self._by_path.items():
            weights[names.get(path) or f"({Path(path).name.partition('-')[2]})"].append(weight)
        rows = []
        for name, of_name in weights.items():
            row = self._row(name, of_name)
            is_stored = row.compressed >= blob.WORTHWHILE_RATIO * row.size
            if is_stored and name in of_assets.values():
                row = Row(name, row.size, row.size)
            rows.append(row)
        return sorted(rows, key=lambda row: (-row.size, row.name))

    def savings(self) -> Iterator[Row]:
        """Yields what each setting would save by itself, unless the environment has it."""
        if self._settings.gpus and not self._settings.prune_gpus:
            yield self._row("prune-gpus = true", *self._pruned())
        toolkit = set(self._inventory.toolchain) - {self._inventory.compilers}
        if toolkit:
            yield self._row('jit = "c"', self._held_only_by(toolkit))
        if self._inventory.toolchain:
            yield self._row("jit = false", self._held_only_by(set(self._inventory.toolchain)))
        if not self._settings.image.trim:
            yield self._saved_by_trim()
        if self._settings.image.compression != "zstd":
            whole = sum(weight.compressed() for weight in self._by_path.values())
            yield Row('image.compression = "zstd"', 0, whole - self._as_zstd(whole))

    def image(self, packages: Iterable[Row]) -> int:
        """Returns what the environment takes in an image, with the settings that only that has."""
        size = sum(row.compressed for row in packages)
        if self._settings.image.trim:
            size -= self._saved_by_trim().compressed
        return self._as_zstd(size) if self._settings.image.compression == "zstd" else size

    def _saved_by_trim(self) -> Row:
        return self._row("image.trim = true", self._trimmed.values(), self._blanked.values())

    def _as_zstd(self, size_as_gzip: int) -> int:
        with_gzip, with_zstd = self._compared
        return size_as_gzip * with_zstd.compressed() // with_gzip.compressed()

    def _row(self, name: str, files: Iterable[Weight], zeroed: Iterable[Weight] = ()) -> Row:
        """Zeros take their room on the disk, and next to none once they are compressed."""
        files = list(files)
        compressed = sum(weight.compressed() for weight in (*files, *zeroed))
        return Row(name, sum(weight.size for weight in files), compressed)

    def _held_only_by(self, paths: set[str]) -> list[Weight]:
        root = self._inventory.roots[0]
        references = self._references | {root: self._references[root] - paths}
        held = {root, *reachable(root, references)}
        return [weight for path, weight in self._by_path.items() if path not in held]

    def _site(self, package_id: str) -> str:
        return f"{self._holders[package_id].path}/{self._inventory.site}"

    def _wheels(self) -> list[Node]:
        return [node for node in self._nodes if not self._holders[node.id].replaced]

    def _ranked_wheels(self) -> list[Node]:
        wheels = {node.id: node for node in self._wheels()}
        cycle_of: dict[str, list[Node]] = {}
        for package_id, package in self._inventory.packages.items():
            cycle = [wheels[member] for member in (package_id, *package.cycle) if member in wheels]
            for node in cycle:
                cycle_of[node.id] = cycle
        return cycles.ranked(wheels.values(), cycle_of)

    def _pruned(self) -> tuple[list[Weight], list[Weight]]:
        settings = self._settings.model_copy(update={"prune_gpus": True})
        loose = []
        cut = []
        counted = set()  # The packages of a cycle share a directory.
        for node in self._wheels():
            unwanted, files = gpus.pruning(node, settings, self._cuda)
            loose.append(Weight())
            cut.append(Weight())
            for file in _files(self._site(node.id)) if node.facts.cubins else ():
                if archives.cubin_architecture(file) in unwanted and file not in counted:
                    counted.add(file)
                    with open(file, "rb") as stream:
                        loose[-1].add(stream, 0, os.path.getsize(file))
            for file in files:
                _weigh_cuts(Path(self._site(node.id), file), unwanted, cut[-1])
        return loose, cut

    def _what_trim_does(self) -> Trim:
        """Puts the plan's choices in terms of store paths, as nix/lib/image-trim.nix does."""
        inventory = self._inventory
        has_toolkit = any(tool != inventory.compilers for tool in inventory.toolchain)
        left_out = trim.unused_libraries(self._nodes, self._settings.system_libraries)
        stripped = [f"{inventory.python}/*"]
        if inventory.compilers in inventory.toolchain:
            left_out += [inventory.compilers + glob for glob in data.system().trimmed_of_compilers]
            stripped.append(f"{inventory.compilers}/*")
        links = {}
        chosen = trim.of_packages(self._ranked_wheels(), has_toolkit)
        for package_id, trimmed in chosen.items():
            site = self._site(package_id)
            left_out += [f"{site}/{path}" for path in trimmed.left_out]
            stripped += [f"{site}/{path}" for path in trimmed.stripped]
            for path, winner in trimmed.shadowed.items():
                if self._site(winner) != site:
                    links[f"{site}/{path}"] = f"{self._site(winner)}/{path}"
        return Trim.of(left_out, stripped, links)


def _files(path: str) -> Iterator[str]:
    if os.path.isfile(path):
        yield path
    for directory, _, names in os.walk(path):
        for name in sorted(names):
            if not os.path.islink(file := f"{directory}/{name}"):
                yield file


def _weigh_cuts(file: Path, unwanted: Sequence[str], weight: Weight) -> None:
    if not file.is_file():  # An override has replaced the wheel.
        return
    with file.open("rb") as stream:
        cuts = []
        for section in fatbin.sections_to_cut(stream):
            cuts += fatbin.cuts(stream, *section, unwanted)
        for binary, kept in cuts:
            for entry in binary.entries:
                if entry not in kept:
                    weight.add(stream, entry.start, entry.size)
