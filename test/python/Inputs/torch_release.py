"""Prints whether a tensor's values are still in memory after its release."""

import ctypes

import gputaint
import torch

gputaint.torch.install()

# The later tensors keep the C library from giving the memory back to the system.
tensors = [torch.full([4096], 0x5A, dtype=torch.uint8) for _ in range(8)]
address, found = tensors[3].data_ptr(), ctypes.create_string_buffer(1024)
del tensors[3]
ctypes.memmove(found, address + 2048, len(found))
print("left behind" if b"Z" * 64 in found.raw else "erased")
