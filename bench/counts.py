"""Prints what tracking and erasure cost, as counts and not times, which needs no GPU.

Each workload is built for sm_90 in mode off and in another mode, and gputaint-machine executes
both. Instructions are those that warps issue in the program's own kernels. Registers, spills and
code size are ptxas's. A column that ends in x is a ratio to mode off, and one in + a difference.
"""

import argparse
import collections
import concurrent.futures
import dataclasses
import hashlib
import json
import math
import os
import pathlib
import re
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile

FOLDER = pathlib.Path(__file__).parent
Figures = dict[str, float]

COLUMNS = """columns:
  instructions x     the second launch, with every input secret
  first launch x     the first one, which also taints the output
  1% secret x        the second launch, with a random 1% of the input secret
  no secret x        the second launch, with no secret in the process
  idle +             the same, as instructions for each thread
  sectors x          32-byte sectors that warps request of global memory, in the second launch
  distinct x         the different ones among them
  first atomics +    global atomics for each thread, in the first launch
  atomics +          the same in the second
  runtime x          instructions of the runtime's own kernel in both launches, if it runs there
  registers +        of the kernel that has most
  spills +           bytes of spill stores
  shared +           bytes of shared memory, of the kernel that has most
  warps x            how many warps a multiprocessor has registers for
  code x             bytes of machine code
  AMD code x         static instructions for gfx942
  VGPRs +            for gfx942, of the kernel that has most"""


def output_of(command: list[str], **environment: str) -> str:
    result = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | environment, check=False
    )
    if result.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{result.stderr}")
    return result.stdout + result.stderr


def numbers(pattern: str, text: str) -> list[int]:
    return [int(digits) for digits in re.findall(pattern, text)]


def code_bytes(program: bytes) -> int:
    """Adds up the executable sections of the cubins that a program embeds."""
    cuda_machine, executable = 190, 4
    total = 0
    for start in (found.start() for found in re.finditer(b"\x7fELF", program)):
        machine, table, entry_size, count = struct.unpack_from("<18xH20xQ10xHH", program, start)
        for index in range(count if machine == cuda_machine else 0):
            flags, size = struct.unpack_from(
                "<8xQ16xQ", program, start + table + index * entry_size
            )
            total += size if flags & executable else 0
    return total


