"""Judges each fat binary of each package against a GPU."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Literal, NamedTuple

from gen2nix.decide.cuda.architectures import Code
from gen2nix.model.facts import ElfFile, Facts

Status = Literal["native", "ptx", "jit", "missing", "pruned", "unused", "unknown"]


class Gap(NamedTuple):
    package: str
    file: str
    target: str
    kernels: int  # This counts the fat binaries without code for the target.


class Gpu(NamedTuple):
    """A GPU, with all else that decides which code runs on it."""

    target: str
    release: str | None = None  # The environment is of this CUDA release.
    compiles_ptx: bool = True  # A driver that is older than the release does not.

    def runs(self, codes: Sequence[Code]) -> bool:
        gpu = Code.parse(self.target)
        usable = (code for code in codes if self.compiles_ptx or code.kind != "compute")
        return any(code.runs_on(gpu, self.release) for code in usable)


def _sets(file: ElfFile) -> list[tuple[list[Code], int]]:
    return [([Code.parse(word) for word in key.split()], n) for key, n in file.kernels.items()]


def _lacks_sibling(codes: list[Code], gpu: Gpu) -> bool:
    """Tells whether a fat binary serves only earlier chips of this GPU's generation.

    Code will pick it and fail. One for other generations is a special case, and is passed over.
    """
    own = Code.parse(gpu.target)
    has_earlier = any(code.major == own.major and code.minor <= own.minor for code in codes)
    return has_earlier and not gpu.runs(codes)


def package_gaps(package: str, facts: Facts, gpu: Gpu) -> list[Gap]:
    files = {file.path: _sets(file) for file in facts.elf if file.kernels}
    # NVIDIA's own libraries pick kernels chip by chip, and keep some in a format of their own.
    is_nvidias = facts.shim is not None
    has_nothing = not any(gpu.runs(codes) for sets in files.values() for codes, _ in sets)
    found = []
    for path, sets in files.items():
        count = 0 if is_nvidias else sum(n for codes, n in sets if _lacks_sibling(codes, gpu))
        generations = {code.major for codes, _ in sets for code in codes if not code.suffix}
        is_general = len(generations) > 1
        runs = any(gpu.runs(codes) for codes, _ in sets)
        if not runs and (is_general or (has_nothing and not is_nvidias)):
            count = sum(n for _, n in sets)
        if count:
            found.append(Gap(package, path, gpu.target, count))
    return found


def gaps(
    packages: Mapping[str, Facts], targets: Sequence[str], release: str | None = None
) -> list[Gap]:
    pairs = product(sorted(packages), (Gpu(target, release) for target in targets))
    return [gap for name, gpu in pairs for gap in package_gaps(name, packages[name], gpu)]


def status(facts: Facts, target: str, release: str | None = None, *, jit: bool) -> Status:
    gpu = Gpu(target, release)
    if package_gaps("", facts, gpu):
        return "missing"
    sets = [codes for file in facts.elf for codes, _ in _sets(file)]
    sets += [[Code.parse(word)] for word in facts.cubins]
    running = {code.kind for codes in sets for code in codes if gpu.runs([code])}
    if jit:
        return "jit"
    if running:
        return "native" if "sm" in running else "ptx"
    return "unknown" if facts.shim else "unused"


def lost(pruned: Mapping[str, Sequence[str]], gpu: Gpu) -> list[str]:
    """Names the packages from which `prune-gpus` took kernels that the GPU could run."""
    return [name for name, codes in pruned.items() if gpu.runs(list(map(Code.parse, codes)))]
