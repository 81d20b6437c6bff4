# ruff: noqa: F821
"""How the tests run. lit provides `config`."""

import os
import shutil
import sys

import lit.formats

config.name = "gputaint"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".cu", ".ll", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.build_dir, "test")

config.environment["PATH"] = os.pathsep.join(
    [
        os.path.join(config.build_dir, "bin"),
        config.llvm_bin,
        os.path.dirname(config.filecheck),
        config.environment["PATH"],
    ]
)
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"

plugin = os.path.join(config.build_dir, "lib", "libGPUTaint.so")
tests = config.test_source_root
compiler = f"gputaint-clang++ -std=c++17 -Wall -Wextra -Werror -fverify-intermediate-code -I{tests}"
config.substitutions += [
    ("%cxx", compiler),
    ("%emulate", compiler + " --emulate"),
    # A hang is a failure, not a wait.
    ("%run", "timeout 300"),
    ("%exits", f"{tests}/exits"),
    # With the runtime's calls left as they were emitted.
    ("%track", "%opt -gputaint-mode=track -gputaint-link=false"),
    ("%opt", f"opt -load-pass-plugin={plugin} -mtriple=nvptx64-nvidia-cuda -passes=gputaint -S"),
    ("%plugin", plugin),
    ("%clang", config.clang),
    ("%cmake", config.cmake),
    ("%cuda", config.cuda),
    ("%build", config.build_dir),
    ("%root", config.source_dir),
    ("%python", sys.executable),
]

if os.path.exists(config.nvdisasm):
    config.available_features.add("nvdisasm")
    config.substitutions.append(("%nvdisasm", config.nvdisasm))

for version in range(14, 22):
    if other := shutil.which(f"clang++-{version}"):
        config.available_features.add("other-clang")
        config.substitutions.append(("%other_clang", other))
        break
