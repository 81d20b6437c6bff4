"""The calls to CUDA's driver API and to HIP that load and launch a kernel.

Each function is looked up among the symbols of the whole process. That finds gputaint's runtime
first, and after it the emulator or the vendor's library.
"""

import abc
import ctypes
import dataclasses
from collections.abc import Sequence
from ctypes import POINTER, byref, c_char_p, c_int, c_uint, c_void_p
from typing import Any, ClassVar

from triton.backends.amd import driver as amd
from triton.backends.nvidia import driver as nvidia
from triton.runtime.errors import OutOfResources

from .._errors import FrameworkError

# Both vendors number these alike: an error, attributes of a function, and one of a pointer.
_INVALID_VALUE = 1
_MAX_THREADS, _STATIC_SHARED, _LOCAL_BYTES, _REGISTERS, _MAX_DYNAMIC_SHARED = 0, 1, 3, 4, 8
_DEVICE_POINTER = 3


@dataclasses.dataclass(frozen=True)
class Launch:
    function: int
    grid: Sequence[int]
    stream: int
    # Triton's description of the compiled kernel.
    metadata: Any
    # The address of each argument.
    arguments: "ctypes.Array[c_void_p]"


class Vendor(abc.ABC):
    """What the vendors have in common. Triton knows this object as its driver's `utils`."""

    # What the names of the vendor's functions start with.
    prefix: ClassVar[str]
    # The number of the device attribute for each property that Triton's own driver gives.
    properties: ClassVar[dict[str, int]]
    # Triton's own driver module for this vendor.
    triton_module: ClassVar[Any]
    # What the emulator runs, unless `--offload-arch` says otherwise.
    emulated_architecture: ClassVar[str]

    def __init__(self, emulate: bool) -> None:
        if not emulate:
            try:
                ctypes.CDLL(self.library(), ctypes.RTLD_GLOBAL)
            except (OSError, RuntimeError) as error:
                raise FrameworkError(
                    f"cannot load the GPU's driver ({error}); "
                    "`gputaint run` needs -xhip for AMD's GPUs, and --emulate to run without a GPU"
                ) from error
        self._process = ctypes.CDLL(None)
        self.call("Init", 0)

    @abc.abstractmethod
    def library(self) -> str:
        """Returns the name by which the vendor's library is loaded."""

    @abc.abstractmethod
    def describe_error(self, status: int) -> bytes | None: ...

    @abc.abstractmethod
    def current_device(self) -> int: ...

    @abc.abstractmethod
    def set_device(self, device: int) -> None: ...

    @abc.abstractmethod
    def architecture(self, device: int) -> str:
        """Returns the name of a real card's chip, such as sm_80 or gfx942."""

    @abc.abstractmethod
    def launch(self, launch: Launch) -> None: ...

    @abc.abstractmethod
    def allow_shared_memory(self, function: c_void_p, size: int) -> None:
        """Lets a kernel be launched with `size` bytes of dynamic shared memory."""

    def function(self, name: str) -> Any:
        return getattr(self._process, self.prefix + name)

    def check(self, name: str, status: int) -> None:
        if status != 0:
            text = (self.describe_error(status) or b"unknown error").decode()
            raise RuntimeError(f"{self.prefix}{name} failed with error {status}: {text}")

    def call(self, name: str, *arguments: Any) -> None:
        self.check(name, self.function(name)(*arguments))

    def ask(self, name: str, *arguments: Any) -> int:
        """Calls a function that writes an int through its first parameter, and returns that."""
        answer = c_int()
        self.call(name, byref(answer), *arguments)
        return answer.value

    def device_address(self, address: int) -> int | None:
        """Returns the address by which kernels reach some memory, or None if they cannot."""
        found = c_void_p()
        name = "PointerGetAttribute"
        status = self.function(name)(byref(found), _DEVICE_POINTER, c_void_p(address))
        if status == _INVALID_VALUE:
            return None
        self.check(name, status)
        return found.value

    def get_device_properties(self, device: int) -> dict[str, int]:
        return {
            name: self.ask("DeviceGetAttribute", attribute, device)
            for name, attribute in self.properties.items()
        }

    def load_binary(self, name: str, binary: bytes, shared: int, device: int) -> tuple[Any, ...]:
        """Returns the module, the kernel, its registers, its spills and its most threads."""
        self.current_device()
        module, function = c_void_p(), c_void_p()
        self.call("ModuleLoadData", byref(module), binary)
        self.call("ModuleGetFunction", byref(function), module, name.encode())
        static_shared, registers, local_bytes, max_threads = (
            self.ask("FuncGetAttribute", attribute, function)
            for attribute in (_STATIC_SHARED, _REGISTERS, _LOCAL_BYTES, _MAX_THREADS)
        )
        # Triton has compared only its own shared memory with the limit. Its autotuner skips a
        # configuration that raises this error.
        limit = self.get_device_properties(device)["max_shared_mem"]
        if shared + static_shared > limit:
            raise OutOfResources(shared + static_shared, limit, "shared memory")
        self.allow_shared_memory(function, shared)
        return module.value, function.value, registers, local_bytes // 4, max_threads


class _LaunchAttribute(ctypes.Structure):
    """CUlaunchAttribute. Its value is a union of 64 bytes."""

    _fields_ = (("id", c_int), ("padding", c_int), ("value", c_uint * 16))


