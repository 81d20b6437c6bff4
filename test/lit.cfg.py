# ruff: noqa: F821
"""Configures lit, LLVM's test runner, which provides the variables `config` and `lit_config`.

A test is a file with RUN lines, which are shell commands that must all succeed. This file defines
the substitutions that those lines use, such as %emulate, and the features that a REQUIRES line or a
%if can ask for. A test with `REQUIRES: slow` runs only with `--param slow=1`.

lit reads this file once for each target: cuda, gfx942 and gfx1100. Each target is a suite. A test
is in all suites, unless a line `TARGETS:` lists some. In that line `hip` means both AMD targets,
and `once` means the first target that is built.
"""

import os
import pathlib
import re
import shlex
import shutil
import sys

import lit.formats

vendor = "cuda" if config.target == "cuda" else "hip"
architecture = "sm_90" if vendor == "cuda" else config.target
names = {config.target, vendor} | ({"once"} if config.target == config.targets[0] else set())


def is_for_others(path):
    """Whether the test has a TARGETS line that leaves this suite out."""
    line = re.search(r"TARGETS: (.*)", path.read_text())
    return line and names.isdisjoint(line[1].split())


# lit starts the longest tests first, so that no core is left idle at the end. It learns their times
# from the previous run. For a first run, .lit_test_times.txt in this folder ranks the longest ones.
config.name = config.target
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".cu", ".ll", ".test"]
config.test_source_root = os.path.dirname(__file__)
files = [
    p for p in pathlib.Path(config.test_source_root).glob("*/*") if p.suffix in config.suffixes
]
# lit excludes a test by its file's name alone, so the names must be unique across the folders.
config.excludes = ["Inputs"] + [path.name for path in files if is_for_others(path)]
if len({path.name for path in files}) != len(files):
    lit_config.fatal("two tests have one name, so TARGETS cannot tell them apart")
config.available_features |= {config.target, vendor} | {f"has-{t}" for t in config.targets}
config.test_exec_root = os.path.join(config.build_dir, "test", config.target)

config.environment["PATH"] = os.pathsep.join(
    [
        os.path.join(config.build_dir, "bin"),
        config.llvm_bin,
        os.path.dirname(config.filecheck),
        config.environment["PATH"],
    ]
)
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"

# Most tests reach gputaint-clang++ through precompile.py, which saves much of a compile's time.
# The folders that test the drivers and the front end go back to `plain_path` in their
# lit.local.cfg. `--param precompile=0` does that for all tests.
config.plain_path = config.environment["PATH"]
if lit_config.params.get("precompile") != "0":
    cache = pathlib.Path(config.build_dir, "test", "precompiled")
    launcher = cache / "bin" / "gputaint-clang++"
    command = [sys.executable, "-IS", f"{config.test_source_root}/precompile.py"]
    command += [f"{config.build_dir}/bin/gputaint-clang++", str(cache)]
    launcher.parent.mkdir(parents=True, exist_ok=True)
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    launcher.chmod(0o755)
    config.environment["PATH"] = f"{launcher.parent}{os.pathsep}{config.plain_path}"

# Some slow tests need CUDA 12. scripts/test installs it, or `--param cuda12=PATH` names it.
cuda12 = lit_config.params.get("cuda12", f"{config.source_dir}/.deps/cuda12/targets/x86_64-linux")
if os.path.exists(cuda12):
    config.available_features.add("cuda12")
# Others need a Python with PyTorch and Triton, which `--param frameworks=PATH` can name.
frameworks = lit_config.params.get("frameworks", f"{config.source_dir}/.deps/frameworks/bin/python")
if os.path.exists(frameworks):
    config.available_features.add("frameworks")
config.substitutions.append(("%frameworks", frameworks))
# `--param torch_cuda=PATH` names a Python that has PyTorch for CUDA 12, which is too large for CI.
if torch_cuda := lit_config.params.get("torch_cuda"):
    config.available_features.add("torch-cuda")
    config.substitutions.append(("%torch_cuda", torch_cuda))
# `--param toolkit=PATH` runs every test with another CUDA toolkit than the one of the build.
if toolkit := lit_config.params.get("toolkit"):
    config.cuda = config.environment["CUDA_PATH"] = toolkit

plugin = os.path.join(config.build_dir, "lib", "libGPUTaint.so")
tests = config.test_source_root
compiler = f"gputaint-clang++ -std=c++17 -Wall -Wextra -Werror -fverify-intermediate-code -I{tests}"
if vendor == "hip":
    compiler += f" --offload-arch={architecture} -Wno-unused-value"

