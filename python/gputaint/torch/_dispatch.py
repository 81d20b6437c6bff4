"""Sees each of PyTorch's operators as it runs, and decides what it has done to taint.

PyTorch's own kernels are machine code that gputaint has not compiled. A dispatch mode wraps each
call of one, and applies the first of these that fits:

    a view, or an operator that leaves memory as it is    nothing
    a copy, a conversion or a concatenation               each element keeps its own taint
    any other operator                                    the outputs get the taint of all inputs
"""

import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._ops import OpOverload
from torch.overrides import enable_reentrant_dispatch
from torch.utils._python_dispatch import TorchDispatchMode

from .. import _operators, _runtime
from . import _copies, _tensors
from ._calls import Call
from ._tensors import is_plain, plain_parts, tensors_in

_DispatchKey = torch._C.DispatchKey

# The namespaces whose kernels belong to PyTorch. Any other operator is an extension's.
_OWN_NAMESPACES = {"aten", "prims", "quantized", "_quantized", "mkldnn", "mkl", "onednn"}


def _is_composite(operator: OpOverload) -> bool:
    """Returns whether the operator only calls other operators.

    Autograd normally takes such an operator apart before a mode sees it, but not in inference mode.
    """
    has = operator.has_kernel_for_dispatch_key
    has_in_cpp = torch._C._dispatch_has_kernel_for_dispatch_key
    return has_in_cpp(operator._name, "CompositeImplicitAutograd") and not any(
        map(has, (_DispatchKey.CPU, _DispatchKey.CUDA, _DispatchKey.CompositeExplicitAutograd))
    )


def _with_lazy_flags() -> torch._C._ForceDispatchKeyGuard:
    """Returns a context in which a tensor that is flagged as conjugated, negated or zero is so.

    PyTorch ignores these flags while a mode runs, which would change the result of a kernel that
    sets one on its own temporaries.
    """
    ignored = torch._C._dispatch_tls_local_exclude_set()
    for key in _DispatchKey.Conjugate, _DispatchKey.Negative, _DispatchKey.ZeroTensor:
        ignored = ignored.remove(key)
    return torch._C._ForceDispatchKeyGuard(torch._C._dispatch_tls_local_include_set(), ignored)


def _mix(call: Call, result: object) -> None:
    """Applies the rule for an operator that computes."""
    for outputs, inputs in call.groups(result):
        _tensors.mix(outputs, inputs, call.name)
    _tensors.reveal(call.revealed_inputs(), call.name)
    if any(isinstance(each, torch.ScriptObject) for each in (*call.arguments.values(), result)):
        _operators.unfollowed(f"the packed weights of {call.name}")


class TaintMode(TorchDispatchMode):
    # Without this, PyTorch refuses to run an operator that takes functions, such as torch.cond.
    supports_higher_order_operators = True

    def __torch_dispatch__(
        self,
        func: Any,
        types: Sequence[type],
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        if any(kind is not Tensor for kind in types):
            # A subclass, such as DTensor, goes first. It calls operators on plain tensors.
            return NotImplemented
        if not isinstance(func, OpOverload):
            return self._run_higher_order(func, args, kwargs)
        call = Call(func, args, kwargs)
        if all(map(is_plain, call.tensors())) and _is_composite(func):
            return self._run_composite(call)
        with _with_lazy_flags():
            if func.namespace not in _OWN_NAMESPACES:
                return self._run_extension(call)
            if _copies.needs_steps(call):
                with self:
                    return _copies.run_in_steps(call)
            with _runtime.Scope(is_operator=True):
                return self._run_own(call)

    @staticmethod
    def _run_higher_order(operator: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        """Runs an operator that takes functions, which PyTorch calls outside every mode.

        The functions may use tensors that are no arguments, so the rule is not enough.
        """
        name = operator.name()
        _operators.unfollowed(f"the functions that {name} calls")
        result = operator(*args, **kwargs)
        inputs = list(plain_parts(tensors_in([*args, *kwargs.values()]), name))
        outputs = list(plain_parts(tensors_in(result), name))
        _tensors.mix(outputs, inputs + outputs, name)
        return result

    def _run_composite(self, call: Call) -> Any:
        """Runs the operator as the program's own call would, and sees the operators it calls."""
        # If autocast or the bookkeeping of views has a rule for this operator, it has applied
        # that already, and must stay out of the inner calls.
        applied = torch._C.DispatchKeySet(_DispatchKey.Undefined)
        for key in (
            _DispatchKey.AutocastCPU,
            _DispatchKey.AutocastCUDA,
            _DispatchKey.ADInplaceOrView,
        ):
            if call.operator.has_kernel_for_dispatch_key(key):
                applied = applied.add(key)
        with self, enable_reentrant_dispatch(), torch._C._ExcludeDispatchKeyGuard(applied):
            kernel = _DispatchKey.CompositeImplicitAutograd
            return call.operator._op_dk(kernel, *call.args, **call.kwargs)

    @staticmethod
    def _run_own(call: Call) -> Any:
        if call.base_name in ("resize_", "resize_as_"):
            return _copies.resize(call)
        result = call.run()
        if (copies := _copies.copies_made(call, result)) is None:
            _mix(call, result)
        else:
            for target, source in copies:
                _tensors.copy(target, source, call.name)
        return result

    def _run_extension(self, call: Call) -> Any:
        """Runs an operator that is not PyTorch's own.

        Its kernels are tracked exactly if gputaint-nvcc has built them, and are reported as
        untracked if not. The operators that it calls are seen in their turn. Nothing tracks its own
        work on the CPU, so its outputs there also gain the taint of its inputs there.
        """
        tensors = list(call.tensors())
        is_on_gpu = any(tensor.is_cuda for tensor in tensors)
        if "c10d" in call.operator.namespace and not is_on_gpu:
            _operators.unfollowed(f"{call.name} between ranks on the CPU")
        key = _DispatchKey.CUDA if is_on_gpu else _DispatchKey.CPU
        if not tensors and call.operator.has_kernel_for_dispatch_key(_DispatchKey.BackendSelect):
            key = _DispatchKey.BackendSelect
        if all(is_plain(tensor) and not tensor.is_quantized for tensor in tensors):
            with self:
                keys = torch._C.DispatchKeySet(key)
                result = call.operator.redispatch(keys, *call.args, **call.kwargs)
        else:
            result = call.run()
        for group in call.groups(result):
            outputs, inputs = ([each for each in side if each.is_cpu] for side in group)
            if inputs:
                _tensors.mix(outputs, inputs + outputs, call.name)
        return result


_this_thread = threading.local()


def _enter() -> None:
    """Puts the calling thread into the mode for good."""
    # Printing a tensor takes the mode off PyTorch's stack for a moment, and PyTorch 2.10 then goes
    # on using it without owning it. So a reference must be kept here.
    _this_thread.mode = TaintMode()
    _this_thread.mode.__enter__()


def _enter_in_new_threads() -> None:
    """Has each new thread enter the mode as it starts, since a mode belongs to one thread."""
    former: Callable[..., Any] | None = threading.getprofile()

    def enter(*_: object) -> None:
        sys.setprofile(former)
        _enter()

    threading.setprofile(enter)


def install() -> None:
    # PyTorch loads these libraries in ways that hide their calls, so the runtime would report them
    # for being there. The mode describes the operators that use them.
    for library in b"libcurand", b"libcudss.so.0":
        _runtime.function("summarize")(library)
    _enter()
    _enter_in_new_threads()
