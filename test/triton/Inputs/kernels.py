"""The kernels that several tests launch or compile."""

import triton
import triton.language as tl


@triton.jit
def add(x, y, out, size, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = offsets < size
    total = tl.load(x + offsets, mask=inside) + tl.load(y + offsets, mask=inside)
    tl.store(out + offsets, total, mask=inside)


@triton.jit
def softmax(x, out, columns, BLOCK: tl.constexpr):
    inside = tl.arange(0, BLOCK) < columns
    offsets = tl.program_id(0) * columns + tl.arange(0, BLOCK)
    row = tl.load(x + offsets, mask=inside, other=-float("inf"))
    powers = tl.exp(row - tl.max(row))
    tl.store(out + offsets, powers / tl.sum(powers), mask=inside)


@triton.jit
def matmul(a, b, out, width, depth, TILE: tl.constexpr):
    """On NVIDIA this uses `cp.async`, `ldmatrix` and `mma`, and on AMD `mfma`."""
    lanes = tl.arange(0, TILE)
    rows = (tl.program_id(0) * TILE + lanes)[:, None]
    columns = (tl.program_id(1) * TILE + lanes)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, depth, TILE):
        left = tl.load(a + rows * depth + (start + lanes)[None, :])
        right = tl.load(b + (start + lanes)[:, None] * width + columns)
        total = tl.dot(left, right, total)
    tl.store(out + rows * width + columns, total.to(tl.float16))
