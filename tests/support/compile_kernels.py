"""Compiles a Triton and a cuda-tile kernel for named GPUs. The vLLM environment runs this."""

import io

import cuda.tile as ct
import triton
import triton.language as tl
from cuda.tile import compilation
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def double(values):
    pointers = values + tl.arange(0, 16)
    tl.store(pointers, tl.load(pointers) * 2)


@ct.kernel
def double_tile(values):
    ct.store(values, (0,), ct.load(values, (0,), (16,)) * 2)


compiled = triton.compile(ASTSource(double, {"values": "*fp32"}), target=GPUTarget("cuda", 90, 32))
print("triton", compiled.asm["cubin"][1:4].decode())

array = compilation.ArrayConstraint(
    ct.float32,
    1,
    index_dtype=ct.int32,
    stride_lower_bound_incl=0,
    alias_groups=(),
    may_alias_internally=False,
)
signature = compilation.KernelSignature([array], compilation.CallingConvention.cutile_python_v1())
cubin = io.BytesIO()
compilation.export_kernel(double_tile, [signature], cubin, gpu_code="sm_100", output_format="cubin")
print("cuda-tile", cubin.getvalue()[1:4].decode())
