// With stale=1, what a kernel reads of a shared or local array before writing it is a secret.
//
// TARGETS: cuda gfx942
// REQUIRES: cuda || slow
// DEFINE: %{check} = env GPUTAINT_OPTIONS=stale=1 %exits 66 %t stale | FileCheck %s --implicit-check-not=FAIL
// RUN: %emulate -O2 %s -o %t && %{check}
// RUN: %exits 0 %t
// RUN: %if cuda %{ %emulate -O0 --gputaint-mode=track --gputaint-labels=on %s -o %t && %{check} %}
#include "check.h"

// No secret is ever stored in these arrays, so only their old contents can taint a result.
KERNEL(part_of_a_tile) {
  __shared__ volatile unsigned tile[64];
  if (tid() < 5)
    tile[tid()] = in[1];
  __syncthreads();
  out[tid()] = tile[tid()];
}

KERNEL(part_of_dynamic_memory) {
  extern __shared__ unsigned short halves[];
  if (tid() < 9)
    halves[tid()] = in[1];
  __syncthreads();
  if (tid() < 8)
    out[tid()] = reinterpret_cast<unsigned *>(halves)[tid()];
}

KERNEL(part_of_a_local_array) {
  volatile unsigned scratch[8];
  scratch[0] = 0;
  for (unsigned i = 0; i < in[1] - 2; ++i)
    out[i] = scratch[i];
}

KERNEL(whole_local_array) {
  volatile unsigned scratch[8];
  for (unsigned i = 0; i < in[1] - 2; ++i)
    scratch[i] = i;
  out[0] = scratch[in[2] % 8];
}

int main(int count, char **) {
  auto ifStale = [&](Range range) { return count > 1 ? range : bytes(0, 0); };
  CASE(part_of_a_tile, 1, 64, word(0), ifStale(words(5, 64)));
  CASE(part_of_dynamic_memory, 1, 64, word(0), ifStale(bytes(18, 32)));
  CASE(part_of_a_local_array, 1, 1, word(0), ifStale(words(1, 8)));
  CASE(whole_local_array, 1, 1, word(0));

  // CHECK: leak-to-host
  // CHECK: "stale memory"
  Buffers b({word(0)});
  part_of_a_tile<<<1, 64>>>(b.in, b.out);
  unsigned reply[64];
  MUST(GPU(Memcpy)(reply, b.out, sizeof reply, GPU(MemcpyDeviceToHost)));
  gputaint_erase(b.in, kBytes);
  gputaint_erase(b.out, kBytes);
  return finish();
}
