// Runs the kernels of waits.py. For each it prints a hash of the results, and how
// many words of the kernel's own the next kernel finds in shared memory.

#ifndef GPUTAINT_TEST_RANDOM_WAITS_H
#define GPUTAINT_TEST_RANDOM_WAITS_H

#include "../check.h"

using u32 = unsigned;

/// Every word that a kernel keeps in shared memory has these bits.
constexpr u32 Tag = 0x5a5a0000;
constexpr u32 Blocks = 2, MostThreads = 128, ScannedWords = 512;

#ifdef __HIP__
__device__ inline u32 votes(bool Holds) { return __popcll(__ballot(Holds)); }
__device__ inline u32 fromFirstLane(u32 X) { return __builtin_amdgcn_readfirstlane(X); }
#else
/// These wait for all the lanes that have not exited.
__device__ inline u32 votes(bool Holds) { return __ballot_sync(~0U, Holds); }
__device__ inline u32 firstLane() { return __ffs(int(votes(true))) - 1; }
__device__ inline u32 fromFirstLane(u32 X) { return __shfl_sync(~0U, X, int(firstLane())); }

__device__ inline void startCopy(u32 *To, const u32 *From) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(u32(__cvta_generic_to_shared(To))),
               "l"(From)
               : "memory");
}
#endif

/// Counts the tagged words that are left in shared memory, and zeroes them for the next case.
__global__ void scan(u32 *Found) {
  extern __shared__ u32 cells[];
  volatile u32 *Cells = cells;
  u32 Count = 0;
  for (u32 I = 0; I < ScannedWords; ++I) {
    Count += (Cells[I] & Tag) == Tag && Cells[I] != ~0U;
    Cells[I] = 0;
  }
  *Found = Count;
}

struct Case {
  void (*Run)(const u32 *In, u32 *Out, u32 Rounds);
  u32 Threads;
};

template <size_t Count> int runCases(const Case (&Cases)[Count]) {
  // The first half of the input is each thread's index. The second is secret.
  u32 Input[2 * MostThreads], Output[(Blocks * MostThreads) + 1], *In = nullptr, *Out = nullptr;
  for (u32 I = 0; I < MostThreads; ++I) {
    Input[I] = I;
    Input[MostThreads + I] = Tag | (I * 397);
  }
  MUST(GPU(Malloc)(&In, sizeof Input));
  MUST(GPU(Malloc)(&Out, sizeof Output));
  MUST(GPU(Memcpy)(In, Input, sizeof Input, GPU(MemcpyHostToDevice)));
  gputaint_mark(In + MostThreads, sizeof Input / 2, "secret");
  gputaint_allow(Output, sizeof Output);
  u32 *Found = Out + size_t(Blocks) * MostThreads;
  scan<<<1, 1, 4 * ScannedWords>>>(Found);
  for (const Case &C : Cases) {
    MUST(GPU(Memset)(Out, 0, sizeof Output));
    C.Run<<<Blocks, C.Threads, 4 * MostThreads>>>(In, Out, 2);
    scan<<<1, 1, 4 * ScannedWords>>>(Found);
    MUST(GPU(Memcpy)(Output, Out, sizeof Output, GPU(MemcpyDeviceToHost)));
    u32 Hash = 0;
    for (u32 I = 0; I < Blocks * MostThreads; ++I)
      Hash = (Hash ^ Output[I]) * 16777619U;
    std::printf("%08x %u\n", Hash, Output[size_t(Blocks) * MostThreads]);
    std::fflush(stdout);
  }
  return 0;
}

#endif
