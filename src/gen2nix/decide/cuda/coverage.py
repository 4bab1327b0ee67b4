"""Works out which kernels run on which GPUs, by NVIDIA's rules."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from gen2nix.model.facts import ElfFile, Facts
from gen2nix.model.text import numbers

# The list has one chip of each generation that CUDA 12 and 13 both serve.
COMMON_GPUS = ("sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_103", "sm_120", "sm_121")

# Jetson's chips stand apart from their generations, as in torch's table DEVICE_REQUIREMENT.
_JETSON = {53, 62, 72, 87, 110}
_RENAMED = {101: 110}
# From this release on, Jetson shares the machine code of Arm servers.
_UNIFIED = (13, 2)

Status = Literal["native", "ptx", "jit", "missing", "pruned", "unused", "unknown", "unbuilt"]


class GpuCode(NamedTuple):
    """sm_90a is machine code, compute_90 is PTX, and lto_90 is linked at run time."""

    kind: str
    major: int
    minor: int
    suffix: str  # "a" limits the code to this chip, and "f" to this family.

    @classmethod
    def parse(cls, text: str) -> "GpuCode":
        match = re.fullmatch(r"([a-z]+)_(\d+)([af]?)", text)
        if match is None:
            raise ValueError(f"{text!r} is no architecture")
        major, minor = divmod(int(match[2]), 10)
        return cls(match[1], major, minor, match[3])

    def __str__(self) -> str:
        return f"{self.kind}_{self.major}{self.minor}{self.suffix}"

    @property
    def capability(self) -> str:
        return f"{self.major}.{self.minor}"

    @property
    def chip(self) -> int:
        number = 10 * self.major + self.minor
        return _RENAMED.get(number, number)

    def runs_on(self, gpu: "GpuCode", release: str | None = None) -> bool:
        """`release` is the CUDA release that compiled the code."""
        if self.chip == gpu.chip:
            return True
        if self.kind != "sm" and not self.suffix:
            return (self.major, self.minor) <= (gpu.major, gpu.minor)
        if self.suffix == "a" or self.chip in _JETSON:
            return False
        if gpu.chip in _JETSON and numbers(release or "") < _UNIFIED:
            return False
        return self.chip // 10 == gpu.chip // 10 and self.chip <= gpu.chip


class Gap(NamedTuple):
    package: str
    file: str
    target: str
    kernels: int  # So many fat binaries have no code for the target.


class Gpu(NamedTuple):
    """A GPU, with all else that decides which code runs on it."""

    target: str
    release: str | None = None  # The environment is of this CUDA release.
    compiles_ptx: bool = True  # A driver that is older than the release does not.

    def runs(self, codes: Sequence[GpuCode]) -> bool:
        gpu = GpuCode.parse(self.target)
        usable = (code for code in codes if self.compiles_ptx or code.kind != "compute")
        return any(code.runs_on(gpu, self.release) for code in usable)


class _FatBinaries(NamedTuple):
    """The fat binaries of one file that have code for the same architectures."""

    codes: list[GpuCode]
    number: int


def _fat_binaries(file: ElfFile) -> list[_FatBinaries]:
    groups = []
    for architectures, number in file.kernels.items():
        codes = [GpuCode.parse(word) for word in architectures.split()]
        groups.append(_FatBinaries(codes, number))
    return groups


def _codes(file: ElfFile) -> list[GpuCode]:
    """Returns every architecture for which the file has any code."""
    codes = []
    for group in _fat_binaries(file):
        codes += group.codes
    return codes


def _lacks_sibling(codes: list[GpuCode], gpu: Gpu) -> bool:
    """Tells whether a fat binary serves only earlier chips of this GPU's generation.

    Code will pick it and fail. One for other generations is a special case, and is passed over.
    """
    target = GpuCode.parse(gpu.target)
    has_earlier = any(code.major == target.major and code.minor <= target.minor for code in codes)
    return has_earlier and not gpu.runs(codes)


def package_gaps(package: str, facts: Facts, gpu: Gpu) -> list[Gap]:
    files = {file.path: file for file in facts.elf if file.kernels}
    # NVIDIA's own libraries pick kernels chip by chip, and keep some in a format of their own.
    is_from_nvidia = facts.shim is not None
    nothing_runs = not any(gpu.runs(_codes(file)) for file in files.values())
    file_gaps = []
    for path, file in files.items():
        codes = _codes(file)
        generations = {code.major for code in codes if not code.suffix}
        must_run = len(generations) > 1 or (nothing_runs and not is_from_nvidia)
        groups = _fat_binaries(file)
        if must_run and not gpu.runs(codes):
            missing = sum(group.number for group in groups)
        elif is_from_nvidia:
            missing = 0
        else:
            missing = sum(group.number for group in groups if _lacks_sibling(group.codes, gpu))
        if missing:
            file_gaps.append(Gap(package, path, gpu.target, missing))
    return file_gaps


def gaps(
    packages: Mapping[str, Facts], targets: Sequence[str], release: str | None = None
) -> list[Gap]:
    all_gaps = []
    for name in sorted(packages):
        for target in targets:
            all_gaps += package_gaps(name, packages[name], Gpu(target, release))
    return all_gaps


def status(facts: Facts, target: str, release: str | None = None, *, jit: bool) -> Status:
    gpu = Gpu(target, release)
    if package_gaps("", facts, gpu):
        return "missing"
    if jit:
        return "jit"
    codes = [GpuCode.parse(word) for word in facts.cubins]
    for file in facts.elf:
        codes += _codes(file)
    running_kinds = {code.kind for code in codes if gpu.runs([code])}
    if running_kinds:
        return "native" if "sm" in running_kinds else "ptx"
    return "unknown" if facts.shim else "unused"


def lost(pruned: Mapping[str, Sequence[str]], gpu: Gpu) -> list[str]:
    """Names the packages from which `prune-gpus` took kernels that the GPU could run."""
    names = []
    for name, architectures in pruned.items():
        if gpu.runs([GpuCode.parse(word) for word in architectures]):
            names.append(name)
    return names
