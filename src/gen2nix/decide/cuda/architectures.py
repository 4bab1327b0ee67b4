"""NVIDIA's rules on which code runs on which chip."""

import re
from typing import NamedTuple

from gen2nix.model.text import numbers

# This names one chip of each generation that CUDA 12 and 13 both serve.
COMMON = ("sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_103", "sm_120", "sm_121")

# Jetson's chips stand apart from their generations, as in torch's table DEVICE_REQUIREMENT.
_JETSON = {53, 62, 72, 87, 110}
_RENAMED = {101: 110}
# From this release on, Jetson shares the machine code of Arm servers.
_UNIFIED = (13, 2)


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

    def __str__(self) -> str:
        return f"{self.kind}_{self.major}{self.minor}{self.suffix}"

    @property
    def capability(self) -> str:
        return f"{self.major}.{self.minor}"

    @property
    def chip(self) -> int:
        number = 10 * self.major + self.minor
        return _RENAMED.get(number, number)

    def runs_on(self, gpu: "Code", release: str | None = None) -> bool:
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
