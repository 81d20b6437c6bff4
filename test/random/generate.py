"""Writes random CUDA kernels that have no races and no undefined behaviour.

A thread writes only its own 32-byte slot in each memory space. It reads other
threads' slots between barriers, and shares cells only through atomics that
commute, so every schedule gives one result.
"""

import random
import sys

WIDTHS = {"u8": 1, "u16": 2, "u32": 4, "u64": 8}
SLOT = 32
ASSEMBLY = ["addWithCarry", "guardedMove", "swapHalves"]


class Function:
    """The statements of one kernel or device function."""

    def __init__(self, rng, helpers, variables, writable, readable):
        self.rng = rng
        self.helpers = helpers
        self.variables = variables
        self.writable = writable
        self.readable = readable
        self.counters = []
        self.labels = 0
        self.tastes = {}

    def pick(self, *weighted):
        """Picks one of several (choice, weight) pairs.

        Each function scales the weights by random factors of its own, so that a rare form is common
        in some functions.
        """
        choices, weights = zip(*weighted, strict=True)
        tastes = self.tastes.setdefault(weights, self.rng.choices([0.1, 1, 6], k=len(weights)))
        return self.rng.choices(choices, [a * b for a, b in zip(weights, tastes, strict=True)])[0]

    def public(self):
        base = self.rng.choice([*self.counters, "threadIdx.x", "threadIdx.x", "0u"])
        return f"({base} + {self.rng.randrange(8)}u)"

    def cell(self, kind, base, index, qualifier=""):
        return f"(({qualifier}{kind} *){base} + {index} % {SLOT // WIDTHS[kind]})"

    def index(self, depth, secret_odds):
        if self.rng.random() < secret_odds:
            return f"(u32){self.expression(depth)}"
        return self.public()

    def load(self, depth, secret_odds):
        kind = self.rng.choice(list(WIDTHS))
        base = self.rng.choice(self.readable + self.writable)
        qualifier = self.pick(("const ", 9), ("const volatile ", 1))
        return f"(*{self.cell(kind, base, self.index(depth, secret_odds), qualifier)})"

    def word(self, bases):
        return self.cell("u32", self.rng.choice(bases), self.index(0, 0.2), "const ")

    def constant(self):
        masks = [0xFF, 0xFF00, 0xFFFF0000, 0xFF00FF, 1, 3, self.rng.getrandbits(32)]
        return f"{self.rng.choice(masks)}u"

    def often_zero(self):
        """Returns a value, maybe secret, whose bytes are often zero or all ones at run time."""
        value = self.expression(0)
        return self.rng.choice(
            [
                f"(u32)({value} % 2)",
                f"(0u - (u32){self.condition(0)})",
                f"((u32)(u8){value} << {self.public()} % 4 * 8)",
                f"({self.load(0, 0)} + 0u)",
            ]
        )

    def merged_tests(self):
        """Returns two tests that the optimiser merges into one comparison."""
        test = self.rng.choice(["== 0", "!= 0", "< 2", ">> 31 != 0", "== ~0u"])
        first, second = (f"((u32){self.often_zero()} {test})" for _ in range(2))
        return f"({first} {self.rng.choice(['&&', '||'])} {second})"

    def condition(self, depth):
        if self.rng.random() < 0.3:
            return f"({self.public()} % {self.rng.randrange(2, 4)} == 0)"
        if depth > 0 and self.rng.random() < 0.1:
            return self.merged_tests()
        if depth > 0 and self.rng.random() < 0.2:
            operator = self.rng.choice(["&&", "||"])
            return f"({self.condition(0)} {operator} {self.condition(0)})"
        value = self.expression(depth)
        return self.rng.choice(
            [
                f"(({value} & {1 << self.rng.randrange(8)}) != 0)",
                f"((u8){value} < 100)",
                f"((int){value} < 0)",
                f"((u32){value} < (u32){self.expression(0)})",
            ]
        )

    def expression(self, depth=2):
        """Returns an expression of type u32 or u64."""
        rng = self.rng
        if depth == 0:
            leaf = self.pick(
                (lambda: rng.choice(list(self.variables)), 6),
                (lambda: self.load(0, 0), 3),
                (self.constant, 1),
                (self.public, 1),
            )
            return f"({leaf()} + 0u)"

        def sub():
            return self.expression(rng.randrange(depth))

        def vector():
            return f"V4{{(u32){sub()}, (u32){sub()}, {self.constant()}, {self.public()}}}"

        form = self.pick(
            (lambda: f"{sub()} {rng.choice('+-*')} {sub()}", 3),
            (lambda: f"{sub()} {rng.choice('&|^')} {sub()}", 5),
            (lambda: f"{sub()} {rng.choice('&|')} {self.constant()}", 2),
            (lambda: f"{sub()} {rng.choice('&&|*')} {self.often_zero()}", 3),
            (lambda: f"dotOfBytes({sub()}, {self.often_zero()}, {sub()})", 0.7),
            (lambda: f"{sub()} {rng.choice('*/')} {rng.choice([768, 1280, 5 << 16])}u", 0.7),
            (lambda: f"({sub()} >> {rng.randrange(32)}) & {(1 << rng.randrange(1, 20)) - 1}u", 1.5),
            (lambda: f"(u32)({sub()} >> {rng.choice([8, 16, 24])} < {rng.randrange(200)})", 0.7),
            (lambda: f"{sub()} {rng.choice('/%')} ({sub()} | 1)", 1),
            (lambda: f"{sub()} {rng.choice(['<<', '>>'])} {rng.choice([8, 16, 24, 3, 13])}", 4),
            (lambda: f"{sub()} {rng.choice(['<<', '>>'])} ({sub()} & 31)", 1),
            (lambda: f"(u32)((int){sub()} >> {rng.choice([8, 24, 5])})", 1),
            (lambda: f"(u32)({rng.choice(['u8', 'u16', 'signed char', 'short'])}){sub()}", 3),
            (lambda: f"(u64){sub()} << 32 | (u32){sub()}", 1),
            (lambda: f"(u32)((u64){sub()} >> {rng.choice([32, 40])})", 1),
            (lambda: f"__builtin_bswap32({sub()})", 1),
            (lambda: f"__builtin_rotateleft32({sub()}, {rng.choice([8, 16, 7])})", 1),
            (lambda: f"__byte_perm({sub()}, {sub()}, {rng.getrandbits(15) & 0x7777})", 1),
            (lambda: f"(u32)__popc({sub()}) + min((u32){sub()}, (u32){sub()})", 1),
            (lambda: f"{self.condition(depth - 1)} ? {sub()} : {sub()}", 3),
            (lambda: f"(u32){self.condition(depth - 1)}", 1),
            (lambda: f"bitsOf((float){sub()} * 0.37f + (float)(int){sub()})", 1),
            (lambda: f"(u32)(sqrt((double)(u32){sub()}) / 3.0)", 0.5),
            (lambda: f"({vector()}.wzyx + {vector()})[{self.index(0, 0.3)} % 4]", 0.5),
            (lambda: f"(u32)__builtin_bit_cast(H4, (u64){sub()})[{self.public()} % 4]", 0.5),
            (lambda: f"{rng.choice(ASSEMBLY)}({sub()}, {sub()}, {sub()})", 1.5),
            (lambda: f"loadInAssembly({self.word(self.readable + self.writable)})", 1),
            (lambda: f"{self.load(depth - 1, 0.7)} + 0u", 5),
        )
        return f"({form()})"

    def variable(self):
        return self.rng.choice(list(self.variables))

    def assignment(self):
        operator = self.rng.choice(["=", "=", "+=", "^=", "|="])
        return f"{self.variable()} {operator} {self.expression()};"

    def target(self, kind, qualifier=""):
        base = self.rng.choice(self.writable)
        return f"stored({self.cell(kind, base, self.index(1, 0.15), qualifier)})"

    def store(self):
        qualifier = self.pick(("", 9), ("volatile ", 1))
        target = self.target(self.rng.choice(list(WIDTHS)), qualifier)
        return f"*{target} = {self.expression()};"

    def twin_stores(self):
        """Returns a branch whose arms store to the same address.

        Runs that take different arms can then still be compared for non-interference.
        """
        target = self.target(self.rng.choice(list(WIDTHS)))
        return (
            f"if {self.condition(1)} {{ *{target} = {self.expression(1)}; {self.assignment()} }}"
            f" else *{target} = {self.expression(0)};"
        )

    def bulk(self):
        rng = self.rng
        to, source = rng.choice(self.writable), rng.choice(self.readable + self.writable)
        size = rng.choice([3, 8, 13, 16, 24])
        length = rng.choice([f"{size}u", f"{self.index(0, 0.2)} % {size}"])
        first, second = (rng.randrange(SLOT - size + 1) for _ in range(2))
        end = f"stored({to} + {first} + n);"
        return rng.choice(
            [
                f"{{ u32 n = {length}; {end} "
                f"__builtin_memmove(stored({to} + {first}), {source} + {second}, n); }}",
                f"{{ u32 n = {length}; {end} "
                f"__builtin_memset(stored({to} + {first}), {self.expression(0)}, n); }}",
                f"{{ V4 t = ((const V4 *){source})[{self.index(0, 0.2)} % 2];"
                f" t[{self.index(0, 0.2)} % 4] = {self.expression(1)};"
                f" *stored((V4 *){to} + {self.public()} % 2) = t; }}",
                f"{{ u32 t; __builtin_memcpy(&t, {source} + {self.public()} % 29, 4);"
                f" {self.variable()} ^= t; }}",
            ]
        )

    def atomic(self):
        slots = [name for name in self.writable if name in ("own", "tile", "dynamic", "variable")]
        if not slots:
            return self.store()
        cell = f"stored({self.cell('u32', self.rng.choice(slots), self.index(0, 0.1))})"
        operation = self.rng.choice(["Add", "Exch", "Min", "Xor", "Inc", "CAS"])
        compared = f"(u32){self.expression(0)} % 2, " if operation == "CAS" else ""
        result = self.rng.choice(["", f"{self.variable()} = "])
        return f"{result}atomic{operation}({cell}, {compared}(u32){self.expression(1)});"

    def call(self):
        if not self.helpers:
            return self.assignment()
        rng = self.rng
        callee = rng.choice(self.helpers)
        if rng.random() < 0.15:
            callee = f"({self.condition(0)} ? {callee} : {rng.choice(self.helpers)})"
        small = ", ".join(f"({kind}){self.expression(0)}" for kind in ("u8", "u32", "u16"))
        pointer = rng.choice(self.writable)
        if rng.random() < 0.2:
            pointer = f"({self.condition(0)} ? {pointer} : {rng.choice(self.writable)})"
        return (
            f"{{ Small r = {callee}({pointer}, {rng.choice(self.readable + self.writable)},"
            f" {self.expression(1)}, Small{{{small}}}, large, {rng.randrange(3)});"
            f" {self.variable()} = r.{rng.choice('ABC')}; {self.variable()} ^= r.B; }}"
        )

    def branch(self, depth):
        otherwise = f" else {self.block(depth)}" if self.rng.random() < 0.5 else ""
        return f"if {self.condition(1)} {self.block(depth)}{otherwise}"

    def repeated(self, depth):
        """Returns a branch in which one arm computes what the code after the branch does too.

        The optimiser then copies that computation into the other arm.
        """
        value = self.expression(1)
        arm = f"{self.variable()} += {value}; {self.block(depth, 1)}"
        return f"{{ if {self.condition(1)} {{ {arm} }} {self.variable()} ^= {value}; }}"

    def switch(self, depth):
        cases = "".join(
            f" case {number}: {self.block(depth, 1)} {self.rng.choice(['break;', 'break;', ''])}"
            for number in range(3)
        )
        return f"switch ({self.index(1, 0.7)} % 5) {{{cases} }}"

    def loop(self, depth):
        counter = f"i{len(self.counters)}"
        bound = f"{self.index(1, 0.4)} % 5"
        self.counters.append(counter)
        leave = self.rng.choice(["", "", f"if {self.condition(1)} break;"])
        skip = self.rng.choice(["", "", f"if {self.condition(1)} continue;"])
        body = f"{self.block(depth, 2)} {leave} {skip} {self.block(depth, 1)}"
        self.counters.pop()
        return (
            f"{{ u32 {counter} = 0; for (; {counter} < {bound}; ++{counter}) {{ {body} }}"
            f" {self.variable()} ^= {counter}; }}"
        )

    def tangle(self, depth):
        """Returns a loop with two entries, which LLVM's LoopInfo does not recognise as a loop."""
        self.labels += 1
        first, second = f"first{self.labels}", f"second{self.labels}"
        return (
            f"{{ u32 fuel = 4; if {self.condition(1)} goto {second};"
            f" {first}: {self.block(depth, 1)} {second}: {self.block(depth, 1)}"
            f" if (--fuel && {self.condition(1)}) goto {first}; {self.variable()} += fuel; }}"
        )

    def statement(self, depth):
        nested = 1 if depth > 0 else 0
        # Keep stores under branches rare. They make runs store to different addresses, and such
        # runs cannot be compared for non-interference.
        writes = 1 if depth == 2 else 0.25
        return self.pick(
            (self.assignment, 6),
            (self.store, 3 * writes),
            (lambda: f"storeInAssembly({self.target('u16')}, {self.expression(1)});", writes),
            (self.twin_stores, writes),
            (self.bulk, writes),
            (self.atomic, writes),
            (self.call, 1.5 * writes),
            (lambda: self.branch(depth - 1), 3 * nested),
            (lambda: self.repeated(depth - 1), nested),
            (lambda: self.switch(depth - 1), 0.5 * nested),
            (lambda: self.loop(depth - 1), 2 * nested),
            (lambda: self.tangle(depth - 1), 0.4 * nested),
        )()

    def block(self, depth, most=2):
        count = self.rng.randint(1, most)
        return "{ " + " ".join(self.statement(depth) for _ in range(count)) + " }"


