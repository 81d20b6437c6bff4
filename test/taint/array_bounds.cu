// Accesses to an array share their check of bounds. One that misses is still reported, and
// changes the taint of no other.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 %s -o %t && %exits 66 %t | FileCheck %s --implicit-check-not=FAIL
// RUN: %emulate -O0 %s -o %t && %exits 66 %t | FileCheck %s --implicit-check-not=FAIL
#include "check.h"

extern __shared__ unsigned second[];

// The dynamic array lies after the static one.
__global__ void store(const unsigned *in, unsigned *out, int at) {
  __shared__ unsigned first[64];
  first[tid()] = second[tid()] = in[1];
  __syncthreads();
  if (tid() == 0)
    first[at] = first[at + 8] = first[at + 40] = in[0];
  __syncthreads();
  out[tid()] = first[tid()], out[64 + tid()] = second[tid()];
}

__global__ void load(const unsigned *in, unsigned *out, int at) {
  __shared__ unsigned first[64];
  first[tid()] = in[tid()], second[tid()] = in[64 + tid()];
  __syncthreads();
  unsigned a = first[at], b = first[at + 9], c = first[at + 40];
  out[0] = a, out[1] = b, out[2] = c, out[3] = second[at];
}

static void launch(void (*kernel)(const unsigned *, unsigned *, int), const Buffers &b, int at) {
  kernel<<<1, 64, 256>>>(b.in, b.out, at);
  MUST(GPU(DeviceSynchronize)());
}

int main() {
  Buffers loaded({word(32)});
  launch(load, loaded, 23);
  loaded.check("load_fits", {word(1)});
  Buffers stored({word(0)});
  launch(store, stored, 23);
  stored.check("store_fits", {word(23), word(31), word(63)});
  Buffers clean({word(9)});
  launch(store, clean, 24);
  clean.check("clean_store_misses", {});
  // CHECK-NOT: gputaint:
  // CHECK: PASS clean_store_misses

  // CHECK: leak-to-unknown
  // CHECK-NEXT: #0 store {{.*}}array_bounds.cu:17
  launch(store, stored, 24);
  // CHECK: untracked: a read of shared or local memory outside
  // CHECK-NEXT: #0 load {{.*}}array_bounds.cu:26
  launch(load, loaded, 24);
  unsigned char taint[4];
  expect("load_misses", gputaint_query(loaded.out + 2, 4, taint) == 0 && taint[0]);
  return finish();
}