# These substitutions let one file of IR test both vendors. The IR is written for NVIDIA. A line
# that starts with `;cuda` or `;hip` is code for that vendor alone, and %ir removes the prefix.
triple = "nvptx64-nvidia-cuda" if vendor == "cuda" else "amdgcn-amd-amdhsa"
kernel = "ptx_kernel" if vendor == "cuda" else "amdgpu_kernel"
config.substitutions += [
    # %instrument adds tracking to the test's IR. The device runtime is not linked in, so the test
    # can check the calls to it.
    ("%instrument", "%steps -gputaint-native=off -passes=gputaint-prepare,gputaint-track"),
    # %steps runs opt on the test's IR for this suite's target, and %target_opt on standard input.
    ("%steps", "%ir | %target_opt"),
    ("%ir", f"sed -e 's/^;{vendor} //' -e s/ptx_kernel/{kernel}/ %s"),
    ("%target_opt", f"opt -load-pass-plugin={plugin} -mtriple={triple} -mcpu={architecture} -S"),
    ("%kernel", kernel),
    ("%llc", f"llc -mcpu={architecture}" + (" -mattr=+ptx80" if vendor == "cuda" else "")),
]
# lit applies the substitutions in order, so a name comes before any that is a prefix of it.
config.substitutions += [
    ("%vendor", vendor),
    ("%VENDOR", vendor.upper()),
    ("%architecture", architecture),
    ("%oldest", "--offload-arch=" + ("sm_75" if vendor == "cuda" else "gfx90a")),
    ("%emulator", "gputaint_emulator" + ("" if vendor == "cuda" else "_hip")),
    ("%rocm", config.rocm),
    ("%amd_opt", f"opt -load-pass-plugin={plugin} -mtriple=amdgcn-amd-amdhsa -passes=gputaint -S"),
    # %cxx compiles for this suite's GPU, and %emulate for the emulator.
    ("%cxx", compiler),
    ("%emulate", compiler + " --emulate"),
    # %run and %exits run a program with a time limit, so that a hang fails the test. %exits also
    # takes the exit status that the program must have.
    ("%run", "timeout 120"),
    ("%exits", f"{tests}/exits"),
    # %opt runs the whole plugin for NVIDIA. %track only tracks, and does not link the runtime in.
    ("%track", "%opt -gputaint-mode=track -gputaint-link=false -gputaint-native=off"),
    ("%opt", f"opt -load-pass-plugin={plugin} -mtriple=nvptx64-nvidia-cuda -passes=gputaint -S"),
    ("%plugin", plugin),
    ("%clang", config.clang),
    ("%cmake", config.cmake),
    ("%cpack", os.path.join(os.path.dirname(config.cmake), "cpack")),
    ("%cuda12", cuda12),
    ("%cuda", config.cuda),
    ("%build", config.build_dir),
    ("%root", config.source_dir),
    ("%python", sys.executable),
]

# The remaining features say which optional tools and libraries this machine and this build have.
if os.path.exists(config.nvdisasm):
    config.available_features.add("nvdisasm")
config.substitutions.append(("%nvdisasm", config.nvdisasm))

if os.path.exists(os.path.join(config.build_dir, "libexec/gputaint/emulate/lib/libcublas.so")):
    config.available_features.add("cublas")
if os.path.exists(os.path.join(config.build_dir, "lib/libgputaint_mpi.so")):
    config.available_features.add("mpi")
if lit_config.params.get("slow"):
    config.available_features.add("slow")
if os.path.exists(f"{config.cuda}/bin/nvcc") and shutil.which("gcc"):
    config.available_features.add("nvcc")
if shutil.which("g++"):
    config.available_features.add("gxx")
if any(pathlib.Path(config.llvm_bin).parent.glob("lib/libomp.so")):
    config.available_features.add("openmp")
if shutil.which("pkg-config"):
    config.available_features.add("pkg-config")
if shutil.which("dpkg-shlibdeps") and shutil.which("file") and config.clang.startswith("/usr/"):
    config.available_features.add("debian")

if chromium := shutil.which("chromium"):
    config.available_features.add("chromium")
    flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --dump-dom"
    config.substitutions.append(("%browse", f"HOME=$PWD timeout 120 {chromium} {flags}"))

# An older clang lets a test check the error that a user of the wrong version gets.
for version in range(14, 22):
    if other := shutil.which(f"clang++-{version}"):
        config.available_features.add("other-clang")
        config.substitutions.append(("%other_clang", other))
        break
