"""Device memory for the tests, from the library that KERNELS names."""

import ctypes
import math
import os
import sys

library = ctypes.CDLL(os.environ["KERNELS"])
library_with_gil = ctypes.PyDLL(os.environ["KERNELS"])
for each in library, library_with_gil:
    each.allocate.restype = ctypes.c_void_p
    each.allocate.argtypes = [ctypes.c_size_t]
    each.download.argtypes = each.launch.argtypes = [ctypes.c_void_p] * 2 + [ctypes.c_size_t]


class Array:
    """An array of ones in device memory, or with `address` a view of another's."""

    def __init__(self, *shape, item=1, strides=None, address=None):
        self.size = math.prod(shape) * item
        self.address = address or library.allocate(self.size)
        self.__cuda_array_interface__ = {
            "shape": shape,
            "typestr": f"<u{item}",
            "data": (self.address, False),
            "strides": strides,
            "version": 3,
        }

    def view(self, offset, *shape, **options):
        return Array(*shape, address=self.address + offset, **options)

    def read(self):
        data = ctypes.create_string_buffer(self.size)
        library.download(data, self.address, self.size)  # The line of every download.
        return data.raw


def line():
    """Returns the number of the caller's line."""
    return sys._getframe(1).f_lineno
