"""Checks that erasure changes nothing in random kernels whose threads wait for each other.

The kernels have partial warps, early returns, warp operations, plain, named and inline barriers,
and asynchronous copies. In modes erase and both, each must finish, and give the results of mode
off, under more than one schedule. In mode erase, a later kernel must find no word of its shared
memory. `python3 waits.py --show SEED` prints the kernel behind a failure.
"""

import argparse
import concurrent.futures
import os
import pathlib
import random
import subprocess
import sys
import tempfile

# Each is a barrier for the whole block, on NVIDIA.
BARRIERS_IN_ASSEMBLY = [
    "bar.sync 0;",
    "barrier.sync 3;",
    "membar.cta; bar.sync 0;",
    "bar.warp.sync 0xffffffff; bar.sync 0;",
    "{ .reg .pred p; setp.eq.u32 p, 0, 0; @p bar.sync 0; }",
]


def assembly(text):
    return f'asm volatile("{text}" ::: "memory");'


class Kernel:
    """One random kernel.

    It keeps track of which threads are still running after each statement, so that no statement has
    a race.
    """

    def __init__(self, seed, is_nvidia):
        self.rng = random.Random(seed)
        self.seed = seed
        self.is_nvidia = is_nvidia
        self.threads = self.rng.choice([7, 32, 48, 64, 70, 96, 128])
        self.running = set(range(self.threads))
        self.helpers = []

    def barrier(self):
        """Returns a barrier. On AMD it is the plain one, as the counting one reads exited lanes."""
        if not self.is_nvidia or self.rng.random() < 0.3:
            return "__syncthreads();"
        counting = "v += __syncthreads_count(v & 1);"
        return self.rng.choice([counting, *map(assembly, BARRIERS_IN_ASSEMBLY)])

    def compute(self):
        return f"v = v * {self.rng.randrange(3, 999, 2)} + in[(t + {self.rng.randrange(9)}) % 128];"

    def leave(self):
        """Returns an early exit for some threads.

        The condition may use in[t], which equals t although the compiler cannot know that.
        """
        bound, step = self.rng.randrange(1, self.threads), self.rng.randrange(2, 6)
        own = self.rng.choice(["t", "in[t]"])
        condition, leaves = self.rng.choice(
            [
                (f"{own} >= {bound}", lambda t: t >= bound),
                (f"{own} < {bound}", lambda t: t < bound),
                (f"{own} % {step} == 1", lambda t: t % step == 1),
                (f"{own} / 32 == 1", lambda t: t // 32 == 1),
            ]
        )
        self.running = {t for t in self.running if not leaves(t)}
        way = assembly("exit;") if self.is_nvidia and self.rng.random() < 0.2 else "return;"
        return f"*(volatile u32 *)own = v; if ({condition}) {way}"

    def across_lanes(self):
        forms = ["v ^= fromFirstLane(v);", "v += votes(v & 2);"]
        if self.is_nvidia:
            forms += [
                "cells[t] = v | Tag; __syncwarp();"
                " v += cells[t / 32 * 32 + firstLane()]; __syncwarp();",
                "v += __reduce_add_sync(votes(true), v);",
                'asm volatile("{ .reg .pred p; setp.lt.s32 p, %0, 0;'
                ' vote.sync.ballot.b32 %0, p, 0xffffffff; }" : "+r"(v));',
            ]
        statement = self.rng.choice(forms)
        if self.is_nvidia and self.rng.random() < 0.3:
            return f"if (t / 32 == {self.rng.randrange(2)}) {{ {statement} }}"
        return statement

    def exchange(self, barrier=None):
        barrier = barrier or self.barrier
        other = f"(t + {self.rng.randrange(1, 40)}) % {self.threads}"
        return f"cells[t] = v | Tag; {barrier()} v += cells[{other}]; {barrier()}"

    def named_barrier(self):
        """Returns a use of a named barrier, whose count includes all of each warp that is left."""
        warps = sorted({t // 32 for t in self.running})
        if not warps:
            return self.compute()
        count = 32 * len(warps)
        if len(warps) == 1 or self.rng.random() < 0.5:
            return self.exchange(lambda: assembly(f"barrier.sync 1, {count};"))
        producer = min(self.running)
        return (
            f"if (t / 32 == {warps[0]}) {{ cells[t] = v | Tag;"
            f" {assembly(f'membar.cta; barrier.arrive 2, {count};')} }}"
            f" else {{ {assembly(f'barrier.sync 2, {count};')} v += cells[{producer}]; }}"
            f" {assembly(f'barrier.sync 1, {count};')}"
        )

    def copy(self):
        """Returns an asynchronous copy, which may land after the thread exits if nothing waits."""
        start = f"startCopy(staged + t, in + 128 + (t + {self.rng.randrange(9)}) % 128);"
        finish = f"{assembly('cp.async.wait_all;')} v += staged[t];"
        return f"{finish} {start} {finish if self.rng.random() < 0.5 else ''}"

    def wait(self):
        forms = [self.across_lanes, self.across_lanes, self.exchange]
        return self.rng.choice(forms + [self.named_barrier, self.copy] * self.is_nvidia)()

    def loop(self):
        return f"for (u32 i = 0; i < rounds; ++i) {{ {self.wait()} {self.compute()} }}"

    def call(self):
        name = f"helper{self.seed}_{len(self.helpers)}"
        self.helpers.append(
            f"static __device__ __noinline__ u32 {name}"
            "(const u32 *in, u32 *cells, u32 *staged, u32 t, u32 v)"
            f" {{ {self.wait()} return v; }}"
        )
        return f"v = {name}(in, cells, staged, t, v);"

    def source(self):
        forms = [self.compute, self.leave, self.wait, self.loop, self.call]
        weights = [1, self.rng.choice([0, 2, 4]), 4, 1, 0.5]
        body = [form() for form in self.rng.choices(forms, weights, k=self.rng.randint(2, 7))]
        cells = self.rng.choice(["__shared__ u32 cells[128];", "extern __shared__ u32 cells[];"])
        return "\n".join(
            [
                *self.helpers,
                f"__global__ void kernel{self.seed}(const u32 *in, u32 *out, u32 rounds) {{",
                f"{cells} __shared__ u32 staged[128];",
                "u32 t = threadIdx.x, v = in[128 + t], *own = out + blockIdx.x * 128 + t;",
                "cells[t] = staged[t] = v; __syncthreads();",
                *body,
                "*own = v + cells[t]; }",
            ]
        )


def program(seeds, is_nvidia):
    kernels = [Kernel(seed, is_nvidia) for seed in seeds]
    cases = ", ".join(f"{{kernel{k.seed}, {k.threads}}}" for k in kernels)
    main = f"int main() {{ const Case cases[] = {{{cases}}}; return runCases(cases); }}"
    return "\n\n".join(['#include "waits.h"', *(k.source() for k in kernels), main]) + "\n"


def check_batch(options, number, seeds):
    """Returns the failures, and how many words of shared memory mode off has left."""
    failures, left_without_erasure = {}, 0
    with tempfile.TemporaryDirectory() as folder:
        source, binary = pathlib.Path(folder, "kernels.cu"), f"{folder}/kernels"
        source.write_text(program(seeds, options.target.startswith("sm_")))
        command = [options.compiler, "-w", f"-O{(number + 2) % 4}", source, "-o", binary]
        command += [f"-I{pathlib.Path(__file__).parent}", f"--offload-arch={options.target}"]
        command += ["-fverify-intermediate-code"] + ([] if options.machine else ["--emulate"])
        expected = None
        for mode in ("off", "erase", "both"):
            subprocess.run([*command, f"--gputaint-mode={mode}"], check=True)
            for schedule in [""] if options.machine else ["", f":seed={seeds[0] + 1}"]:
                run = subprocess.run(
                    [options.machine, binary] if options.machine else [binary],
                    env=os.environ | {"GPUTAINT_EMULATOR": f"processors=1{schedule}"},
                    capture_output=True,
                    text=True,
                    timeout=600,
                    check=False,
                )
                lines = [line.split() for line in run.stdout.splitlines()]
                label = f"in mode {mode}{schedule}"
                if run.returncode != 0 or len(lines) != len(seeds):
                    return dict.fromkeys(seeds[len(lines) :] or seeds, f"{run.stderr} {label}"), 0
                expected = expected or lines
                for seed, (result, left), (wanted, _) in zip(seeds, lines, expected, strict=True):
                    left_without_erasure += int(left) if mode == "off" else 0
                    if result != wanted:
                        failures[seed] = f"the results differ {label}"
                    elif mode != "off" and left != "0":
                        failures[seed] = f"{left} words are left {label}"
    return failures, left_without_erasure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compiler", nargs="?", default="gputaint-clang++")
    parser.add_argument("--target", default="sm_90")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--batch", type=int, default=50, help="kernels in one program")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--machine", help="gputaint-machine, to run machine code")
    parser.add_argument("--show", type=int, metavar="SEED")
    options = parser.parse_args()
    if options.show is not None:
        print(program([options.show], options.target.startswith("sm_")))
        return 0

    seeds = range(options.first, options.first + options.count)
    batches = [seeds[at : at + options.batch] for at in range(0, len(seeds), options.batch)]
    bad = left = 0
    with concurrent.futures.ThreadPoolExecutor(options.jobs) as pool:
        for failures, words in pool.map(lambda b: check_batch(options, *b), enumerate(batches)):
            for seed, text in list(failures.items())[:3]:
                print(f"seed {seed}: {text}", flush=True)
            bad, left = bad + len(failures), left + words
    print(f"kernels: {len(seeds) - bad} good, {bad} bad; {left} words left without erasure")
    return 1 if bad or not left else 0


if __name__ == "__main__":
    sys.exit(main())
