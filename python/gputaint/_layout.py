"""Finds out which bytes an array covers, whichever library it comes from."""

import ctypes
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple


class Axis(NamedTuple):
    length: int
    stride: int
    """The distance from one index to the next, in bytes."""


def offsets(axes: Sequence[Axis]) -> Iterator[int]:
    """Yields the offset of every index of `axes`, with the last axis varying fastest."""
    steps = ([index * stride for index in range(length)] for length, stride in axes)
    return map(sum, itertools.product(*steps))


@dataclass(frozen=True)
class Layout:
    """The bytes of an array. The last axis runs over the bytes of one element."""

    address: int
    axes: tuple[Axis, ...]
    is_writable: bool = True

    @property
    def size(self) -> int:
        return math.prod(axis.length for axis in self.axes)

    def bounds(self) -> tuple[int, int]:
        """Returns the address of the lowest byte, and the one after the highest."""
        reaches = [(length - 1) * stride for length, stride in self.axes]
        return (
            self.address + sum(reach for reach in reaches if reach < 0),
            self.address + sum(reach for reach in reaches if reach > 0) + 1,
        )

    def blocks(self) -> tuple[int, list[Axis]]:
        """Describes the same bytes, in any order, as blocks of contiguous bytes.

        Returns the width of a block, and the axes on which the blocks lie from the lowest byte on.
        """
        merged = [Axis(1, 1)]
        for stride, length in sorted((abs(stride), length) for length, stride in self.axes):
            inner = merged[-1]
            if length == 1 or stride == 0:
                continue
            if stride % inner.stride == 0 and stride <= inner.length * inner.stride:
                # This axis continues the one before, or slides over it as a window does.
                more = (length - 1) * (stride // inner.stride)
                merged[-1] = Axis(inner.length + more, inner.stride)
            else:
                merged.append(Axis(length, stride))
        return merged[0].length, merged[:0:-1]

    def runs(self) -> Iterator[tuple[int, int]]:
        """Yields the address and size of each run of the array's bytes. No two runs overlap."""
        if self.size == 0:
            return
        width, axes = self.blocks()
        starts = iter(sorted(offsets(axes)))
        lowest = self.bounds()[0]
        begin = next(starts)
        end = begin + width
        for start in starts:
            if start > end:
                yield lowest + begin, end - begin
                begin = start
            end = start + width
        yield lowest + begin, end - begin


def strided(address: int, shape: Sequence[int], strides: Sequence[int], item: int) -> Layout:
    """Returns the layout of elements of `item` bytes. The strides are in bytes."""
    return Layout(address, (*map(Axis, shape, strides), Axis(item, 1)))


class _Buffer(ctypes.Structure):
    """This is CPython's `Py_buffer`, of which only the address is needed."""

    _fields_ = [("address", ctypes.c_void_p), ("rest", ctypes.c_void_p * 9)]


def _of_buffer(view: memoryview) -> Layout:
    strides_and_read_only = 0x18
    buffer = _Buffer()
    api = ctypes.pythonapi
    api.PyObject_GetBuffer(ctypes.py_object(view), ctypes.byref(buffer), strides_and_read_only)
    address = buffer.address or 0
    api.PyBuffer_Release(ctypes.byref(buffer))
    layout = strided(address, view.shape or (), view.strides or (), view.itemsize)
    return Layout(layout.address, layout.axes, not view.readonly)


def _of_interface(interface: dict[str, Any]) -> Layout:
    address, is_read_only = interface["data"]
    item = int(interface["typestr"][2:].partition("[")[0])
    shape = interface["shape"]
    if interface.get("strides") is None:
        axes = (Axis(math.prod(shape) * item, 1),)
        return Layout(address, axes, not is_read_only)
    return Layout(
        address, strided(address, shape, interface["strides"], item).axes, not is_read_only
    )


def of(x: Any) -> Layout:
    """Returns the layout of a tensor, an array or a buffer."""
    if hasattr(x, "data_ptr") and hasattr(x, "stride"):
        item = x.element_size()
        return strided(x.data_ptr(), x.shape, [stride * item for stride in x.stride()], item)
    if hasattr(x, "__cuda_array_interface__"):
        return _of_interface(x.__cuda_array_interface__)
    if hasattr(x, "data_ptr") and hasattr(x, "nbytes"):
        # This is a method of PyTorch's storages, and an attribute elsewhere.
        return Layout(x.data_ptr(), (Axis(x.nbytes() if callable(x.nbytes) else x.nbytes, 1),))
    try:
        view = memoryview(x)
    except TypeError:
        raise TypeError(
            f"cannot tell which memory a {type(x).__name__} has; gputaint needs "
            "__cuda_array_interface__, the buffer protocol, or data_ptr() with stride() or nbytes"
        ) from None
    with view:
        return _of_buffer(view)
