// Control taint holds across calls, exits and unusual control flow, and taint moves between lanes.
//
// RUN: %emulate -O0 %s -o %t && %run %t
// RUN: %emulate -O2 %s -o %t && %run %t
#include "check.h"

#include <cassert>

#define CALLED __device__ __attribute__((noinline))

CALLED void storeOne(unsigned *to) { *to = 1; }
KERNEL(callee_stores_under_secret) {
  if (in[tid()] != 0)
    storeOne(out + tid());
  storeOne(out + 64 + tid());
}

CALLED unsigned sign(unsigned x) {
  if (x > 100)
    return 1;
  return 2;
}
KERNEL(choice_of_return) { out[tid()] = sign(in[tid()]); }

#ifndef __HIP__ // AMD has no exit for one thread.
CALLED void leaveIf(bool condition) {
  if (condition)
    asm volatile("exit;");
}
KERNEL(exit_in_callee) {
  out[tid()] = 1;
  leaveIf(in[tid()] == 0);
  out[64 + tid()] = 1;
}
#endif

KERNEL(assertion_is_not_control) {
  assert(in[0] != 0);
  out[0] = 1;
  out[1] = in[0];
}

KERNEL(switch_chooses) {
  unsigned result = 0;
  switch (in[tid()] % 4) {
  case 0:
  case 2:
    result = in[100];
    break;
  default:
    result = in[101] + 1;
  }
  out[tid()] = result;
}

CALLED unsigned sumDown(const unsigned *in, unsigned n) {
  return n == 0 ? 0 : (3 * sumDown(in, n - 1)) ^ in[n - 1];
}
KERNEL(recursion) { out[tid()] = sumDown(in, tid()); }

__device__ unsigned twice(unsigned x) { return 2 * x; }
__device__ unsigned seven(unsigned /*x*/) { return 7; }
__device__ unsigned (*operations[2])(unsigned) = {twice, seven};
KERNEL(function_pointer) { out[tid()] = operations[tid() % 2](in[tid()]); }
KERNEL(secret_function_pointer) { out[tid()] = operations[in[tid()] % 2](tid()); }

struct Scratch {
  unsigned cell[8];
};
__global__ void written_parameter(const unsigned *in, unsigned *out, Scratch scratch) {
  scratch.cell[in[1] % 8] = in[0];
  out[tid()] = scratch.cell[tid()];
}

KERNEL(shuffle) {
  out[tid()] = BY_VENDOR(__shfl_xor_sync(~0U, in[tid()], 1), __shfl_xor(in[tid()], 1));
}
KERNEL(vote) { out[tid()] = BY_VENDOR(__any_sync(~0U, in[tid()] == 283), __any(in[tid()] == 283)); }
KERNEL(barrier_count) { out[tid()] = __syncthreads_count(in[tid()] > 9); }

int main() {
  CASE(callee_stores_under_secret, 1, 8, word(3), word(3));
  CASE(choice_of_return, 1, 32, words(13, 15), words(13, 15));
#ifndef __HIP__
  CASE(exit_in_callee, 1, 8, word(3), word(67));
#endif
  CASE(assertion_is_not_control, 1, 1, word(0), word(1));
  CASE(switch_chooses, 1, 8, word(3), word(3));
  CASE(recursion, 1, 8, word(4), words(5, 8));
  CASE(function_pointer, 1, 4, words(0, 4), word(0), word(2));
  CASE(secret_function_pointer, 1, 4, words(1, 3), words(1, 3));
  CASE(shuffle, 1, 64, word(5), word(4));
  CASE(vote, 1, 64, word(40), words(64 - warpLanes(), 64));
  CASE(barrier_count, 2, 64, word(70), words(64, 128));

  Buffers b({word(0)});
  written_parameter<<<1, 8>>>(b.in, b.out, Scratch{});
  b.check("written_parameter", {word(2)});
  return finish();
}
