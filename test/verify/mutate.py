"""Usage: mutate.py CUBIN SCRATCH NVDISASM

Breaks a wipe in many ways, and checks that each mutant fails `gputaint verify`.

CUBIN holds one patched kernel, whose stack is large enough to be wiped by a loop and then by single
stores. NVDISASM, if it exists, says which instructions write uniform registers.
"""

import pathlib
import re
import struct
import subprocess
import sys

original = pathlib.Path(sys.argv[1]).read_bytes()
scratch, nvdisasm = map(pathlib.Path, sys.argv[2:4])
# Version 7 of the format, from CUDA 12, has the architecture in the lowest byte of the flags.
architecture = original[48 if original[8] == 7 else 49]

NOTHING = (0x7918, 0x000FE20000000000)
MOVE_ONE_TO_R5 = (0x100057802, 0x000FE40000000F00)
EXIT = (0x794D, 0x000FEA0003800000)
PRODUCT = (0x40404723C, 0x000FE20000001804)
WAITS, STALL = 0x3F << 52, 0xF << 41
# The wipe starts with a NOP that stalls for 15 cycles, and then loads R1.
start = original.index(struct.pack("<2QI", 0x7918, 0x000FDE0000000000, 0xFF017B82))


def at(index):
    return struct.unpack_from("<2Q", original, start + 16 * index)


def find(opcode, first=0):
    return next(i for i in range(first, 256) if at(i)[0] & 0xFFF == opcode)


def branch(index, target, guard=7):
    words = (target - index - 1) * 4
    distance = (words & 0xFF) << 16 | (words >> 8) << 34 if architecture >= 90 else words << 34
    return 0x947 | guard << 12 | distance, 0x000FEA0003800000


def changed(index, low=0, high=0):
    return {index: (at(index)[0] ^ low, at(index)[1] ^ high)}


def without(index, high):
    return {index: (at(index)[0], at(index)[1] & ~high)}


def status(changes):
    data = bytearray(original)
    for index, instruction in changes.items():
        struct.pack_into("<2Q", data, start + 16 * index, *instruction)
    return verify(data)


def verify(data):
    scratch.write_bytes(data)
    return subprocess.run(["gputaint", "verify", scratch], capture_output=True).returncode


def uniform_writers():
    """Asks nvdisasm which opcodes write a uniform register or predicate.

    Each opcode is tried with register 12 as its destination, and with predicates 1 and 2.
    """
    words = [
        (opcode | 0x7000 | 12 << 16 | 16 << 24 | 20 << 32, 0xFC0 << 40 | 0x220018 | uniform << 27)
        for opcode in range(4096)
        for uniform in (0, 1)
    ]
    chip = f"SM{architecture}{'a' if architecture >= 90 else ''}"
    while True:
        scratch.write_bytes(b"".join(struct.pack("<2Q", *word) for word in words))
        run = subprocess.run(
            [nvdisasm, "-b", chip, "-ndf", "-raw", scratch], capture_output=True, text=True
        )
        if run.returncode == 0:
            break
        illegal = {int(at, 16) // 16 for at in re.findall(r"at address (0x\w+)", run.stderr)}
        assert illegal, run.stderr
        words = [word for index, word in enumerate(words) if index not in illegal]
    writes = re.compile(r"/\*(\w+)\*/ +(\S+ +(?:U?P\w+, )*(?:UR12|UP[12R])\b.*);")
    # PLOP3 only reads its uniform predicate.
    return {
        text.split()[0]: words[int(offset, 16) // 16]
        for offset, text in writes.findall(run.stdout)
        if not text.startswith("PLOP3")
    }


store, clear, predicates, uniform = find(0x387), find(0x805), find(0x804), find(0x882)
step = find(0x810, store)
single, end = find(0x387, step), find(0x94D)
MUTANTS = {
    "a clear dropped": {clear + 2: NOTHING},
    "the last clear dropped": {predicates - 1: NOTHING},
    "R0 not cleared": {clear - 1: NOTHING},
    "a clear predicated": changed(clear + 1, low=0x7000),
    "predicates not cleared": {predicates: NOTHING},
    "a uniform clear dropped": {uniform: NOTHING},
    "a branch around the wipe": {-1: branch(-1, 256, guard=0)},
    "a branch into the wipe": {-1: branch(-1, clear + 1, guard=0)},
    "an exit before the wipe": {-1: (EXIT[0] & ~0x7000, EXIT[1])},
    "a write after the wipe": {end: MOVE_ONE_TO_R5, end + 1: EXIT},
    "another top of the stack": changed(1, low=4 << 38),
    "a short stack loop": {store - 1: (at(store - 1)[0] + (64 << 32), at(store - 1)[1])},
    "a stack loop that skips words": changed(step, low=0xC0 << 32),
    "a stack loop that stores twice in one place": changed(store + 1, low=0x10 << 40),
    "a stack loop that stores a register": changed(store, low=0xFB << 32),
    "a stack loop that does not repeat": {step + 2: NOTHING},
    "a single store dropped": {single: NOTHING},
    "R1 cleared while a store reads it": changed(clear - 1, low=1 << 16),
    "no wait for the top of the stack": without(store - 1, WAITS),
    "no wait in the stack loop": without(step, WAITS),
    "no wait for the scoreboards": without(1, WAITS),
    "no wait for the pipelines": {0: NOTHING},
    "no wait for a product of matrices": {-1: PRODUCT},
    "a store with no scoreboard": {-1: (0x500007387, 0x000FE20000100800)},
    "a store to a surface with no scoreboard": {-1: (0x50400799D, 0x000FE20000100800)},
    "a bulk copy with no scoreboard": {-1: (0x4040073BA, 0x000FE20008000000)},
}
assert status({}) == 0, "the original does not verify"
assert status({-1: NOTHING}) == 0, "the instruction before the wipe cannot be replaced"
if nvdisasm.exists():
    writers = uniform_writers()
    assert len(writers) > 20, writers
    MUTANTS |= {f"{name} goes uncleared": {-1: word} for name, word in writers.items()}
survivors = [name for name, changes in MUTANTS.items() if status(changes) != 1]

if architecture >= 100:
    # The Mercury sections are still in the file, past the count of sections.
    data = bytearray(original)
    programs, sections = struct.unpack_from("<2Q", data, 32)
    struct.pack_into("<H", data, 60, (programs - sections) // 64)
    MUTANTS["Mercury is back"] = None
    survivors += ["Mercury is back"] * (verify(data) != 1)
print(f"sm_{architecture}: {len(MUTANTS)} mutants, survivors: {survivors}")
sys.exit(bool(survivors))
