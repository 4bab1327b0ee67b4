"""NVIDIA's rules on which code runs on which chip."""

import re
from collections.abc import Sequence
from typing import NamedTuple

# This names one chip of each generation that CUDA 12 and 13 both serve.
COMMON = ("sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_103", "sm_120", "sm_121")


class Code(NamedTuple):
    """sm_90a is machine code, compute_90 is PTX, and lto_90 is linked at run time."""

    kind: str
    major: int
    minor: int
    suffix: str  # "a" limits the code to this chip, and "f" to this family.

    @classmethod
    def parse(cls, text: str) -> "Code":
        match = re.fullmatch(r"([a-z]+)_(\d+)([af]?)", text)
        if match is None:
            raise ValueError(f"{text!r} is no architecture")
        return cls(match[1], *divmod(int(match[2]), 10), match[3])

    def runs_on(self, gpu: "Code") -> bool:
        if self.suffix == "a":
            return (self.major, self.minor) == (gpu.major, gpu.minor)
        if self.kind == "sm" or self.suffix == "f":
            return self.major == gpu.major and self.minor <= gpu.minor
        return (self.major, self.minor) <= (gpu.major, gpu.minor)


def build_variables(gpus: Sequence[str]) -> dict[str, str]:
    """Returns the architecture lists that run-time compilers and source builds read."""
    if not gpus:
        return {}
    codes = sorted(map(Code.parse, set(gpus)))
    return {
        "CUDAARCHS": ";".join(f"{c.major}{c.minor}{c.suffix}" for c in codes),
        # From Hopper on, FlashInfer's kernels use the instructions of the very chip.
        "FLASHINFER_CUDA_ARCH_LIST": " ".join(
            f"{c.major}.{c.minor}{c.suffix or 'a' * (c.major >= 9)}" for c in codes
        ),
        "NVTE_CUDA_ARCHS": ";".join(f"{c.major}{c.minor}" for c in codes),
        "TORCH_CUDA_ARCH_LIST": ";".join(f"{c.major}.{c.minor}{c.suffix}" for c in codes),
    }
