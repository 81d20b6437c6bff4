// A launch that asks for all the shared memory that a block may have still
// succeeds, although erasure has added a counter to the kernel.
//
// RUN: %emulate -O2 --gputaint-mode=erase %s -o %t && %run %t
// RUN: %emulate -O2 --gputaint-mode=erase --gputaint-runtime=static %s -o %t && %run %t
// RUN: %emulate -O2 %s -o %t && %run %t
// RUN: %if nvdisasm && cuda %{ %cxx -O2 --gputaint-mode=erase %s -o %t && %run gputaint-machine %t %}
#include "check.h"

constexpr unsigned kOwnBytes = 256;

// The early return before the barrier makes the threads count themselves out.
KERNEL(no_use_for_dynamic) {
  __shared__ unsigned staged[kOwnBytes / 4];
  if (threadIdx.x >= 32)
    return;
  staged[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = staged[31 - threadIdx.x];
}

KERNEL(uses_the_last_word) {
  __shared__ unsigned staged[kOwnBytes / 4];
  extern __shared__ unsigned rest[];
  if (threadIdx.x >= 32)
    return;
  constexpr unsigned kLast = ((kMostStaticShared - kOwnBytes) / 4) - 1;
  rest[kLast - threadIdx.x] = staged[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = staged[31 - threadIdx.x] & rest[kLast - 31 + threadIdx.x];
}

int main() {
  for (auto *kernel : {no_use_for_dynamic, uses_the_last_word}) {
    Buffers b({word(0)});
    kernel<<<1, 64, kMostStaticShared - kOwnBytes>>>(b.in, b.out);
    MUST(GPU(GetLastError)());
    unsigned first = 0;
    MUST(GPU(Memcpy)(&first, b.out, sizeof first, GPU(MemcpyDeviceToHost)));
    expect("at the limit", first == (7 * 31) + 3);
  }
  return finish();
}
