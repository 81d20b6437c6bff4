// Pointers of 32 bits keep their size, their null value and their taint.
//
// TARGETS: hip
// RUN: %emulate -O0 %s -o %t && %run %t
// RUN: %emulate -O2 %s -o %t && %run %t
// RUN: %cxx -O2 %s -o %t && gputaint verify %t
#include "check.h"

using SharedWord = __attribute__((address_space(3))) unsigned;

struct Mixed {
  SharedWord *where;
  unsigned value;
};

__device__ __attribute__((noinline)) void follow(const volatile Mixed &mixed, unsigned *out) {
  const unsigned *generic = (const unsigned *)mixed.where;
  out[0] = generic ? *generic : 77;
  out[1] = mixed.value;
  out[2] = sizeof mixed;
}

KERNEL(in_memory) {
  __shared__ unsigned tile[2];
  tile[0] = in[0], tile[1] = in[1];
  unsigned *null = in[0] == 3 ? nullptr : tile;
  Mixed both[2] = {{(SharedWord *)tile + in[0] - 2, in[2]}, {(SharedWord *)null, in[3]}};
  follow(both[0], out);
  follow(both[1], out + 3);
}

struct Arguments {
  char before;
  unsigned table[40];
  const unsigned *in;
};
__global__ void by_reference(Arguments arguments, unsigned *out) {
  out[tid()] = arguments.table[arguments.in[tid()] % 40];
}

int main() {
  Buffers b({word(1), word(3)});
  in_memory<<<1, 1>>>(b.in, b.out);
  b.check("in_memory", {word(0), word(4)});
  unsigned got[6];
  MUST(hipMemcpy(got, b.out, sizeof got, hipMemcpyDeviceToHost));
  expect("values", got[0] == 10 && got[1] == 17 && got[2] == 8 && got[3] == 77 && got[4] == 24);

  Arguments arguments{0, {}, b.in};
  arguments.table[10] = 99;
  by_reference<<<1, 6>>>(arguments, b.out);
  b.check("by_reference", {word(1), word(3)});
  MUST(hipMemcpy(got, b.out, sizeof got, hipMemcpyDeviceToHost));
  expect("argument_value", got[0] == 0 && got[1] == 99);
  return finish();
}
