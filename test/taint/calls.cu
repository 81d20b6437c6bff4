// Taint follows calls to virtual, variadic and weak functions, and data in the device heap.
//
// TARGETS: cuda gfx942
// DEFINE: %{build} = -Xclang -fcuda-allow-variadic-functions %s -o %t
// RUN: %emulate -O0 %{build} && env GPUTAINT_OPTIONS=strict=1 %exits 0 %t
// RUN: %emulate -O2 %{build} && env GPUTAINT_OPTIONS=strict=1 %exits 0 %t
// RUN: %cxx -O2 %{build}
// RUN: %if cuda %{ %emulate -O2 --gputaint-mode=track %{build} && %exits 66 %t | FileCheck %s %}
// CHECK: residue: 4 secret bytes left in memory
// CHECK: take {{.*}}calls.cu
#include "check.h"

#include <cstdarg>

struct Filter {
  __device__ virtual unsigned apply(unsigned x) const { return x; }
};
struct Blank : Filter {
  __device__ unsigned apply(unsigned /*x*/) const override { return 0; }
};
KERNEL(virtual_call) {
  const Filter plain;
  const Blank blank;
  out[tid()] = (tid() % 2 ? blank : plain).apply(in[0]);
}

__device__ __noinline__ unsigned nth(int which, ...) {
  va_list rest;
  __builtin_va_start(rest, which);
  unsigned value = 0;
  for (int i = 0; i <= which; ++i)
    value = __builtin_va_arg(rest, unsigned);
  __builtin_va_end(rest);
  return value;
}
KERNEL(variadic) { out[tid()] = nth(int(tid()), in[0], in[1], in[2]); }

__device__ __attribute__((weak)) unsigned replaceable(unsigned x) { return x + 1; }
KERNEL(weak) { out[tid()] = replaceable(in[tid()]); }

__device__ unsigned *blocks[2];
KERNEL(put) {
  out[0] = 0;
  blocks[tid()] = static_cast<unsigned *>(malloc(100));
  blocks[tid()][23] = in[2];
  blocks[tid()][24] = in[tid()];
}
KERNEL(take) {
  out[2 * tid()] = blocks[tid()][23] + in[9];
  out[2 * tid() + 1] = blocks[tid()][24];
  free(blocks[tid()]);
}

int main() {
  CASE(virtual_call, 1, 4, word(0), word(0), word(2));
  CASE(variadic, 1, 3, word(1), word(1));
  CASE(weak, 1, 2, word(1), word(1));
  CASE(put, 1, 2, word(1));
  CASE(take, 1, 2, word(0), word(3));
  return finish();
}
