"""Builds and loads allocators.cpp, which has PyTorch's allocators erase what they take back.

Python cannot do this job. It sees neither the scratch memory that an operator allocates, nor the
moment at which the last stream has finished with a block.
"""

import ctypes
import fcntl
import os
import re
from pathlib import Path

import torch
from torch.utils import cpp_extension

from .._errors import FrameworkError
from .._settings import Settings


def _build(settings: Settings, *, for_gpu: bool) -> ctypes.CDLL:
    flags, headers = ["-O1"], [f"{settings.prefix}/include"]
    if for_gpu:
        # The PyTorch of conda-forge does not add the toolkit's headers by itself.
        headers.append(f"{cpp_extension.CUDA_HOME}/include")
        flags.append(f"-DPYTORCH_CUDA_MAJOR={str(torch.version.cuda).partition('.')[0]}")
    name = "gputaint_allocators"
    folder = Path(cpp_extension._get_build_directory(name, verbose=False))
    try:
        # PyTorch would wait for ever for the lock file of a build that was killed. The system
        # releases this lock by itself, so whoever holds it may remove that file.
        with open(folder / "gputaint.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            (folder / "lock").unlink(missing_ok=True)
            path = cpp_extension.load(
                name,
                [str(Path(__file__).with_name("allocators.cpp"))],
                extra_cflags=flags,
                extra_include_paths=headers,
                with_cuda=for_gpu,
                is_python_module=False,
            )
    except (OSError, RuntimeError) as problem:
        raise FrameworkError(
            "cannot build the hook on PyTorch's allocators. It needs what an extension does: a C++ "
            f"compiler, ninja, and for a GPU the toolkit of PyTorch's CUDA version.\n{problem}"
        ) from problem
    return ctypes.CDLL(path)


def install(settings: Settings) -> None:
    backend = torch.cuda.get_allocator_backend() if torch.version.cuda else None
    if backend not in (None, "native", "cudaMallocAsync"):
        raise FrameworkError(f"gputaint.torch cannot hook the allocator `{backend}`")
    for variable in "PYTORCH_ALLOC_CONF", "PYTORCH_CUDA_ALLOC_CONF":
        if re.search(r"expandable_segments *: *True", os.environ.get(variable, "")):
            raise FrameworkError(
                f"remove expandable_segments from {variable}: PyTorch maps those segments by a "
                "way that the runtime does not see, so they would be neither tracked nor erased"
            )
    # The other backend frees each tensor with cudaFreeAsync, which the runtime sees by itself.
    has_cache = backend == "native"
    if not has_cache and not settings.erases:
        return
    library = _build(settings, for_gpu=has_cache)
    if settings.erases:
        library.gputaintEraseCpuTensors()
    if has_cache:
        # The allocator has no state to hook until CUDA starts. Starting it here would keep the
        # program from forking.
        torch.cuda._lazy_call(library.gputaintWatchGpuAllocator)  # type: ignore[no-untyped-call]
