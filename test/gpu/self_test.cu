// The program that `gputaint doctor --gpu` runs. It prints pairs of a name and
// a value:
//
//   architecture   the card's
//   results        whether a kernel with early returns, shuffles and shared
//                  memory computes what the CPU does
//   taint          whether one secret input taints its own result alone
//   registers, shared, local
//                  how often a kernel finds there a pattern that the kernel
//                  before it has left
//
// It looks only for its own pattern, and prints counts, never contents. The
// emulator has no registers to leave anything in.
//
// TARGETS: cuda
// RUN: %emulate -O2 --gputaint-mode=off %s -o %t && %run %t | FileCheck %s --check-prefix=LEFT
// RUN: %emulate -O2 --gputaint-mode=erase %s -o %t && %run %t | FileCheck %s --check-prefix=GONE
// LEFT: shared {{[1-9][0-9]*}} local {{[1-9][0-9]*}}
// GONE: shared 0 local 0
// GONE: results right
#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPU(Name) hip##Name
using Properties = hipDeviceProp_t;
#else
#define GPU(Name) cuda##Name
using Properties = cudaDeviceProp;
#endif
#include <gputaint.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unistd.h>

constexpr int kRegisters = 96, kArrayWords = 256, kThreads = 128, kRounds = 8;

/// The pattern is a tag in the high bits of a word. The low bits number its copies, so that each
/// copy needs a register of its own.
constexpr int kTagShift = 7;

struct Counts {
  unsigned registers, shared, local, checksum;
};

/// Whether a word has the tag. It takes the tag's complement, so that the searching kernel does not
/// itself hold a copy of the tag.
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
  // Loads that never happen make ptxas set registers aside without writing
  // them.
  unsigned held[kRegisters], found = 0;
#pragma unroll
  for (int i = 0; i < kRegisters; ++i)
#ifdef __HIP__
    asm volatile("" : "=v"(held[i]) : "s"(patterns));
#else
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p "
                 "ld.volatile.global.u32 %0, [%1]; }"
                 : "=r"(held[i])
                 : "l"(patterns + i), "r"(zero));
#endif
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

/// Each group of eight inputs gives one sum. The threads past \p count leave
/// while others of their warp still shuffle.
__global__ void sumGroups(const unsigned *in, unsigned *out, unsigned count) {
  __shared__ unsigned staged[kThreads];
  staged[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  if (threadIdx.x >= count)
    return;
  unsigned sum = staged[threadIdx.x ^ 1];
  for (int distance = 4; distance != 0; distance /= 2)
#ifdef __HIP__
    sum += __shfl_xor(sum, distance);
#else
    sum += __shfl_xor_sync(~0U, sum, distance);
#endif
  if (threadIdx.x % 8 == 0)
    out[threadIdx.x / 8] = sum;
}

static void must(GPU(Error_t) error) {
  if (error == GPU(Success))
    return;
  std::fprintf(stderr, "self-test: %s\n", GPU(GetErrorString)(error));
  std::exit(1);
}

static void checkSums() {
  constexpr unsigned kGroups = 13, kSecretGroup = 5;
  unsigned inputs[kThreads], sums[kGroups], *in = nullptr, *out = nullptr;
  for (unsigned i = 0; i < kThreads; ++i)
    inputs[i] = i;
  must(GPU(Malloc)(&in, sizeof inputs));
  must(GPU(Malloc)(&out, sizeof sums));
  must(GPU(Memcpy)(in, inputs, sizeof inputs, GPU(MemcpyHostToDevice)));
  bool isTracked =
      gputaint_mark(in + (size_t(8) * kSecretGroup) + 3, 4, "self-test") == GPUTAINT_OK;
  sumGroups<<<1, kThreads>>>(in, out, 8 * kGroups);
  must(GPU(GetLastError)());
  gputaint_allow(sums, sizeof sums);
  must(GPU(Memcpy)(sums, out, sizeof sums, GPU(MemcpyDeviceToHost)));
  unsigned char taint[sizeof sums] = {};
  gputaint_query(out, sizeof sums, taint);
  bool sumsAreRight = true, taintIsRight = true;
  for (unsigned i = 0; i < 4 * kGroups; ++i) {
    sumsAreRight &= sums[i / 4] == (64 * (i / 4)) + 28;
    taintIsRight &= (taint[i] != 0) == (i / 4 == kSecretGroup);
  }
  std::printf("results %s\n", sumsAreRight ? "right" : "wrong");
  if (isTracked)
    std::printf("taint %s\n", taintIsRight ? "right" : "wrong");
}

/// Has one kernel leave the pattern, and another search for it. Both fill every multiprocessor, so
/// that the second runs wherever the first did.
static bool countResidue(int processors) {
  // Each run has its own tag, and so does not count what an earlier one left.
  unsigned tag = (0x1400000 | (getpid() & 0x3fffff)) << kTagShift;
  unsigned host[kRegisters], *patterns = nullptr;
  for (unsigned i = 0; i < kRegisters; ++i)
    host[i] = tag + i;
  Counts total{}, *counts = nullptr;
  must(GPU(Malloc)(&patterns, sizeof host));
  must(GPU(Malloc)(&counts, sizeof total));
  must(GPU(Memcpy)(patterns, host, sizeof host, GPU(MemcpyHostToDevice)));
  must(GPU(Memset)(counts, 0, sizeof total));
  for (int round = 0; round < kRounds; ++round) {
    leave<<<4 * processors, kThreads>>>(patterns, counts, 0);
    search<<<4 * processors, kThreads>>>(patterns, counts, 0, ~tag);
  }
  must(GPU(GetLastError)());
  must(GPU(Memcpy)(&total, counts, sizeof total, GPU(MemcpyDeviceToHost)));
  std::printf("registers %u shared %u local %u\n", total.registers, total.shared, total.local);
  return total.checksum == 0;
}

int main() {
  Properties card{};
  must(GPU(GetDeviceProperties)(&card, 0));
#ifdef __HIP__
  std::printf("architecture %.*s\n", int(std::strcspn(card.gcnArchName, ":")), card.gcnArchName);
#else
  std::printf("architecture sm_%d%d\n", card.major, card.minor);
#endif
  bool isSound = countResidue(card.multiProcessorCount);
  checkSums();
  return isSound ? 0 : 1;
}