def helper(rng, name, earlier):
    body = Function(rng, earlier, {"a": "u64", "b": "u32"}, ["to"], ["from"])
    body.readable.append("(const u8 *)large.Cell")
    lines = [
        f"static __device__ {rng.choice(['__noinline__', '__noinline__', ''])} Small {name}"
        "(u8 *to, const u8 *from, u64 a, Small s, Large large_, u32 depth) {",
        "__align__(16) Large large = large_; u32 b = s.B ^ s.A;",
    ]
    if rng.random() < 0.3:
        lines.append("__align__(16) u8 local[SlotBytes] = {};")
        body.writable.append("local")
    lines += [body.statement(rng.randrange(3)) for _ in range(rng.randint(1, 2))]
    if rng.random() < 0.4:
        lines.append(f"if {body.condition(1)} return s;")
    if rng.random() < 0.2:
        lines.append(f"if (depth) b ^= {name}(to, from, a >> 8, s, large, depth - 1).B;")
    lines.append(f"return {{(u8){body.expression(1)}, b, (u16)(s.C ^ a)}}; }}")
    return lines


def exchange(body):
    """Returns statements that read what other threads of the block wrote."""
    rng = body.rng
    slots = [f"{name}s" for name in ("tile", "dynamic") if name in body.writable]
    if not slots:
        return body.assignment()
    other = f"({rng.choice(slots)} + {body.index(0, 0.15)} % Threads * SlotBytes)"
    cell = body.cell(rng.choice(list(WIDTHS)), other, body.public())
    counter = "atomicAdd(stored(&counter), (u32)" + body.expression(0) + ");"
    return (
        f"{rng.choice(['', counter])} __syncthreads();"
        f" {body.variable()} ^= *{cell} ^ {rng.choice(['0', '0', 'counter'])}; __syncthreads();"
    )


