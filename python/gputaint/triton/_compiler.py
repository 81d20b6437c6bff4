"""Triton's back ends, with `gputaint compile` in place of their last two stages.

Triton still lowers a kernel to LLVM IR, and optimises it. `gputaint compile` then instruments that
IR, and makes the binary that Triton would have made with its own LLVM and ptxas.
"""

import copy
import dataclasses
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from triton import knobs
from triton.backends import backends
from triton.backends.amd.compiler import HIPBackend
from triton.backends.compiler import BaseBackend
from triton.backends.nvidia.compiler import CUDABackend, sm_arch_from_capability

from .. import _settings
from .._errors import FrameworkError

# The version of PTX in CUDA 12.8, the oldest toolkit that gputaint supports. Triton would ask its
# own ptxas, which is not the one that assembles the kernel.
_PTX_VERSION = 87

_KERNEL = re.compile(r'^define [^@]*\b(?:ptx|amdgpu)_kernel void @"?([^"(]+)', re.MULTILINE)


def _run_compiler(subject: str, architecture: str, *arguments: str) -> str:
    """Runs `gputaint compile` with the options of `gputaint run`, and returns its output."""
    settings = _settings.current()
    options = [flag for flag in settings.flags if not flag.startswith(("-x", "--offload-arch="))]
    tool = str(settings.prefix / "bin" / "gputaint")
    command = [tool, "compile", *options, f"--offload-arch={architecture}", *arguments]
    # The compilers have no use for the runtime and the emulator that `gputaint run` preloads.
    environment = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    result = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    if result.returncode != 0:
        raise FrameworkError(f"cannot compile {subject} for {architecture}:\n{result.stderr}")
    sys.stderr.write(result.stderr)
    return result.stdout


class _Instrumenting(BaseBackend):  # type: ignore[misc]
    """What the back ends of both vendors change."""

    # The stage that turns LLVM IR into assembly, which `gputaint compile` takes over.
    assembly_stage: str

    def architecture(self, name: str) -> str:
        """Returns clang's name for the chip that Triton's options call `name`."""
        return name

    def ptxas_options(self, options: Any) -> list[str]:
        return []

    def hash(self) -> str:
        """Returns the back end's part of the key in Triton's cache."""
        chip = self.architecture(self.parse_options({}).arch)
        # Without the fingerprint, one mode would silently run the kernels of another.
        (fingerprint,) = _run_compiler("kernels", chip, "--fingerprint").split()
        return f"{self.target}-gputaint-{fingerprint}"

    def add_stages(self, stages: dict[str, Any], options: Any, language: Any) -> None:
        super().add_stages(stages, options, language)
        del stages[self.assembly_stage]
        stages[self.binary_ext] = lambda ir, metadata: self._make_binary(ir, metadata, options)

    def _make_binary(self, ir: str, metadata: dict[str, Any], options: Any) -> bytes:
        (name,) = _KERNEL.findall(ir)
        metadata["name"] = name
        metadata["built_by_gputaint"] = True
        arguments = ["-ffp-contract=fast"] if options.enable_fp_fusion else []
        for option in self.ptxas_options(options):
            arguments += ["-Xcuda-ptxas", option]
        with tempfile.TemporaryDirectory() as folder:
            source, binary = Path(folder, "kernel.ll"), Path(folder, "kernel")
            source.write_text(ir)
            arguments += [str(source), "-o", str(binary)]
            _run_compiler(f"kernel '{name}'", self.architecture(options.arch), *arguments)
            return binary.read_bytes()


class _CudaBackend(_Instrumenting, CUDABackend):  # type: ignore[misc]
    assembly_stage = "ptx"

    def architecture(self, name: str) -> str:
        return str(sm_arch_from_capability(self._parse_arch(name)))

    def ptxas_options(self, options: Any) -> list[str]:
        unfused = [] if options.enable_fp_fusion else ["--fmad=false"]
        return [*unfused, *(options.ptx_options or "").split()]

    def parse_options(self, given: dict[str, Any]) -> Any:
        version = given.get("ptx_version") or _PTX_VERSION
        return super().parse_options({**given, "ptx_version": version})


class _HipBackend(_Instrumenting, HIPBackend):  # type: ignore[misc]
    assembly_stage = "amdgcn"

    @staticmethod
    def make_llir(source: Any, metadata: dict[str, Any], options: Any) -> Any:
        """Leaves the library ockl for clang to link, so that the pass sees the calls to printf."""
        libraries = tuple(each for each in options.extern_libs if each[0] != "ockl")
        # The options are frozen, and their constructor would put the library back.
        changed = copy.copy(options)
        object.__setattr__(changed, "extern_libs", libraries)
        return HIPBackend.make_llir(source, metadata, changed)

    @staticmethod
    def get_tensor_specialization(tensor: Any, **how: Any) -> Any:
        """Triton's own version imports PyTorch, even if the program does not use it."""
        if "torch" in sys.modules:
            return HIPBackend.get_tensor_specialization(tensor, **how)
        # "S" lets the kernel use buffer instructions, whose offsets have 31 bits.
        is_small = hasattr(tensor, "ptr_range") and tensor.ptr_range() < 2**31
        suffix = "S" if is_small and knobs.amd.use_buffer_ops else ""
        return BaseBackend.get_tensor_specialization(tensor, **how) + suffix


def replace_back_ends() -> None:
    """Makes Triton compile through gputaint, also where `triton.compile` is given a target."""
    for name, compiler in (("nvidia", _CudaBackend), ("amd", _HipBackend)):
        backends[name] = dataclasses.replace(backends[name], compiler=compiler)
