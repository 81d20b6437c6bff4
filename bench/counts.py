"""Prints what tracking costs in counts, which need no GPU. They are not times.

Registers, spills and code size are ptxas's, for sm_90, and the AMDGPU back end's, for gfx942. The
rest is counted by the emulator: IR instructions over all threads, the 32-byte sectors that warps
request from global memory, the distinct ones, and global atomics.
"""

import argparse
import collections
import concurrent.futures
import math
import os
import pathlib
import re
import statistics
import subprocess
import sys
import tempfile

FOLDER = pathlib.Path(__file__).parent
Figures = dict[str, float]


def output_of(command: list[str], **environment: str) -> str:
    result = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | environment, check=False
    )
    if result.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{result.stderr}")
    return result.stdout + result.stderr


def numbers(pattern: str, text: str) -> list[int]:
    return [int(digits) for digits in re.findall(pattern, text)]


def executed(program: list[str], secrets: str) -> list[collections.Counter[str]]:
    """For the first launch and for the next, with the runtime's own kernels."""
    text = output_of(
        program, BENCH_SECRETS=secrets, BENCH_REPEATS="1", GPUTAINT_EMULATOR="counts=1:optimize=0"
    )
    rounds = []
    for part in re.findall(r"begin\n(.*?)milliseconds", text, re.DOTALL):
        total: collections.Counter[str] = collections.Counter()
        for name, digits in re.findall(r" (\w+)=(\d+)", part):
            total[name] += int(digits)
        rounds.append(total)
    return rounds


def assembled(compiler: list[str], amd: bool) -> Figures:
    device = [*compiler, "--offload-device-only", "-S", "-o", "-"]
    log = output_of([*compiler, "--offload-device-only", "-c", "-Xcuda-ptxas", "-v"])
    registers = max(numbers(r"Used (\d+) registers", log))
    result: Figures = {
        "registers": registers,
        "warps": min(64, 4 * (512 // (math.ceil(registers / 8) * 8))),
        "spills": sum(numbers(r"(\d+) bytes spill stores", log)),
        "wide loads": len(re.findall(r"ld\.(global|shared)[.\w]*\.v[24]", output_of(device))),
    }
    if amd:
        text = output_of([*device, "--offload-arch=gfx942"])
        result["VGPRs"] = max(numbers(r"\.vgpr_count: +(\d+)", text))
        result["AMD bytes"] = sum(numbers(r"codeLenInByte = (\d+)", text))
    return result


def measure(options: argparse.Namespace, name: str, sizes: list[str]) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        program = [f"{folder}/program", *sizes]
        compiler = [options.compiler, "-O3", "-w", str(FOLDER / f"{name}.cu"), "-o", program[0]]
        built = {}
        for mode in ("off", options.mode):
            flags = [*compiler, f"--gputaint-mode={mode}", *options.flag]
            built[mode] = assembled(flags, options.amd)
            output_of([*flags, "--emulate"])
            if mode == "off":
                native = executed(program, "none")[0]
        first, steady = executed(program, "all")
        some, idle = (executed(program, secrets)[1] for secrets in ("some", "none"))
    before, after = built["off"], built[options.mode]
    return {
        "instructions x": steady["instructions"] / native["instructions"],
        "first launch x": first["instructions"] / native["instructions"],
        "1% secret x": some["instructions"] / native["instructions"],
        "sectors x": steady["sectors"] / native["sectors"],
        "distinct sectors x": steady["distinct"] / native["distinct"],
        "first atomics a thread": first["atomics"] / native["threads"],
        "idle instructions +": (idle["instructions"] - native["instructions"]) / native["threads"],
        "wide loads lost": max(0, 2 * before["wide loads"] - after["wide loads"])
        if options.mode != "erase"
        else before["wide loads"] - after["wide loads"],
        "warps x": after["warps"] / before["warps"],
    } | {
        f"{key} +": after[key] - before[key]
        for key in ("registers", "spills", "VGPRs", "AMD bytes")
        if key in before
    }


def mean(column: str, values: list[float]) -> float:
    return statistics.geometric_mean(values) if column.endswith(" x") else statistics.mean(values)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compiler", help="gputaint-clang++")
    parser.add_argument("names", nargs="*", help="some of the workloads")
    parser.add_argument("--mode", default="both", choices=["both", "track", "erase"])
    parser.add_argument("--flag", action="append", default=[], help="for the compiler")
    parser.add_argument("--amd", action="store_true", help="also compile for gfx942")
    parser.add_argument(
        "--most", action="append", default=[], metavar="COLUMN=MEAN", help="a limit"
    )
    options = parser.parse_args()

    lines = (FOLDER / "workloads.txt").read_text().splitlines()
    rows = [line.split("|") for line in lines if not line.startswith("#")]
    sizes = {name.strip(): small.split() for name, small, _ in rows}
    names = options.names or list(sizes)
    if unknown := set(names) - set(sizes):
        parser.error(f"no such workload: {', '.join(unknown)}")
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        results = pool.map(lambda name: measure(options, name, sizes[name]), names)
        table = dict(zip(names, results, strict=True))
    columns = list(table[names[0]])
    table["mean"] = {c: mean(c, [table[name][c] for name in names]) for c in columns}

    print("Counts, not times. x is a ratio to plain clang, with a geometric mean; + is added.\n")
    print(f"| workload | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for name, figures in table.items():
        print(f"| {name} | {' | '.join(f'{round(figures[c], 2):g}' for c in columns)} |")
    limits = (limit.rsplit("=", 1) for limit in options.most)
    broken = [column for column, most in limits if table["mean"][column] > float(most)]
    for column in broken:
        print(f"above its limit: {column}")
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
