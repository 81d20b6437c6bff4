// The toolkit's own libraries work as they are, with nothing untracked.
//
// TARGETS: cuda
// RUN: %emulate -O2 -w %s %S/Inputs/plain.cpp -o %t && env GPUTAINT_OPTIONS=strict=1 %exits 0 %t
#include "check.h"

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cub/block/block_scan.cuh>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <curand_kernel.h>
#include <thrust/execution_policy.h>
#include <thrust/scan.h>

namespace cg = cooperative_groups;

KERNEL(tile_reduction) {
  auto tile = cg::tiled_partition<16>(cg::this_thread_block());
  out[tid()] = cg::reduce(tile, in[tid()], cg::plus<unsigned>());
}

KERNEL(grid_sync) {
  out[100 + tid()] = in[tid()];
  cg::this_grid().sync();
  out[tid()] = out[100 + 7 - tid()];
}

KERNEL(block_scan) {
  using Scan = cub::BlockScan<unsigned, 128, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ __align__(32) Scan::TempStorage storage;
  Scan(storage).InclusiveSum(in[tid()], out[tid()]);
}

KERNEL(barrier_and_copy) {
  __shared__ __align__(16) unsigned tile[64];
  SHARED_OBJECT cuda::barrier<cuda::thread_scope_block> arrived;
  if (tid() == 0)
    init(&arrived, 64);
  __syncthreads();
  cuda::memcpy_async(cg::this_thread_block(), tile, in, cuda::aligned_size_t<16>(256), arrived);
  arrived.arrive_and_wait();
  cuda::atomic_ref<unsigned, cuda::thread_scope_device>(out[tid() / 2]).fetch_add(tile[63 - tid()]);
}

KERNEL(pipelined) {
  __shared__ __align__(16) unsigned tile[2][32];
  SHARED_OBJECT cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  auto block = cg::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  for (unsigned stage = 0; stage < 2; ++stage) {
    pipeline.producer_acquire();
    cuda::memcpy_async(block, tile[stage], in + 32 * stage, sizeof tile[stage], pipeline);
    pipeline.producer_commit();
  }
  for (unsigned stage = 0; stage < 2; ++stage) {
    pipeline.consumer_wait();
    out[32 * stage + tid()] = tile[stage][31 - tid()];
    pipeline.consumer_release();
  }
}

KERNEL(random_numbers) {
  curandStatePhilox4_32_10_t state;
  curand_init(in[tid()], 0, 0, &state);
  __stcs(out + tid(), curand(&state));
}

// In a C++ file on the same command line.
int least(int a, int b);

int main() { // NOLINT(bugprone-exception-escape): Thrust throws, which fails the test.
  expect("as_with_nvcc", min(3U, least(2, 9)) == 2 && max(1, 2.5F) == 2.5F && isfinite(1.0));
  CASE(tile_reduction, 1, 64, word(20), words(16, 32));
  CASE(block_scan, 1, 128, word(70), words(70, 128));
  CASE(barrier_and_copy, 1, 64, word(3), word(30));
  CASE(pipelined, 1, 32, word(35), word(60));
  CASE(random_numbers, 1, 4, word(2), word(2));

  Buffers b({word(1)});
  void *arguments[] = {static_cast<void *>(&b.in), static_cast<void *>(&b.out)};
  MUST(cudaLaunchCooperativeKernel(grid_sync, 4, 2, arguments));
  b.check("grid_sync", {word(6), word(101)});
  gputaint_declassify(b.in, kBytes);
  gputaint_mark(b.in + 1000, 4, "late");
  thrust::inclusive_scan(thrust::device, b.in, b.in + kWords, b.out);
  size_t early = 0, late = 0;
  gputaint_count(b.out, 4 * 900, &early);
  gputaint_count(b.out + 1000, 4 * 24, &late);
  expect("thrust_scan", early == 0 && late == 4 * 24);
  return finish();
}
