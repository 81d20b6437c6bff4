"""mutate.py BINARY SCRATCH: each way of breaking a wipe must fail `gputaint verify`.

BINARY holds one erased sm_90 kernel that has a stack.
"""

import pathlib
import struct
import subprocess
import sys

original = pathlib.Path(sys.argv[1]).read_bytes()
scratch = pathlib.Path(sys.argv[2])

DRAIN = (0x7918, 0x000FDE0000000000)
WAIT = (0x7918, 0x03FFE40000000000)
NOTHING = (0x7918, 0x000FE20000000000)
MOVE_ONE_TO_R5 = (0x100057802, 0x000FE40000000F00)
EXIT = (0x794D, 0x000FEA0003800000)
start = original.index(struct.pack("<4Q", *DRAIN, *WAIT))


def at(index):
    return struct.unpack_from("<2Q", original, start + 16 * index)


def find(opcode, first=0, step=1):
    return next(i for i in range(first, first + 256 * step, step) if at(i)[0] & 0xFFF == opcode)


def branch(index, target, guard=7):
    words = (target - index - 1) * 4
    return 0x947 | guard << 12 | (words & 0xFF) << 16 | (words >> 8) << 34, 0x000FEA0003800000


def changed(index, low=0, high=0):
    return {index: (at(index)[0] ^ low, at(index)[1] ^ high)}


clear, store, predicates, uniform = find(0x805), find(0x387), find(0x804), find(0x882)
last = find(0x947, uniform)
MUTANTS = {
    "a clear dropped": {clear + 2: NOTHING},
    "the last clear dropped": {predicates - 1: NOTHING},
    "a clear predicated": changed(clear + 1, low=0x7000),
    "predicates not cleared": {predicates: NOTHING},
    "a uniform clear dropped": {uniform + 4: NOTHING},
    "a branch around the sled": {-1: branch(-1, 256, guard=0)},
    "a branch into the sled": {-1: branch(-1, clear + 1, guard=0)},
    "an exit before the sled": {-1: (EXIT[0] & ~0x7000, EXIT[1])},
    "a write after the sled": {last - 1: MOVE_ONE_TO_R5},
    "a short stack loop": {store - 1: (at(store - 1)[0] + (8 << 32), at(store - 1)[1])},
    "a stack loop that skips words": changed(store + 1, low=0x18 << 32),
    "a stack loop that stores a register": changed(store, low=0xFB << 32),
    "a stack loop that does not repeat": {store + 3: NOTHING},
    "no wait in the stack loop": changed(store + 1, high=1 << 52),
    "no wait after the stack loop": {store + 4: NOTHING},
    "no wait for the scoreboards": {1: NOTHING},
    "no wait for the pipelines": {0: NOTHING},
    "a store with no scoreboard": {-1: (0x500007387, 0x000FE20000100800)},
}


def status(changes):
    data = bytearray(original)
    for index, instruction in changes.items():
        struct.pack_into("<2Q", data, start + 16 * index, *instruction)
    scratch.write_bytes(data)
    return subprocess.run(["gputaint", "verify", scratch], capture_output=True).returncode


assert status({}) == 0, "the original does not verify"
survivors = [name for name, changes in MUTANTS.items() if status(changes) != 1]
print(f"{len(MUTANTS) - len(survivors)} of {len(MUTANTS)} mutants caught", *survivors, sep="\n")
