"""Usage: occupancy.py SOURCE OUTPUT [TARGETS]

Builds SOURCE for NVIDIA in modes off and erase. It fails if erasure leaves room for fewer warps or
blocks of any kernel on a multiprocessor.
"""

import re
import subprocess
import sys

from architectures import NVIDIA

TARGETS = sys.argv[3] if len(sys.argv) > 3 else "sm_75,sm_80,sm_86,sm_90,sm_100"
USAGE = re.compile(r"entry function '(\w+)' for '(\w+)'.*?Used (\d+) registers([^\n]*)", re.DOTALL)


def round_up(value, unit):
    return -(-value // unit) * unit


def residency(mode):
    """Returns, for each kernel, how many warps its registers allow and blocks its shared memory."""
    command = ["gputaint-clang++", "-O3", f"--gputaint-mode={mode}", "-Xcuda-ptxas", "-v", "-c"]
    command += [f"--offload-arch={TARGETS}", sys.argv[1], "-o", sys.argv[2]]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    result = {}
    for kernel, name, registers, rest in USAGE.findall(log):
        _, kib, unit, blocks, warps = NVIDIA[name]
        reserve = 0 if name == "sm_75" else 1024
        shared = sum(map(int, re.findall(r"(\d+) bytes smem", rest))) + reserve
        result[kernel, name] = (
            min(warps, 4 * (512 // round_up(int(registers), 8))),
            min(blocks, (kib << 10) // round_up(max(shared, 1), unit)),
        )
    return result


before, after = residency("off"), residency("erase")
drops = {
    key: (old, after[key])
    for key, old in before.items()
    if any(new < was for new, was in zip(after[key], old, strict=True))
}
print(f"{len(before)} compared, drops: {drops}")
sys.exit(bool(drops) or not before)
