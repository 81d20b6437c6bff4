// A check of a secret that would print and trap taints nothing once it has passed.
//
// RUN: %emulate -O0 %s -o %t && %run %t
// RUN: %emulate -O2 %s -o %t && %run %t
#include "check.h"

#define REQUIRE(condition)                                                                         \
  if (!(condition)) {                                                                              \
    printf("%s is false\n", #condition);                                                           \
    __builtin_trap();                                                                              \
  }

KERNEL(after_a_check) {
  REQUIRE(in[0] != 0);
  out[0] = 1;
  out[1] = in[0];
}

KERNEL(check_under_a_public_condition) {
  unsigned chosen = 1;
  if (in[1] != 0) {
    chosen = 2;
    REQUIRE(in[0] != 0);
  }
  out[0] = chosen;
}

KERNEL(check_in_a_loop) {
  for (unsigned i = 0; i < in[1]; ++i) {
    out[i] = i;
    REQUIRE(in[i] != 0);
  }
}

[[noreturn]] __device__ __attribute__((noinline)) void die(unsigned *status) {
  *status = 1;
  printf("failed\n");
  __builtin_trap();
}
KERNEL(check_with_a_callee) {
  if (in[0] == 0)
    die(out + 1);
  out[0] = 1;
}

int main() {
  CASE(after_a_check, 1, 1, word(0), word(1));
  CASE(check_under_a_public_condition, 1, 1, word(0), Range{});
  CASE(check_in_a_loop, 1, 1, word(0), Range{});
  CASE(check_with_a_callee, 1, 1, word(0), Range{});
  return finish();
}
