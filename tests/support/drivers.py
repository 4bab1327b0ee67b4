"""Python code that names the library of NVIDIA's driver, and a mock of its NVML."""

from support.wheels import compile_c

CUDA = "libcuda.so.1"
OPENS = f'import ctypes\ndef start(): return ctypes.CDLL("{CUDA}")\n'
# The CPU wheel of onnxruntime has this shape: only a tool beside the library names the driver.
ASIDE = {"runtime/__init__.py": "", "runtime/tools/tune.py": OPENS}

# This NVML reports the GPU that the variable MOCK_GPU describes, as in "580.1 9 0 H100".
NVML = """
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static char driver[32], name[32];
static int major, minor;
int nvmlInit_v2(void) {
  char *text = getenv("MOCK_GPU");
  return !text || sscanf(text, "%31s %d %d %31s", driver, &major, &minor, name) != 4;
}
int nvmlShutdown(void) { return 0; }
int nvmlSystemGetDriverVersion(char *out, unsigned size) { return !strcpy(out, driver); }
int nvmlDeviceGetCount_v2(unsigned *count) { *count = 2; return 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device) { *device = name; return 0; }
int nvmlDeviceGetName(void *device, char *out, unsigned size) { return !strcpy(out, device); }
int nvmlDeviceGetCudaComputeCapability(void *device, int *high, int *low) {
  *high = major; *low = minor; return 0;
}
"""


def host_with(directory, gpu):
    """Puts a driver into the directory, and returns the variables of a host with that GPU."""
    library = directory / "libnvidia-ml.so.1"
    if not library.exists():
        directory.mkdir(exist_ok=True)
        library.write_bytes(compile_c(NVML, name=library.name))
    return {"GEN2NIX_DRIVER_PATH": str(directory), "MOCK_GPU": gpu}
