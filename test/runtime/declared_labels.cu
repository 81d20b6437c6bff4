// A secret that is declared in code has a label of its own, and keeps it when it is retired.
//
// TARGETS: cuda gfx942
// REQUIRES: cuda || slow
// RUN: %emulate -O1 --gputaint-labels=on %s -o %t
// RUN: %exits 66 %t | FileCheck %s --implicit-check-not=FAIL
// CHECK: leak-to-other: "pin" reaches memory that allows only "key"
// CHECK: residue: a secret was retired
// CHECK: DONE
#include "check.h"

GPUTAINT_SECRET __device__ unsigned key[2];

__global__ void use(unsigned *out, GPUTAINT_SECRET unsigned pin) {
  out[0] = key[0];
  out[1] = pin;
}

static size_t counted(const void *memory, size_t size, const char *name) {
  size_t count = ~size_t(0);
  MUST(gputaint_count_named(memory, size, name, &count));
  return count;
}

int main() {
  Buffers b({word(0)});
  MUST(gputaint_allow_only(b.out, 8, "key"));
  use<<<1, 1>>>(b.out, 7);
  expect("each_has_its_label", counted(b.out, 4, "key") == 4 && counted(b.out, 8, "key") == 4 &&
                                   counted(b.out, 8, "pin") == 4);

  void *variable = nullptr;
  MUST(GPU(GetSymbolAddress)(&variable, key));
  MUST(GPU(Memcpy)(variable, b.in, 8, GPU(MemcpyDeviceToDevice)));
  expect("a_copy_adds_to_it",
         counted(variable, 8, "key") == 8 && counted(variable, 8, "input") == 4);
  MUST(GPU(Memset)(variable, 0, 8));
  expect("a_fill_leaves_it",
         counted(variable, 8, "key") == 8 && counted(variable, 8, "input") == 0);

  MUST(gputaint_retire("key"));
  MUST(gputaint_mark(b.in + 1, 4, "next"));
  MUST(gputaint_allow(b.out, 8));
  use<<<1, 1>>>(b.out, 7);
  expect("its_label_is_not_reused",
         counted(b.out, 8, "key") == 4 && counted(b.out, 8, "next") == 0);
  return finish();
}
