"""A driver for Triton whose calls pass through gputaint's runtime.

Triton's own drivers look their functions up in the vendor's library itself, so neither the runtime
nor the emulator would see a launch. They also need a build of PyTorch for the GPU.
"""

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any

from triton import knobs, testing
from triton.backends.compiler import GPUTarget

from .. import _runtime
from .._errors import FrameworkError
from .._settings import HOW_TO_START, Settings
from ._launcher import Launcher
from ._vendors import Cuda, Hip, Vendor


def _gpu_torch() -> Any:
    """Returns PyTorch if the program uses it on a GPU, and otherwise None."""
    torch = sys.modules.get("torch")
    return torch if torch is not None and torch.cuda.is_initialized() else None


def _run_untimed(
    kernel: Callable[[], object], *, quantiles: Sequence[float], **_: Any
) -> list[float]:
    """Gives every configuration the same time, so the autotuner takes the first that can run."""
    kernel()
    return [0.0] * len(quantiles)


class Driver:
    """The names of the methods and attributes are those that Triton uses."""

    def __init__(self, settings: Settings) -> None:
        if settings.mode != "off" and not _runtime.is_loaded():
            raise FrameworkError(
                f"gputaint's runtime is not loaded, so it would see no launch; {HOW_TO_START}"
            )
        self._settings = settings
        self._vendor_type = Cuda if settings.vendor == "cuda" else Hip
        self._targets: dict[int, Any] = {}

    @functools.cached_property
    def utils(self) -> Vendor:
        """The vendor's library is loaded late, since compiling for a given target needs no GPU."""
        return self._vendor_type(self._settings.emulate)

    def launcher_cls(self, source: Any, metadata: Any) -> Launcher:
        return Launcher(self.utils, source, metadata)

    def is_active(self) -> bool:
        return True

    def map_python_to_cpp_type(self, name: str) -> str:
        return str(self._vendor_type.triton_module.ty_to_cpp(name))

    def get_current_device(self) -> int:
        torch = _gpu_torch()
        return int(torch.cuda.current_device()) if torch else self.utils.current_device()

    def set_current_device(self, device: int) -> None:
        if torch := _gpu_torch():
            torch.cuda.set_device(device)
        else:
            self.utils.set_device(device)

    def get_current_stream(self, device: int | None = None) -> int:
        """Returns PyTorch's current stream, or without PyTorch the default one."""
        torch = _gpu_torch()
        return int(torch.cuda.current_stream(device).cuda_stream) if torch else 0

    def get_current_target(self) -> Any:
        device = self.get_current_device()
        if device not in self._targets:
            self._targets[device] = self._target_of(device)
        return self._targets[device]

    def _target_of(self, device: int) -> Any:
        settings = self._settings
        name = settings.architecture or (
            self.utils.emulated_architecture
            if settings.emulate
            else self.utils.architecture(device)
        )
        if settings.vendor == "cuda":
            return GPUTarget("cuda", int(name.removeprefix("sm_").rstrip("af")), 32)
        name = (knobs.runtime.override_arch or name).partition(":")[0]
        return GPUTarget("hip", name, 64 if name.startswith("gfx9") else 32)

    def get_benchmarker(self) -> Any:
        """Triton times kernels with PyTorch's events. Times in the emulator would mean nothing."""
        return testing.do_bench if _gpu_torch() and not self._settings.emulate else _run_untimed

    # Programs and `triton.testing` call the remaining methods only if they use PyTorch.

    def get_device_interface(self) -> Any:
        import torch

        return torch.cuda

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cuda", self.get_current_device())

    def get_empty_cache_for_benchmark(self) -> Any:
        """Returns a buffer that is larger than the L2 cache, which `clear_cache` overwrites."""
        import torch

        return torch.empty(256 << 20, dtype=torch.int8, device="cuda")

    def clear_cache(self, buffer: Any) -> None:
        buffer.zero_()
