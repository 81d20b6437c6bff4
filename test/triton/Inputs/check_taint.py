"""Launches each kernel, and compares its values with NumPy's and its taint with what is expected.

The argument says what the mode lets this check: `values`, `taint` or `labels`.
"""

import sys

import gputaint
import gputaint.triton
import kernels
import numpy as np
from device_array import DeviceArray

CHECKS = sys.argv[1]
random = np.random.default_rng(7)


def secret_input(shape, dtype, name, index):
    """Returns random values, and a device array of them in which one element is secret."""
    values = random.uniform(-1, 1, shape).astype(dtype)
    array = element = DeviceArray.from_numpy(values)
    for each in index:
        element = element[each]
    if CHECKS != "values":
        gputaint.mark(element, name)
    return values, array


def check(kernel, out, expected, **reached):
    """`reached` has, for each secret, the index of exactly the elements that must hold it."""
    if CHECKS != "values":
        taint = np.frombuffer(gputaint.query(out), np.uint8).reshape(*out.shape, -1)
        wanted = np.zeros_like(taint)
        for label, index in enumerate(reached.values()):
            wanted[index] |= 1 << label
        np.testing.assert_array_equal(taint != 0, wanted != 0)
    if CHECKS == "labels":
        np.testing.assert_array_equal(taint, wanted)
    if CHECKS != "values":
        gputaint.declassify(out)
    np.testing.assert_allclose(out.numpy(), expected, rtol=2e-3, atol=1e-5)
    print("PASS", kernel.name)


def add():
    x, on_device_x = secret_input((1000,), np.float32, "first", [3])
    y, on_device_y = secret_input((1000,), np.float32, "second", [999])
    out = DeviceArray.empty(x.shape, x.dtype)
    kernel = kernels.add[(4,)](on_device_x, on_device_y, out, 1000, BLOCK=256)
    check(kernel, out, x + y, first=3, second=999)


def softmax():
    x, on_device = secret_input((5, 200), np.float32, "first", [2, 0])
    out = DeviceArray.empty(x.shape, x.dtype)
    kernel = kernels.softmax[(5,)](on_device, out, 200, BLOCK=256)
    check(kernel, out, np.exp(x) / np.exp(x).sum(1, keepdims=True), first=2)


def matmul():
    a, on_device_a = secret_input((64, 128), np.float16, "first", [37, 101])
    b, on_device_b = secret_input((128, 64), np.float16, "second", [5, 18])
    out = DeviceArray.empty((64, 64), np.float16)
    kernel = kernels.matmul[(2, 2)](on_device_a, on_device_b, out, 64, 128, TILE=32)
    product = a.astype(np.float32) @ b.astype(np.float32)
    check(kernel, out, product, first=np.s_[37, :], second=np.s_[:, 18])


gputaint.triton.install()
add()
softmax()
matmul()
