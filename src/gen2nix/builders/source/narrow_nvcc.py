"""Runs nvcc for the wanted GPUs only. A source build copies this file and calls `main`."""

import os
import re
import sys
from typing import NamedTuple

_OPTIONS = ("-gencode", "--generate-code")
_CODE = re.compile(r"(sm|compute|lto)_(\d+)(\d)([af]?)")
_THOR = (10, 1)  # This Jetson chip is no member of sm_100's family.


class Flag(NamedTuple):
    """A -gencode flag, or a wanted GPU."""

    chip: tuple[int, int]
    suffix: str  # "a" limits the code to this chip, and "f" to this family.
    is_ptx: bool


def narrow(arguments: list[str], gpus: list[str]) -> list[str]:
    """Keeps the -gencode flags that serve a wanted GPU, and adds one where the file allows it."""
    others: list[str] = []
    listed: dict[str, Flag] = {}
    remaining = iter(arguments)
    for argument in remaining:
        whole = f"{argument}={next(remaining, '')}" if argument in _OPTIONS else argument
        if whole.partition("=")[0] in _OPTIONS and _CODE.search(whole):
            listed[whole] = _parse(whole)
        else:
            others.append(whole)
    chosen = [flag for gpu in gpus for flag in _choose(gpu, listed)]
    # A file for other GPUs alone must still compile, so it keeps its own flags.
    return [*others, *dict.fromkeys(chosen)] if chosen else arguments


def _parse(text: str) -> Flag:
    codes = _CODE.findall(text)
    machine = [code for code in codes if code[0] != "compute"]
    _, major, minor, _ = (machine or codes)[0]
    return Flag((int(major), int(minor)), max(code[3] for code in codes), not machine)


def _choose(name: str, listed: dict[str, Flag]) -> list[str]:
    gpu, number = _parse(name), name.removeprefix("sm_")
    own = f"-gencode=arch=compute_{number},code=sm_{number}"
    exact = {text: flag for text, flag in listed.items() if flag.chip == gpu.chip}
    if not all(flag.is_ptx for flag in exact.values()):
        # torch has no name for a family, so it lists the plain chip where `gpus` has one.
        plain = Flag(gpu.chip, "", is_ptx=False)
        return [own if gpu.suffix == "f" and it == plain else text for text, it in exact.items()]

    earlier = {text: flag for text, flag in listed.items() if flag.chip <= gpu.chip}
    family = [
        text for text, it in earlier.items() if it.suffix == "f" and it.chip[0] == gpu.chip[0]
    ]
    if family and not exact and gpu.chip != _THOR:
        nearest = max(listed[text].chip for text in family)
        return [text for text in family if listed[text].chip == nearest]
    # Plain code compiles for every later chip, and a file for several generations is general.
    generations = {flag.chip[0] for flag in listed.values() if not flag.suffix}
    is_portable = len(generations) > 1 or any(not flag.suffix for flag in earlier.values())
    has_suffix = any(flag.suffix for flag in exact.values())
    return [*exact, own] if is_portable and not has_suffix else list(exact)


def main(gpus: list[str]) -> None:
    nvcc = os.path.join(os.environ["CUDA_HOME"], "bin/nvcc")
    os.execv(nvcc, [nvcc, *narrow(sys.argv[1:], gpus)])
