// At -O0, cooperative groups call member functions of `threadIdx`, which has no address. Checks
// that such a kernel still runs.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O0 %s -o %t && %run %t
#include "check.h"

#ifdef __HIP__
#include <hip/hip_cooperative_groups.h>
#else
#include <cooperative_groups.h>
#endif

KERNEL(index_as_a_value) {
  const dim3 index = threadIdx;
  out[index.x] = in[index.x + 1];
}

KERNEL(tiles) {
  const auto block = cooperative_groups::this_thread_block();
  const auto tile = cooperative_groups::tiled_partition<8>(block);
  const unsigned first = tile.shfl(in[block.thread_rank()], 0);
  block.sync();
  out[block.thread_rank()] = first;
}

int main() {
  CASE(index_as_a_value, 1, 32, word(8), word(7));
  CASE(tiles, 1, 32, word(8), words(8, 16));
  return finish();
}
