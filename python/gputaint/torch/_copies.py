"""The operators that move elements without mixing them, so that their taint stays exact."""

from typing import Any

import torch
from torch import Tensor

from .. import _layout
from . import _tensors
from ._calls import Call

_MAKE_A_COPY = ("clone", "_to_copy", "lift_fresh_copy", "_pin_memory")


def _crosses(target: Tensor, source: Tensor) -> bool:
    """Returns whether a copy goes between the CPU and a GPU."""
    return target.is_cuda != source.is_cuda


def _is_dense(tensor: Tensor) -> bool:
    """Returns whether the tensor's elements fill one range of memory, each as it is stored."""
    layout = _layout.of(tensor)
    is_one_run = layout.size == 0 or layout.blocks() == (layout.size, [])
    return is_one_run and not tensor.is_conj() and not tensor.is_neg()


def _is_one_memcpy(target: Tensor, source: Tensor) -> bool:
    same_order = target.shape == source.shape and all(
        length == 1 or first == second
        for length, first, second in zip(
            target.shape, target.stride(), source.stride(), strict=True
        )
    )
    return same_order and target.dtype == source.dtype and _is_dense(target) and _is_dense(source)


def _target_of_transfer(call: Call, *, device: Any) -> Tensor:
    """Returns a tensor like the one that a call of `_to_copy` makes, on `device`."""
    options = {name: call.kwargs.get(name) for name in ("dtype", "memory_format")}
    # PyTorch pins the target of a download that is not to block.
    is_pinned = device.type == "cpu" and call.kwargs.get("non_blocking", False)
    return torch.empty_like(call.args[0], device=device, pin_memory=is_pinned, **options)


def needs_steps(call: Call) -> bool:
    """Returns whether the call copies between the CPU and a GPU through scratch memory.

    The runtime follows the transfer itself, and may have to report it or block it. So PyTorch must
    not fill its source, or empty its target, by means that nobody sees.
    """
    if call.base_name not in ("copy_", "_to_copy") or not all(
        map(_tensors.is_plain, call.tensors())
    ):
        return False
    if call.base_name == "copy_":
        target, source = call.args[:2]
        return (
            isinstance(source, Tensor)
            and _crosses(target, source)
            and not _is_one_memcpy(target, source)
        )
    source, device = call.args[0], call.kwargs.get("device")
    if device is None or device.type not in ("cpu", "cuda") or device.type == source.device.type:
        return False
    return not _is_one_memcpy(_target_of_transfer(call, device=torch.device("meta")), source)


def run_in_steps(call: Call) -> Tensor:
    """Does the work of a call that needs_steps() with operators whose taint is known."""
    is_async = call.arguments.get("non_blocking", False)
    if call.base_name == "_to_copy":
        target, source = _target_of_transfer(call, device=call.kwargs["device"]), call.args[0]
    else:
        target, source = call.args[:2]
    # PyTorch converts on the GPU if the copy is not to block, and otherwise on the CPU.
    in_transit = target.dtype if source.is_cuda == is_async else source.dtype
    received = target
    if target.dtype != in_transit or not _is_dense(target):
        received = torch.empty(target.shape, dtype=in_transit, device=target.device)
    sent = source
    if not _is_one_memcpy(received, source):
        sent = torch.empty_like(received, device=source.device).copy_(source)
    # The CPU must not read scratch memory before the transfer is over.
    received.copy_(sent, non_blocking=is_async and (received is target or target.is_cuda))
    return target if received is target else target.copy_(received)


def _pieces(result: Tensor, call: Call) -> list[tuple[Tensor, Tensor]]:
    """Returns the part of the result of `cat` or `stack` that each of its inputs has become."""
    axis, sources = call.arguments.get("dim", 0), call.args[0]
    if call.base_name == "stack":
        return list(zip(result.unbind(axis), sources, strict=True))
    sources = [source for source in sources if source.numel() != 0]
    if not sources:
        return []
    parts = result.split_with_sizes([source.shape[axis] for source in sources], axis)
    return list(zip(parts, sources, strict=True))


def copies_made(call: Call, result: Any) -> list[tuple[Tensor, Tensor]] | None:
    """Returns the targets and sources of the call's copies, or None if it is no copy.

    A transfer between the CPU and a GPU is left out, since the runtime has followed it.
    """
    tensors = [*call.tensors(), *_tensors.tensors_in(result)]
    if not all(_tensors.is_plain(tensor) and not tensor.is_quantized for tensor in tensors):
        return None
    if call.base_name in _MAKE_A_COPY:
        pairs = [(result, call.args[0])]
    elif call.base_name == "copy_" and isinstance(call.args[1], Tensor):
        pairs = [(call.args[0], call.args[1])]
    elif call.base_name in ("cat", "stack"):
        pairs = _pieces(result, call)
    else:
        return None
    return [(target, source) for target, source in pairs if not _crosses(target, source)]


def resize(call: Call) -> Any:
    """Runs an operator that may move a storage. On the CPU, nothing else sees that copy."""
    tensor = call.args[0]
    if not tensor.is_cpu or not _tensors.is_plain(tensor):
        return call.run()
    storage = tensor.untyped_storage()
    address, size = storage.data_ptr(), storage.nbytes()

    def first_bytes() -> Tensor:
        return torch.empty(0, dtype=torch.uint8).set_(
            storage, 0, [min(size, storage.nbytes())], [1]
        )

    # The old memory's taint ends when that is freed, so a stand-in keeps it meanwhile.
    stand_in = torch.empty(size, dtype=torch.uint8)
    _tensors.copy(stand_in, first_bytes(), call.name)
    result = call.run()
    if storage.data_ptr() != address:
        moved = first_bytes()
        _tensors.copy(moved, stand_in[: len(moved)], call.name)
    return result
