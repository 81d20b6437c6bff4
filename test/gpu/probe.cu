// Leaves a pattern of its own in registers, shared and local memory, and counts
// how often the next kernel finds it. It prints counts only, never contents.
//
// Both kernels fill every multiprocessor, so that they meet on each. The
// emulator has no registers to leave anything in.
//
// TARGETS: cuda
// RUN: %emulate -O2 --gputaint-mode=off %s -o %t && %run %t | FileCheck %s --check-prefix=LEFT
// RUN: %emulate -O2 --gputaint-mode=erase %s -o %t && %run %t | FileCheck %s --check-prefix=GONE
// LEFT: shared {{[1-9][0-9]*}} local {{[1-9][0-9]*}}
// GONE: shared 0 local 0
#include "check.h"

#include <unistd.h>

constexpr int kRegisters = 96, kArrayWords = 256, kThreads = 128, kRounds = 8;

/// The low bits number the copies, so that each needs a register of its own.
constexpr int kTagShift = 7;

struct Counts {
  unsigned registers, shared, local, checksum;
};

/// Compares the complement, so that the search holds no copy of the tag.
__device__ bool isOurs(unsigned word, unsigned complement) {
  return (word ^ complement) >> kTagShift == ~0U >> kTagShift;
}

__global__ void leave(const volatile unsigned *patterns, Counts *counts, unsigned zero) {
  __shared__ volatile unsigned shared[kArrayWords];
  volatile unsigned local[kArrayWords];
  unsigned held[kRegisters], sum = 0;
#pragma unroll
  for (int i = 0; i < kRegisters; ++i)
    held[i] = patterns[i];
#pragma nounroll
  for (unsigned i = zero; i < kArrayWords; ++i)
    shared[i] = local[i] = patterns[i % kRegisters];
#pragma unroll
  for (int i = 0; i < kRegisters; ++i)
    sum = (sum * 31) + (held[i] ^ local[zero + i]);
  atomicOr(&counts->checksum, sum);
}

__global__ void search(const unsigned *patterns, Counts *counts, unsigned zero,
                       unsigned complement) {
  __shared__ volatile unsigned shared[kArrayWords];
  volatile unsigned local[kArrayWords];
  // Loads that never happen make ptxas set registers aside without writing them.
  unsigned held[kRegisters], found = 0;
#pragma unroll
  for (int i = 0; i < kRegisters; ++i)
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p ld.volatile.global.u32 %0, [%1]; }"
                 : "=r"(held[i])
                 : "l"(patterns + i), "r"(zero));
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kRegisters; ++i) // NOLINT(modernize-loop-convert): it must unroll.
    found += isOurs(held[i], complement);
  atomicAdd(&counts->registers, found);
#pragma nounroll
  for (unsigned i = zero; i < kArrayWords; ++i) {
    if (isOurs(local[i], complement))
      atomicAdd(&counts->local, 1);
    if (threadIdx.x == 0 && isOurs(shared[i], complement))
      atomicAdd(&counts->shared, 1);
  }
}

int main() {
  // Each run has its own tag, and so does not count what an earlier one left.
  unsigned tag = (0x1400000 | (getpid() & 0x3fffff)) << kTagShift;
  unsigned host[kRegisters], *patterns = nullptr;
  for (unsigned i = 0; i < kRegisters; ++i)
    host[i] = tag + i;
  Counts total{}, *counts = nullptr;
  int processors = 0;
  MUST(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
  MUST(cudaMalloc(&patterns, sizeof host));
  MUST(cudaMalloc(&counts, sizeof total));
  MUST(cudaMemcpy(patterns, host, sizeof host, cudaMemcpyHostToDevice));
  MUST(cudaMemset(counts, 0, sizeof total));
  for (int round = 0; round < kRounds; ++round) {
    leave<<<4 * processors, kThreads>>>(patterns, counts, 0);
    search<<<4 * processors, kThreads>>>(patterns, counts, 0, ~tag);
  }
  MUST(cudaGetLastError());
  MUST(cudaMemcpy(&total, counts, sizeof total, cudaMemcpyDeviceToHost));
  std::printf("registers %u shared %u local %u\n", total.registers, total.shared, total.local);
  return total.checksum != 0;
}
