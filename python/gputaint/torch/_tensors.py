"""Applies the runtime's two rules for operators, copy and mix, to PyTorch's tensors."""

from collections.abc import Iterable, Iterator, Sequence

import torch
from torch import Tensor

from .. import _layout, _operators
from .._layout import Layout


def tensors_in(value: object) -> Iterator[Tensor]:
    """Yields the tensors in an operator's argument or result, which may be a list."""
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple):
        for each in value:
            yield from tensors_in(each)


def is_plain(tensor: Tensor) -> bool:
    """Returns whether strides describe the tensor's memory, and the CPU or CUDA has it."""
    return (
        tensor.layout == torch.strided
        and not tensor.is_nested
        and (tensor.is_cpu or tensor.is_cuda)
    )


def plain_parts(tensors: Iterable[Tensor], name: str) -> Iterator[Tensor]:
    """Yields the plain tensors that hold the data of `tensors`, and reports any that has none."""
    for tensor in tensors:
        if is_plain(tensor):
            yield tensor
        elif tensor.is_meta:
            continue
        elif tensor.layout == torch.sparse_coo:
            yield from (tensor._values(), tensor._indices())
        elif tensor.layout in (torch.sparse_csr, torch.sparse_bsr):
            yield from (tensor.values(), tensor.crow_indices(), tensor.col_indices())
        elif tensor.layout in (torch.sparse_csc, torch.sparse_bsc):
            yield from (tensor.values(), tensor.ccol_indices(), tensor.row_indices())
        elif tensor.is_nested:
            yield tensor.values()
        else:
            _operators.unfollowed(f"{name} on a tensor of {tensor.layout} on {tensor.device.type}")


def layouts_of(tensors: Iterable[Tensor]) -> list[Layout]:
    # A tensor that is known to be all zeros has no memory.
    return [_layout.of(tensor) for tensor in tensors if tensor.data_ptr() != 0]


def stream_of(tensor: Tensor) -> int | None:
    """Returns the stream in which PyTorch works on the tensor, or None for the CPU."""
    return int(torch.cuda.current_stream(tensor.device).cuda_stream) if tensor.is_cuda else None


def _device_of(tensor: Tensor) -> torch.cuda.device:
    """Returns a context in which the tensor's GPU is the current one, as the runtime needs."""
    return torch.cuda.device(tensor.get_device())


def _keep_until_read(inputs: Iterable[Tensor], output: Tensor) -> None:
    """Keeps an input on another GPU from losing its taint before the output has taken it."""
    gpus = {tensor.device for tensor in inputs if tensor.is_cuda and output.is_cuda}
    for gpu in gpus - {output.device}:
        torch.cuda.current_stream(gpu).wait_stream(torch.cuda.current_stream(output.device))


def mix(outputs: Sequence[Tensor], inputs: Sequence[Tensor], name: str) -> None:
    """Gives the outputs all the taint of the inputs. All must be plain."""
    for device in {tensor.device for tensor in outputs}:
        targets = [tensor for tensor in outputs if tensor.device == device]
        if device.type == "cpu":
            # The host reads the taint of an input on a GPU, so that must be up to date.
            for gpu in {tensor.device for tensor in inputs if tensor.is_cuda}:
                if not torch.cuda.is_current_stream_capturing():
                    torch.cuda.current_stream(gpu).synchronize()
        with _device_of(targets[0]):
            _operators.mix(layouts_of(targets), layouts_of(inputs), name, stream_of(targets[0]))
        _keep_until_read(inputs, targets[0])


def copy(target: Tensor, source: Tensor, name: str) -> None:
    """Gives each element of `target` the taint of the element of `source` that was copied there.

    Both are plain, and on the same side: both on the CPU, or both on GPUs.
    """
    if source.data_ptr() == 0:
        return mix([target], [], name)
    to, origin = _layout.of(target), _layout.of(source.expand(target.shape))
    with _device_of(target):
        _operators.copy(to, origin, name, stream_of(target), converts=target.dtype != source.dtype)
    _keep_until_read([source], target)


def reveal(inputs: Sequence[Tensor], name: str) -> None:
    """Reports a leak if any of the inputs that are on a GPU holds a secret."""
    for tensor in inputs:
        if (stream := stream_of(tensor)) is not None:
            with _device_of(tensor):
                _operators.reveal(layouts_of([tensor]), name, stream)
