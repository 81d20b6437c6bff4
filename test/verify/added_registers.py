"""Usage: added_registers.py SOURCE OUTPUT TARGETS

Builds SOURCE for each AMD target in modes off and erase. It fails unless the erased build passes
`gputaint verify`, and no kernel gains more than two VGPRs or any scratch.
"""

import re
import subprocess
import sys

USAGE = re.compile(r"Function Name: (\w+).*? VGPRs: (\d+).*?ScratchSize[^:]*: (\d+)", re.DOTALL)


def usage(mode, target):
    command = ["gputaint-clang++", "-O3", f"--gputaint-mode={mode}", f"--offload-arch={target}"]
    command += ["-Rpass-analysis=kernel-resource-usage", "--offload-device-only", "-c"]
    command += [sys.argv[1], "-o", sys.argv[2]]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {name: (int(vectors), int(scratch)) for name, vectors, scratch in USAGE.findall(log)}


failed = False
for target in sys.argv[3].split(","):
    before, after = usage("off", target), usage("erase", target)
    failed |= not before or subprocess.call(["gputaint", "verify", sys.argv[2]]) != 0
    for kernel, (vectors, scratch) in before.items():
        print(f"{target} {kernel}: {before[kernel]} to {after[kernel]}")
        failed |= after[kernel][0] > vectors + 2 or after[kernel][1] > scratch
sys.exit(failed)
