// Checks that barriers, warp collectives and reconvergence give the same results under any schedule.
//
// TARGETS: cuda
// RUN: %emulate -O2 --gputaint-mode=off %s -o %t && %run %t
// RUN: env GPUTAINT_EMULATOR=seed=1 %run %t
// RUN: %emulate -O0 %s -o %t && env GPUTAINT_EMULATOR=seed=2 %run %t
#include "values.h"

__global__ void collectives() {
  unsigned t = threadIdx.x, lane = t % 32, first = t - lane;
  // The second warp has 8 lanes.
  unsigned present = t < 32 ? ~0U : 0xff;
  SAME(__shfl_sync(~0U, t, 3, 4), t | 3);
  SAME(__shfl_up_sync(~0U, t, 2, 8), t % 8 < 2 ? t : t - 2);
  SAME(__shfl_down_sync(~0U, t, 3, 8), t % 8 >= 5 ? t : t + 3);
  SAME(__shfl_xor_sync(~0U, 1ULL << t, 5), 1ULL << (t ^ 5));
  SAME(__ballot_sync(~0U, t % 2), 0xaaaaaaaa & present);
  SAME(__all_sync(~0U, t < 33) + (2 * __any_sync(~0U, t == 35)), t < 32 ? 1 : 2);
  SAME(__match_any_sync(~0U, t / 4), 0xfU << (lane & ~3));
  SAME(__reduce_max_sync(~0U, -int(t)), -int(first));
  unsigned half = lane % 2 ? 0xaaaaaaaa : 0x55555555;
  SAME(__reduce_add_sync(half, 1U), __popc(half & present));
  SAME(__syncthreads_count(t % 4 == 0), 10);
  SAME(__syncthreads_and(t < 40) + (2 * __syncthreads_or(t == 40)), 1);
}

__global__ void divergence() {
  for (unsigned i = 0; i < threadIdx.x % 4; ++i)
    SAME(__activemask(), 0x11111111ULL * (0xf & 0xe << i));
  SAME(__activemask(), ~0U);
  if (threadIdx.x >= 20)
    return;
  SAME(__ballot_sync(~0U, 1), 0xfffff);
  SAME(__syncthreads_count(1), 20);
}

// Older reductions count on a warp's lanes running in step.
__global__ void lockstep() {
  __shared__ volatile unsigned sums[64];
  sums[threadIdx.x] = threadIdx.x;
  sums[threadIdx.x + 32] = 0;
  for (unsigned step = 16; step != 0; step /= 2)
    sums[threadIdx.x] += sums[threadIdx.x + step];
  SAME(sums[0], 496);
}

__global__ void spinLock() {
  static __device__ unsigned lock, total;
  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  __threadfence();
  *static_cast<volatile unsigned *>(&total) += 1;
  __threadfence();
  atomicExch(&lock, 0);
  __syncthreads();
  SAME(total, blockDim.x);
}

__global__ void namedBarrier() {
  __shared__ unsigned handed;
  if (threadIdx.x < 32) {
    asm volatile("bar.sync 3, 64;" ::: "memory");
    SAME(handed, 7);
  } else if (threadIdx.x >= 64) {
    handed = 7;
    asm volatile("bar.arrive 3, 64;" ::: "memory");
  }
}

int main() {
  runTable("collectives", collectives, 40);
  runTable("divergence", divergence, 32);
  runTable("lockstep", lockstep, 32);
  runTable("spin_lock", spinLock, 40);
  runTable("named_barrier", namedBarrier, 96);
  return finish();
}
