"""Writes a program whose kernels copy words between random places.

It makes the lowest and the highest word that each kernel reads secret in turn, and leaks the lowest
and the highest word that this taints. If the bounds of the kernel's summary are too tight, such a
leak has no route.

Usage: random_bounds.py SEED COUNT
"""

import random
import sys

TYPES = ["int", "unsigned", "long", "size_t", "short"]
LEAVES = ["threadIdx.x", "threadIdx.y", "blockIdx.x", "blockDim.x", "gridDim.x", "a", "b", "c"]

HARNESS = """
#include "check.h"
#include <algorithm>

constexpr long kHalf = 2048;
static unsigned *in, *out, *ends;

__device__ inline void move(const unsigned *in, unsigned *out, unsigned *ends, long from, long to) {
  if (from < -kHalf || from >= kHalf || to < -kHalf || to >= kHalf)
    return;
  atomicMax(ends, unsigned(kHalf - from));
  atomicMax(ends + 1, unsigned(kHalf + from + 1));
  atomicOr(out + to, in[from]);
}

template <typename Kernel>
static void check(const char *name, Kernel kernel, int a, unsigned b, long c) {
  auto run = [&] { kernel<<<3, dim3(5, 2)>>>(in + kHalf, out + kHalf, ends, a, b, c); };
  unsigned found[2], word;
  MUST(GPU(Memset)(ends, 0, 8));
  run();
  gputaint_declassify(ends, 8);
  MUST(GPU(Memcpy)(found, ends, 8, GPU(MemcpyDeviceToHost)));
  for (int side = 0; side < 2 && found[0]; ++side) {
    gputaint_mark(side ? in + found[1] - 1 : in + 2 * kHalf - found[0], 4, name);
    run();
    std::vector<unsigned char> taint(8 * kHalf);
    gputaint_query(out, taint.size(), taint.data());
    auto isSet = [](unsigned char byte) { return byte != 0; };
    long first = std::find_if(taint.begin(), taint.end(), isSet) - taint.begin();
    long last = taint.rend() - std::find_if(taint.rbegin(), taint.rend(), isSet) - 1;
    for (long byte : {first, last})
      MUST(GPU(Memcpy)(&word, out + byte / 4, 4, GPU(MemcpyDeviceToHost)));
    MUST(GPU(Memset)(in, 0, 8 * kHalf));
    MUST(GPU(Memset)(out, 0, 8 * kHalf));
  }
}
"""


def expression(names: list[str], depth: int) -> str:
    """Has no undefined behaviour, as its values stay far from overflow."""
    if depth == 0:
        return random.choice([*names, *names[len(LEAVES) :] * 4, str(random.randint(-3, 9))])
    x, y = expression(names, depth - 1), expression(names, random.randrange(depth))
    small = random.randint(1, 4)
    kind = random.choice(TYPES)
    return random.choice(
        [
            f"({x} + {y})",
            f"(int({x}) - int({y}))",
            f"(short({x}) * char({y}))",
            f"({x} / {small})",
            f"({x} % (b + {small}))",
            f"({x} >> {small})",
            f"(unsigned({x}) << {small})",
            f"({x} {random.choice('&|^')} {y})",
            f"({kind})({x})",
            f"(({kind})({x}) < ({kind})({y}) ? long({x}) : long({y}))",
        ]
    )


def statement(names: list[str], depth: int) -> str:
    def small() -> str:
        return f"({expression(names, 1)} & 31)"

    if depth == 0:
        return f"move(in, out, ends, {expression(names, 2)}, {expression(names, 1)});"
    i = f"i{depth}"
    inner = statement([*names, i], depth - 1)
    kind = random.choice(TYPES)
    step = random.choice(["1", "1", "3", "blockDim.x", "b + 1"])
    end = random.choice(["b", "c", small()])
    test = random.choice(["<", "<=", ">", ">=", "==", "!="])
    return random.choice(
        [
            f"for ({kind} {i} = 0; {i} < ({kind})({end}); ++{i}) {{ {inner} }}",
            f"for ({kind} {i} = {small()}; {i} < ({kind})({end}); {i} += {step}) {{ {inner} }}",
            f"for (int {i} = {small()}; {i} > a; {i} -= {step}) {{ {inner} }}",
            f"if ({kind} {i} = {expression(names, 1)}; {i} {test} ({kind})({small()}))"
            f" {{ {inner} }}",
        ]
    )


def main() -> None:
    random.seed(int(sys.argv[1]))
    count = int(sys.argv[2])
    print(HARNESS)
    for index in range(count):
        parameters = "const unsigned *in, unsigned *out, unsigned *ends, int a, unsigned b, long c"
        print(f"__global__ void k{index}({parameters}) {{")
        print(f"  {statement(LEAVES, random.randrange(3))}\n}}")
    print("int main() {")
    print("  for (unsigned **each : {&in, &out, &ends})\n    MUST(GPU(Malloc)(each, 8 * kHalf));")
    for index in range(count):
        for _ in range(4):
            a, b, c = random.randint(-9, 9), random.randrange(24), random.randrange(40)
            print(f'  check("k{index}", k{index}, {a}, {b}, {c});')
    print("}")


main()
