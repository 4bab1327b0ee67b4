"""A mock of FlashInfer, whose kernels return the version of the CUDA runtime."""

from support.wheels import wheel


def flashinfer(version, *, looks_in="env.FLASHINFER_AOT_DIR", requires=()):
    """Returns a wheel with as much of FlashInfer as `precompile` leans on."""
    core = f"""
from __future__ import annotations
import pathlib, subprocess, types
from . import env
specs = {{}}
jit_spec_registry = types.SimpleNamespace(get_all_specs=lambda: specs)

class Spec:
    def __init__(self, name):
        self.name = name
        self.jit_library_path = pathlib.Path.home() / f"{{name}}.so"
        self.is_aot = self.get_library_path().exists()
    def get_library_path(self):
        return {looks_in} / self.name / f"{{self.name}}.so"
    def build(self, verbose):
        code = "#include <cuda_runtime.h>\\nint f() {{ int version; cudaRuntimeGetVersion(&version); return version; }}"
        flags = f"-shared -fPIC -I$CUDA_HOME/include -L$CUDA_HOME/lib64 -lcudart -o {{self.jit_library_path}}"
        subprocess.run(f"$CC -xc - {{flags}}", input=code.encode(), shell=True, check=True)

def gen_jit_spec(name, sources):
    return specs.setdefault(name, Spec(name))

def _gen_prefill_module(backend: str, width: int, is_paged: bool):
    return gen_jit_spec(f"prefill_{{width}}_{{backend}}" + ("_paged" if is_paged else ""), [])
"""
    files = {
        "flashinfer/__init__.py": "",
        "flashinfer/aot.py": "from .jit import core\ndef register_default_modules(): pass",
        "flashinfer/data/aot/shipped/shipped.so": "",
        "flashinfer/jit/__init__.py": "",
        "flashinfer/jit/core.py": core,
        "flashinfer/jit/env.py": "import pathlib\nFLASHINFER_AOT_DIR = MOVED = pathlib.Path(__file__).resolve().parents[1] / 'data/aot'",
        "flashinfer/jit/utils.py": "filename_safe_dtype_map = {}",
    }
    return wheel("flashinfer-python", files, version=version, requires=requires)
