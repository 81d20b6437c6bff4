"""Passes a pattern through shared and global memory, and then looks for what is left of it."""

import gc

import gputaint.triton
import numpy as np
import triton
import triton.language as tl
from device_array import DeviceArray
from triton.experimental import gluon
from triton.experimental.gluon import language as gl

PATTERN = np.float32(1234.5)


@gluon.jit
def copy_shared_memory(out, LANES: gl.constexpr):
    """Triton's own language cannot read shared memory that the kernel has not written."""
    layout: gl.constexpr = gl.BlockedLayout([1], [LANES], [4], [0])
    shared = gl.allocate_shared_memory(gl.float32, [256], gl.SwizzledSharedLayout(1, 1, 1, [0]))
    gl.store(out + gl.arange(0, 256, layout), shared.load(layout))


@triton.jit
def maximum(x, out):
    """The warps exchange their maxima through shared memory."""
    tl.store(out, tl.max(tl.load(x + tl.arange(0, 256))))


def report(place, array):
    print(place, "has", "some" if PATTERN in array.numpy() else "none", "left")


gputaint.triton.install()
# This memory is allocated before the first kernel is loaded.
secret = DeviceArray.from_numpy(np.full(256, PATTERN))
result, seen = DeviceArray.empty((1,), np.float32), DeviceArray.empty((256,), np.float32)
maximum[(1,)](secret, result)
lanes = triton.runtime.driver.active.get_current_target().warp_size
copy_shared_memory[(1,)](seen, lanes)
assert result.numpy()[0] == PATTERN
report("shared memory", seen)

address = secret.data_ptr()
del secret
# Triton's compiler has left a cycle of references to the arguments.
gc.collect()
reused = DeviceArray.empty((256,), np.float32)
assert reused.data_ptr() == address
report("freed memory", reused)
