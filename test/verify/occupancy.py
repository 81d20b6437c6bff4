"""occupancy.py SOURCE OUTPUT [TARGETS]: no kernel keeps fewer warps resident in mode erase."""

import re
import subprocess
import sys

# Shared memory in KiB, its unit and reserve, and the most warps and blocks.
PROCESSORS = {
    "sm_75": (64, 256, 0, 32, 16),
    "sm_80": (164, 128, 1024, 64, 32),
    "sm_86": (100, 128, 1024, 48, 16),
    "sm_90": (228, 128, 1024, 64, 32),
    "sm_100": (228, 128, 1024, 64, 32),
}
TARGETS = sys.argv[3] if len(sys.argv) > 3 else ",".join(PROCESSORS)
USAGE = re.compile(r"entry function '(\w+)' for '(\w+)'.*?Used (\d+) registers([^\n]*)", re.DOTALL)


def round_up(value, unit):
    return -(-value // unit) * unit


def residency(mode):
    """For each kernel, the warps that registers allow and the blocks that shared memory does."""
    command = ["gputaint-clang++", "-O3", f"--gputaint-mode={mode}", "-Xcuda-ptxas", "-v", "-c"]
    command += [f"--offload-arch={TARGETS}", sys.argv[1], "-o", sys.argv[2]]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    result = {}
    for kernel, name, registers, rest in USAGE.findall(log):
        kib, unit, reserve, warps, blocks = PROCESSORS[name]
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
