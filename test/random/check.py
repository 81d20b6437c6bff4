"""Generates random kernels, and checks these properties of their taint at every -O level.

1. Non-interference: if two runs with different secrets store to the same
   addresses, each output byte that differs is tainted in both.
2. The filter, the packing and the schedule do not change the taint.
3. Results equal those of the uninstrumented build.
4. With --peer: at -O0, another target gives the same results and taint.
5. With --machine: the sm_90 machine code gives the emulator's results and taint.

With --labels there are three secrets. Each byte that changes with one of them must then have its
label, and the bytes that have any label must be those that a build without labels taints.

`python3 generate.py SEED` prints the kernel behind a failure.
"""

import argparse
import collections
import concurrent.futures
import os
import pathlib
import subprocess
import sys
import tempfile

import generate

BLOCKS, THREADS, VARIANTS, SECRETS = 3, 12, 6, 3
BLOCK_BYTES = (THREADS + 1) * 256
OUTPUT_BYTES = BLOCKS * BLOCK_BYTES + 32
TRACE_BYTES = 8 * THREADS
RUN_BYTES = 2 * OUTPUT_BYTES + BLOCKS * TRACE_BYTES
ABLATIONS = [
    ["--gputaint-filter=forward"],
    ["--gputaint-filter=backward"],
    ["--gputaint-filter=none"],
    ["--gputaint-pack=off", "--gputaint-inline=none"],
]
# These tables for bytes.translate() say whether a byte of taint has any label, or several.
HAS_ANY = bytes(labels != 0 for labels in range(256))
HAS_SEVERAL = bytes(labels.bit_count() > 1 for labels in range(256))

Run = collections.namedtuple("Run", "output taint trace")


class BatchError(Exception):
    pass


def execute(command, environment=None, may_warn=False):
    result = subprocess.run(
        command, capture_output=True, env=os.environ | (environment or {}), timeout=900, check=False
    )
    if result.returncode != 0 or (result.stderr and not may_warn):
        raise BatchError(f"{command} {environment}: {result.stderr.decode()[-2000:]}")
    return result.stdout


class Batch:
    def __init__(self, options, seeds, folder):
        self.options = options
        self.seeds = seeds
        self.source = pathlib.Path(folder) / "kernels.cu"
        self.binary = self.source.with_suffix("")
        self.source.write_text(generate.program(seeds))
        self.counts = collections.Counter()
        self.failures = []

    def build(self, flags, target=None, emulate=True):
        common = ["--emulate"] if emulate else []
        common += ["-w", "-fno-strict-aliasing", "-ffp-contract=off"]
        common += ["-fverify-intermediate-code", f"-I{pathlib.Path(__file__).parent}"]
        common += ["-DTHREE_SECRETS"] if self.options.labels else []
        common += [f"--offload-arch={target or self.options.target}"]
        command = [self.options.compiler, *common, *flags, self.source, "-o", self.binary]
        # ptxas and the patch step both warn of a recursive kernel's unknown stack size.
        execute(command, may_warn=not emulate)

    def run(self, emulator="", runner=()):
        """Returns, for each seed, a Run for each variant."""
        data = execute([*runner, self.binary], {"GPUTAINT_EMULATOR": emulator})
        if len(data) != len(self.seeds) * VARIANTS * RUN_BYTES:
            raise BatchError("the program's output has the wrong size")
        runs = [
            Run(run[:OUTPUT_BYTES], run[OUTPUT_BYTES : 2 * OUTPUT_BYTES], run[2 * OUTPUT_BYTES :])
            for run in (data[at : at + RUN_BYTES] for at in range(0, len(data), RUN_BYTES))
        ]
        return [runs[at : at + VARIANTS] for at in range(0, len(runs), VARIANTS)]

    def compare(self, field, expected, actual, label):
        for seed, wanted, got in zip(self.seeds, expected, actual, strict=True):
            if any(
                getattr(a, field) != getattr(b, field) for a, b in zip(wanted, got, strict=True)
            ):
                self.failures.append((seed, f"{field} differs with {label}"))

    def check_interference(self, plain, tracked, label):
        for seed, traced, runs in zip(self.seeds, plain, tracked, strict=True):
            for variant in range(1, VARIANTS):
                for begin, end in comparable(traced[0].trace, traced[variant].trace):
                    first, other = runs[0], runs[variant]
                    self.counts["ranges compared"] += 1
                    if first.output[begin:end] == other.output[begin:end]:
                        continue
                    changed = [i for i in range(begin, end) if first.output[i] != other.output[i]]
                    self.counts["secret-dependent bytes"] += len(changed)
                    own = 1 << variant % SECRETS if self.options.labels else 0xFF
                    missed = [i for i in changed if not first.taint[i] & other.taint[i] & own]
                    if missed:
                        text = (
                            f"byte {missed[0]} changes in variant {variant} but is clean, {label}"
                        )
                        self.failures.append((seed, text))

    def flags(self, number, level):
        flags = [f"-O{level}", *self.options.flag] + (["-g"] if (number + level) % 2 else [])
        return flags + (["--gputaint-labels=on"] if self.options.labels else [])

    def check_one_bit(self, flags, labelled):
        self.build([*flags, "--gputaint-labels=off"])
        self.compare("taint", as_one_bit(labelled), as_one_bit(self.run()), [*flags, "one bit"])
        self.counts["bytes with several labels"] += sum(
            run.taint.translate(HAS_SEVERAL).count(1) for runs in labelled for run in runs
        )

    def check_machine_code(self, flags, emulated):
        self.build(flags + self.options.machine_flag, emulate=False)
        executed = self.run(runner=[self.options.machine])
        for field in ("output", "taint"):
            self.compare(field, emulated, executed, [*flags, "machine code"])
        self.counts["runs as machine code"] += sum(map(len, executed))
        self.counts["tainted bytes in them"] += sum(
            OUTPUT_BYTES - run.taint.count(0) for runs in executed for run in runs
        )

    def check_only_machine_code(self, number):
        for level in self.options.levels:
            self.build(self.flags(number, level))
            self.check_machine_code(self.flags(number, level), self.run())

    def check(self, number):
        # Shared and local addresses depend on the processor that runs a block.
        self.build([f"-O{number % 4}", "--gputaint-mode=off", "-DTRACE_STORES"])
        plain = self.run("processors=1")
        for level in self.options.levels:
            flags = self.flags(number, level)
            self.build(flags)
            tracked = self.run()
            self.compare("output", plain, tracked, flags)
            self.check_interference(plain, tracked, flags)
            schedule = f"seed={self.seeds[0] + level}"
            others = [(self.run(schedule), [*flags, schedule])]
            ablations = [["--gputaint-filter=none", "--gputaint-pack=off"]]
            if self.options.labels:
                self.check_one_bit(flags, tracked)
                ablations = []
            if level == number // 4 % 4:
                ablations.append(ABLATIONS[number % 4])
            for ablation in ablations:
                self.build(flags + ablation)
                others.append((self.run(), flags + ablation))
            if level == 0 and self.options.peer:
                self.build(flags, self.options.peer)
                others.append((self.run(), [*flags, self.options.peer]))
            for runs, label in others:
                self.compare("output", plain, runs, label)
                self.compare("taint", tracked, runs, label)
            if self.options.machine:
                self.check_machine_code(flags, tracked)


