"""compare_with_nvcc.py NVCC SOURCE: compares what nvcc and gputaint-nvcc would build.

For each command line, both must embed the same machine code and PTX, and define the same macros in
each pass over the source. Nothing is compiled: the plans come from --dryrun, and from clang's -###.
"""

import re
import shlex
import subprocess
import sys

COMMAND_LINES = [
    "-arch=sm_80",
    "-arch compute_86",
    "-arch=sm_90a",
    "-arch=sm_80 -arch=sm_86",
    "-arch=compute_80 -code=sm_80",
    "-arch=compute_80 -code=sm_80,compute_80",
    "-gencode arch=compute_75,code=sm_75 -gencode code=sm_90,arch=compute_90",
    "--generate-code=arch=compute_89,code=[compute_89,sm_89]",
    "-gencode arch=compute_80,code=sm_80 -gencode 'arch=compute_90,code=\"compute_90\"'",
    "-arch=sm_80 -gencode arch=compute_100a,code=sm_100a",
    "-arch=sm_80 -G --extended-lambda --expt-relaxed-constexpr --default-stream per-thread",
    r"-arch=sm_80 -DA=1,B -D 'C=\"x\"' '-DD=\"y\"\,2' -Xcompiler '-DE=3 -DF',-DG",
    "-dc -gencode arch=compute_80,code=sm_80",
]
# CUDA 12's nvcc means by these some architectures that gputaint lacks.
FOR_CUDA_13 = ["", "-arch=all", "-arch=all-major", "-gencode arch=compute_120f,code=sm_120f"]

# Clang defines some of these by itself. The others are for builtins and stubs that only nvcc has.
ONLY_NVCC_PASSES = (
    r"__CUDACC__|__CUDA_ARCH__|__CUDA_ARCH_FEAT_|__CUDACC_DEVICE_ATOMIC_|__NV_LEGACY_LAUNCH"
)
ONLY_GPUTAINT_PASSES = r"GPUTAINT_|CUB_DISABLE_CDP|__GCC_HAVE_DWARF2_CFI_ASM"


def output_of(command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stderr


def macros(words, ignored):
    text = "\0".join(["", *words]).replace("\0-D\0", "\0-D")
    # Clang's own list comes first, and the driver undefines it.
    text = re.sub("\0-D__CUDA_ARCH_LIST__=[^\0]*(?=.*\0-U\0__CUDA_ARCH_LIST__)", "", text)
    # nvcc_compat.h defines the second for the first.
    text = text.replace("GPUTAINT_EXTENDED_LAMBDA", "__CUDACC_EXTENDED_LAMBDA__")
    return {m for m in re.findall("\0-D([^\0]*)", text) if not re.match(ignored, m)}


def images(text):
    return set(re.findall(r"kind=(elf|ptx),sm=(\d+a?)", text))


def plan_of_nvcc(nvcc, arguments):
    text = output_of([nvcc, "--dryrun", *arguments])
    passes = {}
    for words in (shlex.split(line) for line in text.splitlines() if " -E " in line):
        number = re.search(r"-D__CUDA_ARCH__=(\d+)0", " ".join(words))
        is_specific = any(word.startswith("-D__CUDA_ARCH_FEAT_") for word in words)
        name = f"sm_{number[1]}{'a' * is_specific}" if number else "x86-64"
        passes[name] = macros(words, ONLY_NVCC_PASSES)
    found = images(text)
    # Clang also assembles whatever it embeds as PTX, and keeps no PTX for relocatable code.
    found |= {("elf", chip) for _, chip in found}
    return {image for image in found if "-dc" not in arguments or image[0] == "elf"}, passes


def plan_of_gputaint(arguments):
    steps = output_of(["gputaint-nvcc", "--gputaint-mode=track", "--dryrun", *arguments])
    text = output_of([*shlex.split(steps.splitlines()[-1])[1:], "-###"])
    passes = {}
    for words in (shlex.split(line) for line in text.splitlines() if '"-cc1"' in line):
        passes[words[words.index("-target-cpu") + 1]] = macros(words, ONLY_GPUTAINT_PASSES)
    relocatable = {("elf", chip) for chip in re.findall(r"arch=sm_(\w+),kind=cuda", text)}
    return images(text) | relocatable, passes


def main():
    nvcc, source = sys.argv[1:]
    version = subprocess.check_output([nvcc, "--version"], text=True)
    release = re.search("Cuda compilation tools.*", version)[0]
    assert release in subprocess.check_output(["gputaint-nvcc", "--version"], text=True)
    problems = []
    for line in COMMAND_LINES + (FOR_CUDA_13 if "release 13" in release else []):
        arguments = [*shlex.split(line), source] + ([] if "-dc" in line else ["-c"])
        theirs, ours = plan_of_nvcc(nvcc, arguments), plan_of_gputaint(arguments)
        assert theirs[0] and "__NVCC__" in theirs[1]["x86-64"]
        if theirs[0] != ours[0]:
            problems.append(f"{line}: nvcc embeds {theirs[0]}, but gputaint {ours[0]}")
        for name in theirs[1].keys() | ours[1].keys():
            if different := theirs[1].get(name, set()) ^ ours[1].get(name, set()):
                problems.append(f"{line}: for {name}, only one defines {different}")
    sys.exit("\n".join(problems) or None)


main()