def across_lanes(body):
    value = f"(u32){body.expression(1)}"
    return body.rng.choice(
        [
            f"{body.variable()} ^= shuffled({value}, {body.index(0, 0.3)} % Threads);",
            f"{body.variable()} += votes({value} % 2);",
        ]
    )


SPACES = {
    "local": "__align__(16) u8 local[SlotBytes];",
    "tile": "__shared__ __align__(16) u8 tiles[Threads * SlotBytes];"
    " u8 *tile = tiles + threadIdx.x * SlotBytes;",
    "dynamic": "extern __shared__ __align__(16) u8 dynamics[];"
    " u8 *dynamic = dynamics + threadIdx.x * SlotBytes;",
    "variable": "u8 *variable = Variable + (blockIdx.x * Threads + threadIdx.x) * SlotBytes;",
}


def kernel(seed):
    rng = random.Random(seed)
    helpers, lines = [], []
    for number in range(rng.choice([0, 1, 1, 2])):
        lines += helper(rng, f"helper{seed}_{number}", list(helpers))
        helpers.append(f"helper{seed}_{number}")

    variables = {f"v{n}": rng.choice(["u32", "u32", "u64", "u16", "u8"]) for n in range(4)}
    spaces = rng.sample(list(SPACES), rng.randint(1, 3))
    body = Function(rng, helpers, variables, ["own", *spaces], ["mine", "in", "Constants"])
    lines += [
        f"__global__ void kernel{seed}(const u8 *in, u8 *out, u32 argument) {{",
        "u8 *block = out + blockIdx.x * BlockBytes, *own = block + threadIdx.x * ThreadBytes;",
        "const u8 *mine = in + (blockIdx.x * 5 + threadIdx.x) % 16 * SlotBytes;",
    ]
    if helpers:
        lines.append("Large large = *(const Large *)(in + threadIdx.x * 16);")
    for space in spaces:
        start = rng.choice(["V4{}", "V4{}", "*(const V4 *)mine"])
        lines.append(f"{SPACES[space]} ((V4 *){space})[0] = {start}; ((V4 *){space})[1] = 7;")
    if {"tile", "dynamic"} & set(spaces):
        lines.append("__shared__ u32 counter; if (threadIdx.x == 0) counter = 0; __syncthreads();")
    for name, kind in variables.items():
        start = rng.choice(["argument", f"*{body.cell(kind, 'mine', body.public())}"])
        lines.append(f"{kind} {name} = {start};")

    for _ in range(rng.randint(2, 5)):
        all_here = not any(line.endswith(") return;") for line in lines)
        lines.append(
            body.pick(
                (lambda: across_lanes(body), 2 * all_here),
                (lambda: body.statement(2), 10),
                (lambda: exchange(body), 2),
                (lambda: f"if ({body.condition(1)} && threadIdx.x % 4 == 1) return;", 0.5),
                (lambda: f"if ({body.expression(1)} == 0x123456789a) __builtin_trap();", 0.3),
            )()
        )

    # Neighbouring bytes, and one cell for the whole grid.
    lines.append(f"*stored(block + Threads * ThreadBytes + threadIdx.x) = {body.variable()};")
    if rng.random() < 0.3:
        lines.append(f"atomicXor((u32 *)(out + Blocks * BlockBytes), (u32){body.variable()});")
    for number, name in enumerate(variables):
        lines.append(f"((u64 *)own)[{4 + number}] = {name};")
    for number, space in enumerate(spaces):
        if rng.random() < 0.8:
            lines.append(f"__builtin_memcpy(own + {(2 + number) * SLOT}, {space}, SlotBytes);")
    return "\n".join([*lines, "}"])


def program(seeds):
    cases = ", ".join(f"{{kernel{seed}, {seed}}}" for seed in seeds)
    main = f"int main() {{ const Case cases[] = {{{cases}}}; return runCases(cases); }}"
    return "\n\n".join(['#include "harness.h"', *map(kernel, seeds), main]) + "\n"


if __name__ == "__main__":
    print(program([int(seed) for seed in sys.argv[1:]]))
