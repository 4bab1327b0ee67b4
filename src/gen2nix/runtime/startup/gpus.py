"""Asks the driver which GPUs the host has, without starting CUDA, which a fork cannot use."""

import ctypes
import sys
from functools import cache
from typing import Any, NamedTuple

from . import settings

_NAME_SIZE = 96  # NVML promises no longer name.


class Host(NamedTuple):
    driver: str  # This is the driver's branch, such as "580".
    gpus: dict[str, int]  # Each model has its compute capability, such as 90.


@cache
def host() -> Host | None:
    """Returns None if there is no GPU, or the driver does not answer."""
    try:
        nvml = ctypes.CDLL("libnvidia-ml.so.1")
        _call(nvml.nvmlInit_v2)
        try:
            found = _ask(nvml)
        finally:
            nvml.nvmlShutdown()
    except (AttributeError, OSError):
        return None
    return found if found.gpus else None


def _call(function: Any, *arguments: object) -> None:
    if status := function(*arguments):
        raise OSError(f"{function.__name__} gave {status}")


def _ask(nvml: Any) -> Host:
    text = ctypes.create_string_buffer(_NAME_SIZE)
    count, major, minor = ctypes.c_uint(), ctypes.c_int(), ctypes.c_int()
    device = ctypes.c_void_p()
    gpus = {}
    _call(nvml.nvmlDeviceGetCount_v2, ctypes.byref(count))
    for index in range(count.value):
        _call(nvml.nvmlDeviceGetHandleByIndex_v2, index, ctypes.byref(device))
        _call(nvml.nvmlDeviceGetName, device, text, _NAME_SIZE)
        capability = ctypes.byref(major), ctypes.byref(minor)
        _call(nvml.nvmlDeviceGetCudaComputeCapability, device, *capability)
        gpus[text.value.decode()] = 10 * major.value + minor.value
    _call(nvml.nvmlSystemGetDriverVersion, text, _NAME_SIZE)
    return Host(text.value.decode().partition(".")[0], gpus)


def _is_named(chip: int) -> bool:
    for name in settings["prunedFor"]:
        named = int(name.removeprefix("sm_").rstrip("af"))
        is_in_family = name.endswith("f") and named // 10 == chip // 10 and named <= chip
        if named == chip or is_in_family:
            return True
    return False


def warn_if_pruned(_module: Any) -> None:
    _warn_once()


@cache
def _warn_once() -> None:
    """Speaks up early, since a server may catch the error that follows, or get it in a worker."""
    found = host()
    if found is None or any(map(_is_named, found.gpus.values())):
        return
    models = ", ".join(f"{name} (sm_{chip})" for name, chip in found.gpus.items())
    kept = ", ".join(settings["prunedFor"])
    print(
        f"gen2nix: warning: `prune-gpus` kept only the kernels for {kept}, and this host has "
        f'{models}. Kernels may fail with "no kernel image is available". Add that GPU to the '
        "`gpus` setting.",
        file=sys.stderr,
    )
