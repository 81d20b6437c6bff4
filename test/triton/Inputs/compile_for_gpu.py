"""Compiles the kernels for a real GPU, which need not be there, and saves their binaries.

usage: compile_for_gpu.py ARCHITECTURE FOLDER KERNEL...
"""

import pathlib
import sys

import gputaint.triton
import kernels
import triton
from triton.backends.compiler import GPUTarget

PARAMETERS = {
    "add": ("*fp32 *fp32 *fp32 i32", 256),
    "softmax": ("*fp32 *fp32 i32", 256),
    "matmul": ("*fp16 *fp16 *fp16 i32 i32", 32),
}

architecture, folder, *names = sys.argv[1:]
is_cuda = architecture.startswith("sm_")
target = (
    GPUTarget("cuda", int(architecture[3:]), 32) if is_cuda else GPUTarget("hip", architecture, 64)
)
pathlib.Path(folder).mkdir(parents=True, exist_ok=True)

gputaint.triton.install()
for name in names:
    function = getattr(kernels, name)
    types, block = PARAMETERS[name]
    signature = dict(zip(function.arg_names, [*types.split(), "constexpr"], strict=True))
    # A launch would tell the compiler the same of its arguments.
    known = {
        (index,): [["tt.divisibility", 16]]
        + ([["tt.pointer_range", 32]] if kind[0] == "*" and not is_cuda else [])
        for index, kind in enumerate(types.split())
    }
    source = triton.compiler.ASTSource(function, signature, {function.arg_names[-1]: block}, known)
    kernel = triton.compile(source, target)
    pathlib.Path(folder, name).write_bytes(kernel.kernel)
    print(name, "has the key", kernel.hash)
