"""Prints, as JSON, what the driver says and whether a kernel runs. Any Python can run this file."""

import ctypes
import importlib
import importlib.util
import json
from typing import Any

# The numbers of two attributes of a device in cuda.h.
_CAPABILITY_MAJOR = 75
_CAPABILITY_MINOR = 76
_PTX = b"""
.version 6.0
.target sm_50
.address_size 64
.visible .entry answer(.param .u64 where) {
  .reg .u64 address;
  ld.param.u64 address, [where];
  st.global.u32 [address], 42;
  ret;
}
"""


class DriverError(Exception):
    pass


def probe(report: dict[str, Any]) -> None:
    driver = ctypes.CDLL("libcuda.so.1")
    with open("/proc/self/maps") as maps:
        mapping = next(line for line in maps if "/libcuda" in line)
    report["driver"] = mapping.split(None, 5)[5].strip()

    def call(name: str, *arguments: object) -> None:
        if status := getattr(driver, name)(*arguments):
            text = ctypes.c_char_p()
            driver.cuGetErrorName(status, ctypes.byref(text))
            raise DriverError(f"{name} gave {(text.value or b'error').decode()} ({status})")

    def number(name: str, *arguments: object) -> int:
        value = ctypes.c_int()
        call(name, ctypes.byref(value), *arguments)
        return value.value

    def handle(name: str, *arguments: object) -> ctypes.c_void_p:
        value = ctypes.c_void_p()
        call(name, ctypes.byref(value), *arguments)
        return value

    call("cuInit", 0)
    version = number("cuDriverGetVersion")
    report["cuda"] = f"{version // 1000}.{version % 1000 // 10}"
    report["gpus"] = []
    for device in range(number("cuDeviceGetCount")):
        name = ctypes.create_string_buffer(256)
        call("cuDeviceGetName", name, len(name), device)
        major = number("cuDeviceGetAttribute", _CAPABILITY_MAJOR, device)
        minor = number("cuDeviceGetAttribute", _CAPABILITY_MINOR, device)
        report["gpus"].append({"name": name.value.decode(), "target": f"sm_{major}{minor}"})

    call("cuCtxSetCurrent", handle("cuDevicePrimaryCtxRetain", 0))
    kernel = handle("cuModuleGetFunction", handle("cuModuleLoadData", _PTX), b"answer")
    memory = handle("cuMemAlloc_v2", ctypes.c_size_t(4))
    parameters = (ctypes.c_void_p * 1)(ctypes.addressof(memory))
    call("cuLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, None, parameters, None)
    if number("cuMemcpyDtoH_v2", memory, ctypes.c_size_t(4)) != 42:
        raise DriverError("the kernel ran and gave a wrong result")
    report["launched"] = ["a PTX kernel"]

    if importlib.util.find_spec("torch"):
        torch = importlib.import_module("torch")
        if torch.version.cuda:
            ones = torch.ones(2, 2, device="cuda")
            if (ones @ ones).sum().item() != 8:
                raise DriverError("torch's matrix product gave a wrong result")
            report["launched"].append("torch's matrix product")


if __name__ == "__main__":
    result: dict[str, Any] = {}
    try:
        probe(result)
    except Exception as error:
        result["error"] = str(error)
    print(json.dumps(result))
