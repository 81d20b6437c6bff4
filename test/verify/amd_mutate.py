"""Usage: amd_mutate.py CODE_OBJECT

Checks that the code object passes `gputaint verify`, and that no mutant of it does. A mutant is a
copy in which one instruction of the wipe, or all of one kind, have been changed. llvm-objdump finds
the instructions.
"""

import pathlib
import re
import subprocess
import sys

NOP = 0xBF800000

path = pathlib.Path(sys.argv[1])
original = path.read_bytes()


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def verify(data):
    mutant = path.with_suffix(".mutant")
    mutant.write_bytes(data)
    return subprocess.run(["gputaint", "verify", mutant], capture_output=True, check=False)


architecture = verify(original).stdout.split()[0].decode()
is_cdna = architecture.startswith("gfx9")
# RDNA 3 has renumbered the instructions.
is_renumbered = architecture.startswith(("gfx11", "gfx12"))
END, BRANCH = (0xBFB00000, 0xBFA00000) if is_renumbered else (0xBF810000, 0xBF820000)
address, offset = re.search(
    r"\.text +\w+ +(\w+) (\w+)", output("llvm-readelf", "-S", path)
).groups()
listing = output("llvm-objdump", "--disassemble-symbols=victim", path)
# Each instruction is its text, its offset in the file, and its words.
code = [
    (
        text.strip(),
        int(at, 16) - int(address, 16) + int(offset, 16),
        [int(w, 16) for w in words.split()],
    )
    for text, at, words in re.findall(r"\t(.*?)// (\w+):((?: \w{8})+)", listing)
]
start = max(i for i, (text, _, _) in enumerate(code) if re.match(r"s_mov_b\d+ exec\w*, -1", text))
tail = code[start:]


def find(pattern, among=tail):
    found = [each for each in among if re.match(pattern, each[0])]
    assert found, pattern
    return found


def change(instructions, new=lambda words: [NOP] * len(words)):
    data = bytearray(original)
    for _, at, words in instructions:
        data[at : at + 4 * len(words)] = b"".join(w.to_bytes(4, "little") for w in new(words))
    return data


before = next(each for each in reversed(code[:start]) if len(each[2]) == 1)
past_start = (tail[2][1] - before[1] - 4) // 4
mutants = {
    "lanes stay disabled": change(tail[:1]),
    "no wait for loads": change(find("s_waitcnt vmcnt|s_wait_loadcnt")),
    "last vector register": change(find("v_mov_b32")[-1:]),
    "a vector register in the middle": change(find(r"v_mov_b32\w* v2,")),
    "a one, not a zero": change(find(r"v_mov_b32\w* v1,")[-1:], lambda w: [w[0] + 1]),
    "last scalar register": change(find(r"s_mov_b32 s\d")[-1:]),
    "a low scalar register": change(find("s_mov_b32 s4,")),
    "VCC": change(find("s_mov_b32 vcc_hi")),
    "M0": change(find("s_mov_b32 m0")),
    "no store to scratch": change(find("scratch_store")),
    "scratch gets what a register held": change(find("v_mov_b32")[:1]),
    "too little scratch": change(
        find(r"s_mov_b32 s\d+, (0x|[1-9])"), lambda w: [*w[:-1], w[-1] - 8]
    ),
    "every other word of scratch": change(find("s_add_(co_)?u32"), lambda w: [w[0] + (4 << 8)]),
    "no loop over scratch": change(find("s_cbranch")),
    "an exit before the wipe": change([before], lambda w: [END]),
    "a jump into the wipe": change([before], lambda w: [BRANCH + past_start]),
    "work after the wipe": change(find("s_mov_b32 m0"), lambda w: [0x7E000301]),
    "no wipe of shared memory": change(find("s_cmpk?_eq_u32 m0", code)),
}
if is_cdna:
    mutants["last accumulator"] = change(find("v_accvgpr_write")[-1:])
    mutants["no wait for the matrix core"] = change(find("s_nop 15")[:1])
else:
    mutants["no wait for stores"] = change(find("s_waitcnt_vscnt|s_wait_storecnt"))
if architecture in ("gfx90a", "gfx1030"):
    mutants["no flat scratch"] = change(find(r"\w+ (flat_scratch_lo|.*FLAT_SCR_LO)", code))
if is_renumbered:
    # See waitForScalarWrites() in AMDGPUWipe.cpp.
    find("s_waitcnt_depctr|s_wait_alu")

assert verify(original).returncode == 0, verify(original).stdout.decode()
survivors = [name for name, data in mutants.items() if verify(data).returncode != 1]
print(f"{architecture}: {len(mutants)} mutants, survivors: {survivors}")
sys.exit(bool(survivors))
