"""Prints the CPU seconds that generated programs take to compile for sm_90, ptxas included."""

import argparse
import pathlib
import resource
import tempfile

from counts import output_of

# A generated kernel repeats these statements: a load or two, some arithmetic, and a guarded store.
STEPS = [
    "x = fmaf(x, in[i + {n} * n], y) * 0.{n}1f;",
    "y = fmaxf(y - x, x * x + {n}.5f) + tile[(i + {n}) % 256];",
    "x = x * y + y * {n}.25f - fabsf(x - y);",
    "if (x > {n}.f) out[i + {n} * n] = y;",
]
# Each case is a number of kernels, and the number of statements in each.
CASES = {"one kernel": (1, 200), "ten times as long": (1, 2000), "a large module": (410, 40)}
MODES = ["erase", "track", "both", "both -Ofc=mid"]


def program(kernels: int, steps: int) -> str:
    return "".join(
        f"__global__ void kernel{number}(const float *in, float *out, int n) {{\n"
        "__shared__ float tile[256]; int i = blockIdx.x * 256 + threadIdx.x;\n"
        "float x = in[i], y = tile[threadIdx.x] = in[n]; __syncthreads();\n"
        + "\n".join(STEPS[step % len(STEPS)].format(n=number + step) for step in range(steps))
        + "\nout[i] = x + y; }\n"
        for number in range(kernels)
    )


def seconds(command: list[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output_of(command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compiler", help="gputaint-clang++")
    options = parser.parse_args()
    columns = ["program", "lines of IR", "plain s", *(f"{mode} x" for mode in MODES)]
    print(f"| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    for name, shape in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            source = pathlib.Path(folder) / "kernels.cu"
            source.write_text(program(*shape))
            command = [options.compiler, "-O3", str(source), "--gputaint-mode=off"]
            text = output_of([*command, "--offload-device-only", "-S", "-emit-llvm", "-o", "-"])
            plain, *others = (
                seconds([*command, *f"--gputaint-mode={mode}".split(), "-c", "-o", f"{source}.o"])
                for mode in ["off", *MODES]
            )
        lines = sum(not line.startswith("!") for line in text.splitlines())
        ratios = " | ".join(f"{other / plain:.1f}" for other in others)
        print(f"| {name} | {lines} | {plain:.1f} | {ratios} |")


if __name__ == "__main__":
    main()