class _LaunchConfig(ctypes.Structure):
    """CUlaunchConfig."""

    _fields_ = (
        ("grid", c_uint * 3),
        ("block", c_uint * 3),
        ("shared", c_uint),
        ("stream", c_void_p),
        ("attributes", POINTER(_LaunchAttribute)),
        ("attribute_count", c_uint),
    )


class Cuda(Vendor):
    prefix = "cu"
    properties: ClassVar[dict[str, int]] = {
        "max_shared_mem": 97,
        "max_num_regs": 12,
        "multiprocessor_count": 16,
        "warpSize": 10,
        "sm_clock_rate": 13,
        "mem_clock_rate": 36,
        "mem_bus_width": 37,
    }
    triton_module = nvidia
    # For sm_90, Triton multiplies matrices with `wgmma`, which the emulator cannot run.
    emulated_architecture = "sm_80"

    # Attributes of a device, of a function, and of a launch.
    _MAJOR, _MINOR = 75, 76
    _LARGE_CLUSTERS = 14
    _COOPERATIVE, _CLUSTER_SIZE, _CLUSTER_POLICY, _OVERLAPS_PREVIOUS = 2, 4, 5, 6
    _SPREAD_POLICY, _PORTABLE_CLUSTER_SIZE = 1, 8

    def library(self) -> str:
        return "libcuda.so.1"

    def describe_error(self, status: int) -> bytes | None:
        text = c_char_p()
        self.function("GetErrorString")(status, byref(text))
        return text.value

    def current_device(self) -> int:
        """Also gives the thread a context if it has none, as the driver API needs one."""
        context = c_void_p()
        self.call("CtxGetCurrent", byref(context))
        if not context:
            self.set_device(0)
        return self.ask("CtxGetDevice")

    def set_device(self, device: int) -> None:
        context = c_void_p()
        self.call("DevicePrimaryCtxRetain", byref(context), device)
        self.call("CtxSetCurrent", context)

    def architecture(self, device: int) -> str:
        major, minor = (
            self.ask("DeviceGetAttribute", part, device) for part in (self._MAJOR, self._MINOR)
        )
        return f"sm_{major}{minor}"

    def allow_shared_memory(self, function: c_void_p, size: int) -> None:
        if size > self.ask("FuncGetAttribute", _MAX_DYNAMIC_SHARED, function):
            self.call("FuncSetAttribute", function, _MAX_DYNAMIC_SHARED, size)

    def launch(self, launch: Launch) -> None:
        kernel, function = launch.metadata, c_void_p(launch.function)
        wanted: dict[int, tuple[int, ...]] = {}
        if kernel.launch_cooperative_grid:
            wanted[self._COOPERATIVE] = (1,)
        if kernel.launch_pdl:
            wanted[self._OVERLAPS_PREVIOUS] = (1,)
        if kernel.num_ctas > 1:
            wanted[self._CLUSTER_SIZE] = (kernel.num_ctas, 1, 1)
            wanted[self._CLUSTER_POLICY] = (self._SPREAD_POLICY,)
        if kernel.num_ctas > self._PORTABLE_CLUSTER_SIZE:
            self.call("FuncSetAttribute", function, self._LARGE_CLUSTERS, 1)
        listed = [_LaunchAttribute(key, 0, value) for key, value in wanted.items()]
        attributes = (_LaunchAttribute * len(listed))(*listed)
        x, y, z = launch.grid
        config = _LaunchConfig(
            (x * kernel.num_ctas, y, z),
            (kernel.num_warps * kernel.warp_size, 1, 1),
            kernel.shared,
            launch.stream,
            attributes,
            len(attributes),
        )
        self.call("LaunchKernelEx", byref(config), function, launch.arguments, None)


class Hip(Vendor):
    prefix = "hip"
    properties: ClassVar[dict[str, int]] = {
        "max_shared_mem": 74,
        "max_num_regs": 71,
        "multiprocessor_count": 63,
        "warpSize": 87,
        "sm_clock_rate": 5,
        "mem_clock_rate": 60,
        "mem_bus_width": 59,
        "max_threads_per_sm": 57,
    }
    triton_module = amd
    emulated_architecture = "gfx942"

    def library(self) -> str:
        return str(amd._get_path_to_hip_runtime_dylib())

    def describe_error(self, status: int) -> bytes | None:
        describe = self.function("GetErrorString")
        describe.restype = c_char_p
        return bytes(describe(status))

    def current_device(self) -> int:
        return self.ask("GetDevice")

    def set_device(self, device: int) -> None:
        self.call("SetDevice", device)

    def architecture(self, device: int) -> str:
        # The name is only in a structure whose layout depends on the release of ROCm, so Triton's
        # own helper reads it. Features follow it, as in gfx942:xnack-.
        return str(amd.HIPUtils().get_device_properties(device)["arch"]).partition(":")[0]

    def device_address(self, address: int) -> int | None:
        found = super().device_address(address)
        if found is None:
            # HIP would otherwise report this error again at the program's next check.
            self.function("GetLastError")()
        return found

    def allow_shared_memory(self, function: c_void_p, size: int) -> None:
        """A kernel on AMD may use all shared memory without asking."""

    def launch(self, launch: Launch) -> None:
        kernel = launch.metadata
        block = (kernel.num_warps * kernel.warp_size, 1, 1)
        shape = (*launch.grid, *block, kernel.shared)
        arguments = (c_void_p(launch.function), *shape, c_void_p(launch.stream), launch.arguments)
        if kernel.launch_cooperative_grid:
            self.call("ModuleLaunchCooperativeKernel", *arguments)
        else:
            self.call("ModuleLaunchKernel", *arguments, None)