def as_one_bit(kernels):
    return [[run._replace(taint=run.taint.translate(HAS_ANY)) for run in runs] for runs in kernels]


def comparable(first, second):
    """Yields the ranges of output whose writers stored to the same addresses in both runs."""
    for block in range(BLOCKS):
        own = slice(block * TRACE_BYTES, (block + 1) * TRACE_BYTES)
        if first[own] == second[own]:
            yield block * BLOCK_BYTES, (block + 1) * BLOCK_BYTES
    if first == second:
        yield BLOCKS * BLOCK_BYTES, OUTPUT_BYTES


def check_batch(options, number, seeds):
    with tempfile.TemporaryDirectory() as folder:
        batch = Batch(options, seeds, folder)
        try:
            (batch.check_only_machine_code if options.only_machine else batch.check)(number)
        except BatchError as error:
            batch.failures += [(seeds[0], str(error))] + [(seed, "") for seed in seeds]
    for seed, text in dict(reversed(batch.failures)).items():
        if text:
            print(f"seed {seed}: {text}", flush=True)
    return batch.counts, {seed for seed, _ in batch.failures}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("compiler", help="gputaint-clang++")
    parser.add_argument("--target", default="sm_90", help="or gfx90a, gfx942, gfx1100")
    parser.add_argument("--peer", help="another target")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--batch", type=int, default=50, help="kernels in one program")
    parser.add_argument("--levels", type=int, nargs="+", default=[0, 1, 2, 3])
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--flag", action="append", default=[], help="for tracked builds")
    parser.add_argument("--labels", action="store_true", help="use three secrets, with labels")
    parser.add_argument("--machine", help="gputaint-machine")
    parser.add_argument("--only-machine", action="store_true", help="leave out the other oracles")
    parser.add_argument("--machine-flag", action="append", default=[], help="for machine code only")
    options = parser.parse_args()
    if options.only_machine and not options.machine:
        parser.error("--only-machine needs --machine")
    if options.machine and options.target != "sm_90":
        parser.error("only sm_90 runs as machine code")

    seeds = range(options.first, options.first + options.count)
    counts, failed = collections.Counter(), set()
    with concurrent.futures.ThreadPoolExecutor(options.jobs) as pool:
        batches = [
            pool.submit(check_batch, options, number, seeds[at : at + options.batch])
            for number, at in enumerate(range(0, len(seeds), options.batch))
        ]
        for batch in batches:
            counts += batch.result()[0]
            failed |= batch.result()[1]
    print(", ".join(f"{count} {what}" for what, count in counts.items()))
    print(f"kernels: {len(seeds) - len(failed)} good, {len(failed)} bad")
    evidence = "tainted bytes in them" if options.only_machine else "secret-dependent bytes"
    return 1 if failed or not counts[evidence] else 0


if __name__ == "__main__":
    sys.exit(main())
