"""The ways of launching a kernel that gputaint's driver must handle as Triton's own does."""

import ctypes

import gputaint
import gputaint.triton
import kernels
import numpy as np
import pytest
import triton
import triton.language as tl
from device_array import DeviceArray
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.tools.tensor_descriptor import TensorDescriptor


@triton.jit
def nothing():
    pass


# This stands for what a launch before install() would have left. Launches fail if it stays.
kernels.add.device_caches[0] = None
compiled_early = triton.compile(
    triton.compiler.ASTSource(nothing, {}), triton.backends.compiler.GPUTarget("hip", "gfx942", 64)
)
gputaint.triton.install()


def zeros(size, dtype=np.float32):
    return DeviceArray.from_numpy(np.zeros(size, dtype))


def test_arguments_of_each_type():
    @triton.jit
    def echo(out, small, large, real, flag, pair, absent, half: tl.float16, brain: tl.bfloat16):
        values = (small, large, real, flag, pair[0], tl.load(pair[2][0]), half, brain)
        for index in tl.static_range(8):
            tl.store(out + index, values[index].to(tl.float64))

    out, inner = zeros(8, np.float64), DeviceArray.from_numpy(np.float32([9]))
    echo[(1,)](out, -7, 1 << 40, 0.25, True, (5, 1, (inner,)), None, 1.5, -2.0)
    assert list(out.numpy()) == [-7, 1 << 40, 0.25, 1, 5, 9, 1.5, -2]


def test_tensor_descriptor():
    @triton.jit
    def double(tiles):
        tiles.store([0, 0], 2 * tiles.load([0, 0]))

    values = np.arange(48, dtype=np.float32).reshape(3, 16)
    array = DeviceArray.from_numpy(values)
    double[(1,)](TensorDescriptor(array, [3, 12], [16, 1], [4, 16]))
    values[:, :12] *= 2
    assert (array.numpy() == values).all()


def test_empty_and_bad_launches():
    ones, out = DeviceArray.from_numpy(np.ones(16, np.float32)), zeros(16)
    kernels.add[(0,)](ones, ones, out, 16, BLOCK=16)
    with pytest.raises(ValueError, match="cannot have the grid"):
        kernels.add[(1 << 32,)](ones, ones, out, 16, BLOCK=16)
    host = (ctypes.c_float * 32)()
    on_host = DeviceArray(ctypes.addressof(host) + 15 & ~15, (16,), np.float32, host)
    with pytest.raises(ValueError, match=r"parameter 1 of kernel 'add' .* cannot reach"):
        kernels.add[(1,)](ones, on_host, out, 16, BLOCK=16)
    assert not out.numpy().any()


def test_kernel_from_before_install():
    with pytest.raises(gputaint.FrameworkError, match="'nothing' was compiled before"):
        compiled_early[(1, 1, 1)]()


def test_autotuner_and_cooperative_launch():
    tuned = triton.autotune([triton.Config({"BLOCK": size}) for size in (16, 32)], [])(kernels.add)
    ones, out = DeviceArray.from_numpy(np.ones(16, np.float32)), zeros(16)
    tuned[(1,)](ones, ones, out, 16, launch_cooperative_grid=True)
    assert tuned.best_config.kwargs == {"BLOCK": 16}
    assert (out.numpy() == 2).all()


def test_product_of_floats():
    """By default this multiplies with 10 bits of each fraction, which is enough for integers."""
    values = np.arange(1024, dtype=np.float32).reshape(32, 32) % 13
    left, right, out = *map(DeviceArray.from_numpy, (values, values)), zeros((32, 32))
    gputaint.mark(left[3][4], "key")
    kernels.matmul[(1, 1)](left, right, out, 32, 32, TILE=32)
    assert gputaint.count(out) == gputaint.count(out[3]) == 32 * 4
    gputaint.declassify(out)
    assert (out.numpy() == (values @ values).astype(np.float16)).all()


def test_print_and_assert(capfd):
    @triton.jit
    def show(source):
        tl.device_assert(tl.load(source) > 0, "not positive")
        tl.device_print("value", tl.load(source))

    source = DeviceArray.from_numpy(np.int32([42]))
    show[(1,)](source, num_warps=1, debug=True)
    source.numpy()
    ctypes.CDLL(None).fflush(None)
    assert "value: 42" in capfd.readouterr().out


def test_more_shared_memory_than_a_kernel_gets_unasked():
    @gluon.jit
    def stage(source, out, LANES: gl.constexpr):
        layout: gl.constexpr = gl.BlockedLayout([1], [LANES], [4], [0])
        rows = gl.allocate_shared_memory(gl.int32, [60, 256], gl.SwizzledSharedLayout(1, 1, 1, [0]))
        rows.index(59).store(gl.load(source + gl.arange(0, 256, layout)))
        gl.store(out + gl.arange(0, 256, layout), rows.index(59).load(layout))

    source, out = DeviceArray.from_numpy(np.arange(256, dtype=np.int32)), zeros(256, np.int32)
    gputaint.mark(source[200], "key")
    kernel = stage[(1,)](source, out, triton.runtime.driver.active.get_current_target().warp_size)
    assert kernel.metadata.shared == 60 << 10
    assert gputaint.count(out) == gputaint.count(out[200]) == 4
    gputaint.declassify(out)
    assert list(out.numpy()) == list(range(256))
