"""Runs nvcc for the wanted GPUs only. A source build copies this file and calls `main`."""

import os
import re
import sys


def narrow(arguments: list[str], gpus: list[str]) -> list[str]:
    """Keeps the -gencode flags that are for a wanted GPU, and adds one for each GPU left out."""
    wanted = {gpu.removeprefix("sm_").rstrip("af"): gpu.removeprefix("sm_") for gpu in gpus}
    joined = "\0".join(arguments)
    flag = re.compile(r"(?:-gencode|--generate-code)[=\0]arch=compute_(\d+)[af]?,[^\0]*\0?")
    listed = set(flag.findall(joined))
    if not listed:
        return arguments
    kept = flag.sub(lambda match: match[0] if match[1] in wanted else "", joined)
    added = [
        f"-gencode=arch=compute_{arch},code=sm_{arch}"
        for number, arch in wanted.items()
        if number not in listed
    ]
    return [argument for argument in kept.split("\0") if argument] + added


def main(gpus: list[str]) -> None:
    nvcc = os.path.join(os.environ["CUDA_HOME"], "bin/nvcc")
    os.execv(nvcc, [nvcc, *narrow(sys.argv[1:], gpus)])
