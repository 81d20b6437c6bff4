// Device and constant variables, and the blocks of the device heap, are zeroed
// whole: in mode erase always, and in mode both if they hold a secret.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 --gputaint-mode=erase %s -o %t && %exits 0 %t | FileCheck %s --check-prefixes=GONE,ERASE
// RUN: %emulate -O0 --gputaint-mode=erase -fgpu-rdc %s -o %t && %exits 0 %t | FileCheck %s --check-prefixes=GONE,ERASE
// RUN: %emulate -O2 --gputaint-mode=erase --gputaint-runtime=static %s -o %t \
// RUN:   && %exits 0 %t | FileCheck %s --check-prefixes=GONE,ERASE
// RUN: %emulate -O2 %s -o %t && %exits 0 %t | FileCheck %s --check-prefixes=GONE,BOTH
// RUN: %emulate -O2 --gputaint-mode=off %s -o %t && %exits 0 %t | FileCheck %s --check-prefix=LEFT
// RUN: %cxx -O2 --gputaint-mode=erase %s -o %t && gputaint verify --release %t
//
// ERASE: erase on request: 0, left 0
// BOTH:  erase on request: 0, left 7
// GONE:  freed block: 0
// GONE:  at exit: constant 0, device 0, static 0, block 0
// LEFT:  freed block: {{[1-9][0-9]*}}
// LEFT:  at exit: constant 8, device 8, static 8, block 100
#include "check.h"

constexpr unsigned kPattern = 0xd7c5b3a1, kSmall = 8, kBlock = 100;
__constant__ unsigned schedule[kSmall], requested[kSmall];
__device__ unsigned state[kSmall];
/// The emulator lets the host read the memory at these addresses, less this bit.
constexpr uint64_t kDeviceBit = uint64_t(1) << 47;
struct Addresses {
  const unsigned *constant, *device, *local, *block;
};
static Addresses kept;

__device__ void fill(volatile unsigned *to, unsigned count) {
  for (unsigned i = 0; i < count; ++i)
    to[i] = i == 3 ? schedule[0] : kPattern;
}

__global__ void spread(Addresses *addresses, unsigned *leftInFreed) {
  static __device__ unsigned own[kSmall];
  auto *freed = static_cast<unsigned *>(malloc(4 * kBlock));
  auto *block = static_cast<unsigned *>(malloc(4 * kBlock));
  fill(state, kSmall);
  fill(own, kSmall);
  fill(block, kBlock);
  fill(freed, kBlock);
  free(freed);
  // The emulator gives the same block out again.
  const volatile auto *again = static_cast<unsigned *>(malloc(4 * kBlock));
  for (unsigned i = 0; i < kBlock; ++i)
    *leftInFreed += again[i] == kPattern;
  *addresses = {nullptr, state, own, block};
}

static unsigned count(const unsigned *device, unsigned size) {
  const auto *words =
      reinterpret_cast<const unsigned *>(reinterpret_cast<uint64_t>(device) & ~kDeviceBit);
  unsigned found = 0;
  for (unsigned i = 0; i < size; ++i)
    found += words[i] == kPattern;
  return found;
}

/// This is registered first, and so runs after the runtime has erased.
static void show() {
  std::printf("at exit: constant %u, device %u, static %u, block %u\n",
              count(kept.constant, kSmall), count(kept.device, kSmall), count(kept.local, kSmall),
              count(kept.block, kBlock));
}

int main() {
  std::atexit(show);
  std::vector<unsigned> words(kSmall, kPattern);
  gputaint_mark(words.data(), 4, "key");
  MUST(GPU(MemcpyToSymbol)(schedule, words.data(), sizeof schedule));
  MUST(GPU(MemcpyToSymbol)(requested, words.data(), sizeof requested));
  void *address = nullptr;
  MUST(GPU(GetSymbolAddress)(&address, requested));
  int status = gputaint_erase(address, sizeof requested);
  std::printf("erase on request: %d, left %u\n", status,
              count(static_cast<unsigned *>(address), kSmall));

  Buffers b({});
  spread<<<1, 1>>>(reinterpret_cast<Addresses *>(b.in), b.out);
  unsigned left = 0;
  MUST(GPU(Memcpy)(&kept, b.in, sizeof kept, GPU(MemcpyDeviceToHost)));
  MUST(GPU(Memcpy)(&left, b.out, sizeof left, GPU(MemcpyDeviceToHost)));
  std::printf("freed block: %u\n", left);
  MUST(GPU(GetSymbolAddress)(&address, schedule));
  kept.constant = static_cast<unsigned *>(address);
}
