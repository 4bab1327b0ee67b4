"""Python code that names the library of NVIDIA's driver."""

CUDA = "libcuda.so.1"
OPENS = f'import ctypes\ndef start(): return ctypes.CDLL("{CUDA}")\n'
# The CPU wheel of onnxruntime has this shape: only a tool beside the library names the driver.
ASIDE = {"runtime/__init__.py": "", "runtime/tools/tune.py": OPENS}
