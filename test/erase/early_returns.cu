// Threads that return early must neither wait at the epilogue for threads that
// wait for them, nor wipe shared memory that the others still use.
//
// TARGETS: cuda
// RUN: %emulate -O2 --gputaint-mode=erase %s -o %t && %run %t
// RUN: %emulate -O0 --gputaint-mode=erase %s -o %t && %run %t
// RUN: %emulate -O2 %s -o %t && %run %t
// RUN: %if nvdisasm %{ %cxx -O2 --gputaint-mode=erase %s -o %t && %run gputaint-machine %t %}
#include "check.h"

KERNEL(shuffle_after_return) {
  __shared__ unsigned staged[96];
  staged[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  if (threadIdx.x >= 8)
    return;
  out[threadIdx.x] = __shfl_xor_sync(~0U, staged[threadIdx.x], 7);
}

KERNEL(warp_sync_after_return) {
  __shared__ unsigned staged[96];
  if (threadIdx.x >= 8)
    return;
  staged[threadIdx.x] = in[threadIdx.x];
  __syncwarp();
  out[threadIdx.x] = staged[threadIdx.x ^ 7];
}

// The first warp leaves, and the other two meet at the barrier in the text.
#define AFTER_BARRIER(name, text)                                                                  \
  KERNEL(name) {                                                                                   \
    __shared__ unsigned staged[64];                                                                \
    if (threadIdx.x < 32)                                                                          \
      return;                                                                                      \
    unsigned own = threadIdx.x - 32;                                                               \
    staged[63 - own] = in[(63 - own) ^ 7];                                                         \
    asm volatile(text ::: "memory");                                                               \
    out[own] = staged[own];                                                                        \
  }
AFTER_BARRIER(barrier_after_fence, "membar.cta; bar.sync 0;")
AFTER_BARRIER(barrier_after_warp_sync, "bar.warp.sync 0xffffffff; bar.sync 0;")
AFTER_BARRIER(barrier_with_count, "bar.sync 1, 64;")

// The IR shows no branch here. The assembly has its own.
KERNEL(guarded_barrier) {
  __shared__ unsigned staged[96];
  unsigned own = threadIdx.x - 32;
  staged[95 - threadIdx.x] = in[(95 - threadIdx.x) ^ 7];
  asm volatile("{ .reg .pred p; setp.lt.u32 p, %0, 64; @p bar.sync 0; }" ::"r"(own) : "memory");
  out[own % 128] = staged[own % 96];
}

static void check(const char *name, void (*kernel)(const unsigned *, unsigned *)) {
  Buffers b({words(0, 96)});
  unsigned got[8];
  kernel<<<1, 96>>>(b.in, b.out);
  gputaint_allow(got, sizeof got);
  MUST(cudaMemcpy(got, b.out, sizeof got, cudaMemcpyDeviceToHost));
  bool right = true;
  for (unsigned i = 0; i < 8; ++i)
    right &= got[i] == (7 * (i ^ 7)) + 3;
  expect(name, right);
}

int main() {
  check("shuffle_after_return", shuffle_after_return);
  check("warp_sync_after_return", warp_sync_after_return);
  check("barrier_after_fence", barrier_after_fence);
  check("barrier_after_warp_sync", barrier_after_warp_sync);
  check("barrier_with_count", barrier_with_count);
  check("guarded_barrier", guarded_barrier);
  return finish();
}