def resident_warps(registers: float) -> int:
    """Returns how many warps a multiprocessor has registers for.

    Each quarter of a multiprocessor has 512 registers for each lane, and gives them out in eights.
    """
    return min(64, 4 * (512 // (math.ceil(registers / 8) * 8)))


@dataclasses.dataclass
class Build:
    """One workload in one mode. Its program and profiles go in a folder of its own."""

    options: argparse.Namespace
    name: str
    sizes: list[str]
    mode: str

    @property
    def folder(self) -> pathlib.Path:
        return pathlib.Path(self.options.keep, self.name, self.mode)

    def compiler(self, *more: str) -> list[str]:
        flags = ["-O3", "-w", f"--gputaint-mode={self.mode}", *self.options.flag]
        return [self.options.compiler, *flags, str(FOLDER / f"{self.name}.cu"), *more]

    def compile(self) -> Figures:
        self.folder.mkdir(parents=True, exist_ok=True)
        program = self.folder / "program"
        log = output_of(
            self.compiler("--offload-arch=sm_90", "-Xcuda-ptxas", "-v", "-o", str(program))
        )
        figures: Figures = {
            "registers": max(numbers(r"Used (\d+) registers", log)),
            "spills": sum(numbers(r"(\d+) bytes spill stores", log)),
            "shared": max(numbers(r"(\d+) bytes smem", log), default=0),
            "code": code_bytes(program.read_bytes()),
        }
        if self.options.amd:
            assembly = self.folder / "gfx942.s"
            device = ["--offload-arch=gfx942", "--offload-device-only", "-S"]
            output_of(self.compiler(*device, "-o", str(assembly)))
            text = assembly.read_text()
            figures["VGPRs"] = max(numbers(r"\.vgpr_count: +(\d+)", text))
            figures["AMD code"] = len(re.findall(r"^\t[a-z]+_\w+", text, re.MULTILINE))
        return figures

    def run(self, secrets: str) -> list[collections.Counter[str]]:
        """Returns the counts of the first launch and of the second, each over all its kernels."""
        machine = [self.options.machine, "--counts", "--profile", str(self.folder / secrets)]
        command = [*machine, str(self.folder / "program"), *self.sizes]
        # Mode track reports the secrets that are left at exit, which is no failure here.
        settings = f"{os.environ.get('GPUTAINT_OPTIONS', '')}:exitcode=0".lstrip(":")
        text = output_of(
            command, BENCH_SECRETS=secrets, BENCH_REPEATS="1", GPUTAINT_OPTIONS=settings
        )
        launches = []
        for part in re.findall(r"begin\n(.*?)milliseconds", text, re.DOTALL):
            total: collections.Counter[str] = collections.Counter()
            for kernel, line in re.findall(r"^counts (\S+)(.*)", part, re.MULTILINE):
                counts = {key: int(digits) for key, digits in re.findall(r"(\w+)=(\d+)", line)}
                is_runtime = kernel.startswith("__gputaint")
                total.update({"runtime": counts["instructions"]} if is_runtime else counts)
            launches.append(total)
        return launches


def native_figures(build: Build) -> Figures:
    """Returns the figures of a build in mode off.

    They do not depend on gputaint's code, so they are cached in the folder of --keep.
    """
    sources = [FOLDER / f"{build.name}.cu", pathlib.Path(__file__), *sorted(FOLDER.glob("*.h"))]
    inputs = [build.sizes, build.options.flag, build.options.amd, [s.read_text() for s in sources]]
    record = build.folder / f"{hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]}.json"
    if not record.exists():
        static = build.compile()
        record.write_text(json.dumps(dict(build.run("none")[1]) | static))
    figures: Figures = json.loads(record.read_text())
    return figures


def measure(options: argparse.Namespace, name: str, sizes: list[str]) -> Figures:
    """Returns a workload's row of the table, and the two sizes behind its ratio of code."""
    native = native_figures(Build(options, name, sizes, "off"))
    build = Build(options, name, sizes, options.mode)
    static = build.compile()
    first, steady = build.run("all")

    def ratio(counts: Figures | collections.Counter[str], key: str) -> float:
        return counts[key] / native[key]

    def added_to_each_thread(counts: collections.Counter[str], key: str) -> float:
        return (counts[key] - native[key]) / native["threads"]

    row = {
        "instructions x": ratio(steady, "instructions"),
        "first launch x": ratio(first, "instructions"),
    }
    if not options.quick:
        row["1% secret x"] = ratio(build.run("some")[1], "instructions")
        idle = build.run("none")[1]
        row["no secret x"] = ratio(idle, "instructions")
        row["idle +"] = added_to_each_thread(idle, "thread_instructions")
    row |= {
        "sectors x": ratio(steady, "sectors"),
        "distinct x": ratio(steady, "distinct"),
        "first atomics +": added_to_each_thread(first, "atomics"),
        "atomics +": added_to_each_thread(steady, "atomics"),
        "runtime x": (first["runtime"] + steady["runtime"]) / (2 * native["instructions"]),
        **{f"{key} +": static[key] - native[key] for key in ("registers", "spills", "shared")},
        "warps x": resident_warps(static["registers"]) / resident_warps(native["registers"]),
        "code x": ratio(static, "code"),
    }
    if options.amd:
        row["AMD code x"] = ratio(static, "AMD code")
        row["VGPRs +"] = static["VGPRs"] - native["VGPRs"]
    return row | {"code": static["code"], "native code": native["code"]}


def mean(column: str, values: list[float]) -> float:
    """Returns a column's mean, which is geometric for ratios and arithmetic for differences.

    A column of ratios that has a zero, as the runtime's share often does, is averaged
    arithmetically too.
    """
    is_geometric = column.endswith(" x") and all(values)
    return statistics.geometric_mean(values) if is_geometric else statistics.mean(values)


def print_table(table: dict[str, Figures]) -> None:
    columns = [c for c in table["mean"] if c != "runtime x" or table["mean"][c]]
    rows = [["workload", *columns]]
    rows += [[name, *(f"{round(row[c], 2):g}" for c in columns)] for name, row in table.items()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    print("Counts, not times. x is a ratio to mode off, with a geometric mean; + is added.\n")
    for row in rows:
        print(f"| {' | '.join(map(str.ljust, row, widths))} |")


def parse_options(sizes: dict[str, list[str]]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=COLUMNS, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("compiler", help="gputaint-clang++")
    parser.add_argument(
        "names",
        nargs="*",
        help="workloads, such as relu or plain/axpy; `plain` is all six of those",
    )
    parser.add_argument("--mode", default="both", choices=["both", "track", "erase"])
    parser.add_argument("--flag", action="append", default=[], help="for the compiler")
    parser.add_argument("--amd", action="store_true", help="also compile for gfx942")
    parser.add_argument("--quick", action="store_true", help="run only with every input secret")
    parser.add_argument(
        "--keep", metavar="FOLDER", help="keep programs, profiles and mode off's figures there"
    )
    parser.add_argument("--machine", help="gputaint-machine, if not beside the compiler or on PATH")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    for bound in ("most", "least"):
        parser.add_argument(
            f"--{bound}", action="append", default=[], metavar="COLUMN=MEAN", help="a limit"
        )
    options = parser.parse_intermixed_args()

    plain = [name for name in sizes if name.startswith("plain/")]
    names = [each for name in options.names for each in (plain if name == "plain" else [name])]
    options.names = names or [name for name in sizes if name not in plain]
    if unknown := set(options.names) - set(sizes):
        parser.error(f"no such workload: {', '.join(unknown)}")
    beside = pathlib.Path(shutil.which(options.compiler) or "").parent / "gputaint-machine"
    options.machine = options.machine or shutil.which(beside) or shutil.which(beside.name)
    if not options.machine:
        parser.error("gputaint-machine was not found; it is built with the tests")
    return options


def main() -> int:
    lines = (FOLDER / "workloads.txt").read_text().splitlines()
    rows = [line.split("|") for line in lines if not line.startswith("#")]
    sizes = {name.strip(): small.split() for name, small, _ in rows}
    sizes |= {f"plain/{source.stem}": [] for source in sorted(FOLDER.glob("plain/*.cu"))}
    options = parse_options(sizes)

    with (
        tempfile.TemporaryDirectory() as scratch,
        concurrent.futures.ThreadPoolExecutor(options.jobs) as pool,
    ):
        options.keep = options.keep or scratch
        results = pool.map(lambda name: measure(options, name, sizes[name]), options.names)
        table = dict(zip(options.names, results, strict=True))
    code, native_code = (sum(row.pop(k) for row in table.values()) for k in ("code", "native code"))
    means = {c: mean(c, [row[c] for row in table.values()]) for c in table[options.names[0]]}
    print_table(table | {"mean": means})
    print(f"\nAll their code is {code} bytes, {code / native_code:.2f}x that of mode off.")

    broken = []
    for limits, sign, side in ((options.most, 1, "above"), (options.least, -1, "below")):
        for column, bound in (limit.rsplit("=", 1) for limit in limits):
            if column not in means:
                sys.exit(f"no such column: {column}")
            if sign * means[column] > sign * float(bound):
                broken.append(column)
                print(f"{side} its limit: {column}")
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
