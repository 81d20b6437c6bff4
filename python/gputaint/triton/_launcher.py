"""Turns the Python arguments of a kernel into the values that a launch passes."""

import ctypes
import math
import struct
from collections.abc import Iterator, Sequence
from typing import Any

from triton.runtime import _allocation

from .._errors import FrameworkError
from ._vendors import Launch, Vendor

# The `struct` format of each of Triton's scalar types. `_pack_scalar` converts a bf16 itself.
_FORMATS = {
    "i1": "b",
    "i8": "b",
    "i16": "h",
    "i32": "i",
    "i64": "q",
    "u1": "B",
    "u8": "B",
    "u16": "H",
    "u32": "I",
    "u64": "Q",
    "fp16": "e",
    "fp64": "d",
}

# A type is a name such as "i32" or "*fp16", or a tuple of types.
Type = str | tuple["Type", ...]


def _pack_scalar(kind: str, value: Any) -> bytes:
    if kind not in ("fp32", "f32", "bf16"):
        return struct.pack(_FORMATS[kind], value)
    # Unlike `struct`, ctypes turns a number that is too large into infinity, as Triton does.
    single = bytes(ctypes.c_float(value))
    return single[2:] if kind == "bf16" else single


def _flatten(kinds: Sequence[Type], values: Sequence[Any]) -> Iterator[tuple[str, Any]]:
    """Yields the type and the value of each parameter that the compiled kernel has."""
    for kind, value in zip(kinds, values, strict=True):
        if isinstance(kind, tuple):
            yield from _flatten(kind, value)
        elif kind.startswith("tensordesc"):
            # Without TMA, Triton passes a descriptor's fields, and its shape and strides again.
            yield "*", value.base
            yield from (("i64", each) for each in (*value.shape, *value.strides))
            yield "i1", value.padding == "nan"
            yield from (("i32", each) for each in value.shape)
            yield from (("i64", each) for each in value.strides)
        elif kind != "constexpr":
            yield kind, value


class Launcher:
    """Launches one compiled kernel. Triton decides how this is constructed and called."""

    def __init__(self, vendor: Vendor, source: Any, metadata: Any) -> None:
        if not hasattr(metadata, "built_by_gputaint"):
            raise FrameworkError(
                f"kernel '{metadata.name}' was compiled before gputaint.triton.install(), so it "
                "neither tracks nor erases; compile it again"
            )
        if getattr(metadata, "tensordesc_meta", None):
            raise FrameworkError(
                f"kernel '{metadata.name}' takes a TMA descriptor, which gputaint cannot pass; "
                "pass the tensor, and call tl.make_tensor_descriptor in the kernel"
            )
        self._vendor = vendor
        self._kinds = tuple(source.signature.values())
        self._metadata = metadata

    def __call__(
        self,
        x: int,
        y: int,
        z: int,
        stream: int,
        function: int,
        packed_metadata: Any,
        for_hooks: Any,
        enter_hook: Any,
        exit_hook: Any,
        *values: Any,
    ) -> None:
        grid = (int(x), int(y), int(z))
        if min(grid) < 0 or max(grid) >= 2**31:
            raise ValueError(f"kernel '{self._metadata.name}' cannot have the grid {grid}")
        self._vendor.current_device()
        # Every kernel ends with these two parameters. Their memory must live until the launch.
        scratch = [
            self._allocate("global_scratch", _allocation._allocator, grid, stream),
            self._allocate("profile_scratch", _allocation._profile_allocator, grid, stream),
        ]
        parameters = _flatten((*self._kinds, "*", "*"), (*values, *scratch))
        buffers = [
            ctypes.create_string_buffer(self._pack(index, kind, value))
            for index, (kind, value) in enumerate(parameters)
        ]
        addresses = (ctypes.c_void_p * len(buffers))(*map(ctypes.addressof, buffers))

        if enter_hook is not None:
            enter_hook(for_hooks)
        if 0 not in grid:
            self._vendor.launch(Launch(function, grid, stream, self._metadata, addresses))
        if exit_hook is not None:
            exit_hook(for_hooks)

    def _allocate(self, name: str, allocator: Any, grid: Sequence[int], stream: int) -> Any:
        """Returns the scratch memory of this name, or None if the kernel needs none."""
        per_block = getattr(self._metadata, f"{name}_size", 0)
        if not per_block:
            return None
        size = per_block * math.prod(grid) * self._metadata.num_ctas
        return allocator.get()(size, getattr(self._metadata, f"{name}_align"), stream)

    def _pack(self, index: int, kind: str, value: Any) -> bytes:
        if not kind.startswith("*"):
            return _pack_scalar(kind, value)
        if value is None or isinstance(value, int):
            return struct.pack("P", value or 0)
        address = value.data_ptr() and self._vendor.device_address(value.data_ptr())
        if address is None:
            raise ValueError(
                f"parameter {index} of kernel '{self._metadata.name}' points to memory that the "
                "GPU cannot reach, such as a CPU tensor's"
            )
        return struct.pack("P", address)
