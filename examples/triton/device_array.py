"""An array in GPU memory, for running Triton's kernels without a build of PyTorch for the GPU.

It calls the CUDA or HIP library that `gputaint run` has loaded. With PyTorch, use its tensors.
"""

import ctypes
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

_PROCESS = ctypes.CDLL(None)
_PREFIX = "cuda" if hasattr(_PROCESS, "cudaMalloc") else "hip"
_TO_DEVICE, _TO_HOST = 1, 2


def _call(name: str, *arguments: Any) -> None:
    if status := getattr(_PROCESS, _PREFIX + name)(*arguments):
        raise RuntimeError(f"{_PREFIX}{name} failed with error {status}")


def _copy(to: int, source: int, size: int, direction: int) -> None:
    _call("Memcpy", ctypes.c_void_p(to), ctypes.c_void_p(source), ctypes.c_size_t(size), direction)


class DeviceArray:
    """Triton needs `data_ptr()` and `dtype`, and gputaint reads `__cuda_array_interface__`."""

    def __init__(self, address: int, shape: tuple[int, ...], dtype: Any, base: object) -> None:
        self._address = address
        self.shape = shape
        self.dtype = np.dtype(dtype)
        self.nbytes: int = int(np.prod(shape)) * self.dtype.itemsize
        # A view keeps the array that owns the memory alive.
        self._base = base

    @classmethod
    def empty(cls, shape: tuple[int, ...], dtype: Any) -> "DeviceArray":
        memory = ctypes.c_void_p()
        array = cls(0, shape, dtype, None)
        _call("Malloc", ctypes.byref(memory), ctypes.c_size_t(array.nbytes))
        array._address = memory.value or 0
        weakref.finalize(array, _call, "Free", memory)
        return array

    @classmethod
    def from_numpy(cls, values: NDArray[Any]) -> "DeviceArray":
        values = np.ascontiguousarray(values)
        array = cls.empty(values.shape, values.dtype)
        _copy(array.data_ptr(), values.ctypes.data, array.nbytes, _TO_DEVICE)
        return array

    def numpy(self) -> NDArray[Any]:
        values = np.empty(self.shape, self.dtype)
        _copy(values.ctypes.data, self._address, self.nbytes, _TO_HOST)
        return values

    def __getitem__(self, index: int) -> "DeviceArray":
        """Returns a view of one row, or of one element of a vector."""
        if not 0 <= index < self.shape[0]:
            raise IndexError(index)
        offset = index * (self.nbytes // self.shape[0])
        return DeviceArray(self._address + offset, self.shape[1:], self.dtype, self)

    def data_ptr(self) -> int:
        return self._address

    def ptr_range(self) -> int:
        """On AMD, Triton uses buffer instructions for an array that it knows to be small."""
        return int(self.nbytes)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        data = (self._address, False)
        return {"version": 3, "data": data, "shape": self.shape, "typestr": self.dtype.str}
