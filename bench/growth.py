"""Prints how the runtime's cost grows: each case of growth.cu at a size, and at ten times it.

The programs run in the emulator and write a JSON report. Times are CPU seconds, the symbolizer's
included, and the least of a few runs. The status is 1 if a run fails, or if ten times the size
takes more than 12 times as long.
"""

import argparse
import dataclasses
import os
import pathlib
import resource
import subprocess
import sys
import tempfile

from counts import FOLDER, output_of

# Each case has a size and the unit of that size.
CASES = {
    "stripes": (8192, "KiB"),
    "chain": (2000, "steps"),
    "names": (5000, "names"),
    "allocations": (5000, "allocations"),
    "stacks": (400, "stacks"),
}
MOST_RATIO = 12
CAPPED_KIB, CAP_BYTES = 256 << 10, 4 << 30


@dataclasses.dataclass(order=True)
class Cost:
    seconds: float
    peak_mib: float


def cost_of(command: list[str], environment: dict[str, str], cap: int | None = None) -> Cost:
    """Runs a command, with at most `cap` bytes of address space."""

    def limit() -> None:
        if cap:
            resource.setrlimit(resource.RLIMIT_AS, (cap, cap))

    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(
            command, env=os.environ | environment, stdout=log, stderr=log, preexec_fn=limit
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            log.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{log.read()[-2000:]}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def run_case(folder: pathlib.Path, name: str, size: int, cap: int | None = None) -> Cost:
    """Runs one case, and leaves its report in the folder. It fails if the report has no leak."""
    report = folder / "report.json"
    report.unlink(missing_ok=True)
    environment = {
        "GPUTAINT_OPTIONS": f"exitcode=0:report={report}",
        # The emulator reserves address space for all its memory and for each processor.
        "GPUTAINT_EMULATOR": "memory_mb=512:processors=2",
    }
    cost = cost_of([str(folder / "growth"), name, str(size)], environment, cap)
    # Check the report in another process. Reading a large one would make this process grow, and
    # each child's peak memory starts from its parent's.
    check = "import json, sys; sys.exit(not json.load(open(sys.argv[1]))['findings'])"
    output_of([sys.executable, "-c", check, str(report)])
    return cost


def print_row(name: str, size: str, small: Cost, large: Cost) -> bool:
    """Prints a row of the table, and returns whether the case grows slowly enough."""
    ratio = large.seconds / small.seconds
    print(
        f"| {name} | {size} | {small.seconds:.2f} | {large.seconds:.2f} | {ratio:.1f} "
        f"| {small.peak_mib:.0f} | {large.peak_mib:.0f} |",
        flush=True,
    )
    return ratio <= MOST_RATIO


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compiler", help="gputaint-clang++")
    parser.add_argument("--tool", default="gputaint", help="the program that reads reports")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    is_linear = True
    with tempfile.TemporaryDirectory() as temporary:
        folder = pathlib.Path(temporary)
        report, runs = folder / "report.json", range(options.runs)
        source, program = str(FOLDER / "growth.cu"), str(folder / "growth")
        output_of([options.compiler, "--emulate", "-O2", source, "-o", program])
        print("| case | size | s | s at 10 times | ratio | peak MiB | peak MiB at 10 times |")
        print("|---|---|---|---|---|---|---|")
        for name, (base, unit) in CASES.items():
            size = max(1, round(base * options.scale))
            running, reading = [], []
            for each in (size, 10 * size):
                running.append(min(run_case(folder, name, each) for _ in runs))
                if name == "chain":
                    command = [options.tool, "report", str(report)]
                    reading.append(min(cost_of(command, {}) for _ in runs))
            is_linear &= print_row(name, f"{size} {unit}", *running)
            if reading:
                is_linear &= print_row("reading the chain's report", f"{size} {unit}", *reading)

        size = max(1, round(CAPPED_KIB * options.scale))
        cost = run_case(folder, "stripes", size, CAP_BYTES)
        print(
            f"\nWith every other byte of {size / 1024:g} MiB tainted, under a cap of "
            f"{CAP_BYTES >> 30} GiB: {cost.seconds:.1f} s, a peak of {cost.peak_mib:.0f} MiB, "
            f"and a report of {report.stat().st_size} bytes."
        )
    return 0 if is_linear else 1


if __name__ == "__main__":
    sys.exit(main())
