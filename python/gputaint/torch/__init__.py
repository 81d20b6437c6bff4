"""Follows secrets through PyTorch, and erases its tensors. See docs/pytorch.md."""

import functools
import os
import shlex

from .. import _frameworks, _runtime, _settings
from .._errors import FrameworkError

__all__ = ["install"]


@functools.cache
def install() -> None:
    """Hooks PyTorch. Call this before the first tensor is made on a GPU, and before any thread.

    From then on, extensions are built by gputaint-nvcc, a tensor's memory is erased when it is
    released, and taint passes through PyTorch's own operators. Further calls do nothing.
    """
    torch = _frameworks.require("torch", supported=[(2, 10)])
    settings = _settings.current()
    if torch.version.hip is not None:
        raise FrameworkError(
            "gputaint.torch supports PyTorch for CUDA and for the CPU, not for ROCm"
        )
    if torch.cuda.is_initialized() and any(
        map(torch.cuda.memory_reserved, range(torch.cuda.device_count()))
    ):
        raise FrameworkError(
            "PyTorch has GPU memory already, which would be neither tracked nor erased; "
            "call gputaint.torch.install() first"
        )

    # PyTorch writes this into its build file as it is, so it can hold options. A change of them
    # then rebuilds the extension.
    options = [flag for flag in settings.flags if not flag.startswith(("-x", "--offload-arch"))]
    os.environ["PYTORCH_NVCC"] = shlex.join([str(settings.prefix / "bin/gputaint-nvcc"), *options])
    if _runtime.is_switched_off():
        return

    # These modules import PyTorch, which may be missing until the check above has passed.
    from . import _allocators, _dispatch

    _allocators.install(settings)
    if settings.tracks:
        _dispatch.install()
