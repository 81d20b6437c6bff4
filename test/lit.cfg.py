# ruff: noqa: F821
"""How the tests run. lit provides `config`.

There is one suite for each target: cuda, gfx942 and gfx1100. A test is in all of them, unless a
line `TARGETS:` lists some. There `hip` means both AMD targets, and `once` the first that is built.
A test with `REQUIRES: slow` runs only with `--param slow=1`.
"""

import os
import pathlib
import re
import shutil
import sys

import lit.formats

vendor = "cuda" if config.target == "cuda" else "hip"
architecture = "sm_90" if vendor == "cuda" else config.target
names = {config.target, vendor} | ({"once"} if config.target == config.targets[0] else set())


def is_for_others(path):
    line = re.search(r"TARGETS: (.*)", path.read_text())
    return line and names.isdisjoint(line[1].split())


config.name = config.target
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".cu", ".ll", ".test"]
config.test_source_root = os.path.dirname(__file__)
files = [
    p for p in pathlib.Path(config.test_source_root).glob("*/*") if p.suffix in config.suffixes
]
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

# A toolkit of the older major version, where scripts/test puts it or `--param cuda12=PATH` says.
cuda12 = lit_config.params.get("cuda12", f"{config.source_dir}/.deps/cuda12/targets/x86_64-linux")
if os.path.exists(cuda12):
    config.available_features.add("cuda12")
# A Python with PyTorch and Triton, where scripts/test puts it or `--param frameworks=PATH` says.
frameworks = lit_config.params.get("frameworks", f"{config.source_dir}/.deps/frameworks/bin/python")
if os.path.exists(frameworks):
    config.available_features.add("frameworks")
config.substitutions.append(("%frameworks", frameworks))
# `--param toolkit=PATH` runs every test with another CUDA toolkit than the one of the build.
if toolkit := lit_config.params.get("toolkit"):
    config.cuda = config.environment["CUDA_PATH"] = toolkit

plugin = os.path.join(config.build_dir, "lib", "libGPUTaint.so")
tests = config.test_source_root
compiler = f"gputaint-clang++ -std=c++17 -Wall -Wextra -Werror -fverify-intermediate-code -I{tests}"
if vendor == "hip":
    compiler += f" --offload-arch={architecture} -Wno-unused-value"

# One file of IR serves both vendors. It is written for NVIDIA, and a line that starts with `;cuda`
# or `;hip` is code for that vendor alone.
triple = "nvptx64-nvidia-cuda" if vendor == "cuda" else "amdgcn-amd-amdhsa"
kernel = "ptx_kernel" if vendor == "cuda" else "amdgpu_kernel"
config.substitutions += [
    # Tracks the test's own IR, and leaves the runtime's calls as they were emitted.
    ("%instrument", "%steps -gputaint-native=off -passes=gputaint-prepare,gputaint-track"),
    # Runs opt on the test's own IR, or on standard input, for this suite's target.
    ("%steps", "%ir | %target_opt"),
    ("%ir", f"sed -e 's/^;{vendor} //' -e s/ptx_kernel/{kernel}/ %s"),
    ("%target_opt", f"opt -load-pass-plugin={plugin} -mtriple={triple} -mcpu={architecture} -S"),
    ("%kernel", kernel),
    ("%llc", f"llc -mcpu={architecture}" + (" -mattr=+ptx80" if vendor == "cuda" else "")),
]
config.substitutions += [
    ("%vendor", vendor),
    ("%VENDOR", vendor.upper()),
    ("%architecture", architecture),
    ("%oldest", "--offload-arch=" + ("sm_75" if vendor == "cuda" else "gfx90a")),
    ("%emulator", "gputaint_emulator" + ("" if vendor == "cuda" else "_hip")),
    ("%rocm", config.rocm),
    ("%amd_opt", f"opt -load-pass-plugin={plugin} -mtriple=amdgcn-amd-amdhsa -passes=gputaint -S"),
    ("%cxx", compiler),
    ("%emulate", compiler + " --emulate"),
    # A hang is a failure, not a wait.
    ("%run", "timeout 120"),
    ("%exits", f"{tests}/exits"),
    # With the runtime's calls left as they were emitted.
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

for version in range(14, 22):
    if other := shutil.which(f"clang++-{version}"):
        config.available_features.add("other-clang")
        config.substitutions.append(("%other_clang", other))
        break
