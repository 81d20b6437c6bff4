// Tracked recursion gets a larger stack, and the program still sees its own limit.
//
// TARGETS: cuda
// RUN: %emulate -O2 %s -ldl -o %t && %exits 0 %t
#include "check.h"

#include <dlfcn.h>

__device__ __noinline__ unsigned walk(const unsigned *in, unsigned depth) {
  return depth == 0 ? 0 : (3 * walk(in, depth - 1)) ^ in[depth - 1];
}
KERNEL(recurse) { out[0] = walk(in, in[2]); }

static size_t ownLimit() {
  size_t limit = 0;
  MUST(cudaDeviceGetLimit(&limit, cudaLimitStackSize));
  return limit;
}

/// Asks the emulator, past the runtime.
static size_t realLimit() {
  void *emulator = dlopen("libgputaint_emulator.so", RTLD_LAZY | RTLD_NOLOAD);
  auto get = reinterpret_cast<decltype(&cudaDeviceGetLimit)>(dlsym(emulator, "cudaDeviceGetLimit"));
  size_t limit = 0;
  MUST(get(&limit, cudaLimitStackSize));
  return limit;
}

int main() {
  size_t initial = ownLimit();
  for (int round = 0; round < 2; ++round) {
    {
      Buffers b({word(0)});
      recurse<<<1, 1>>>(b.in, b.out);
      b.check("recursion", {word(0)});
      expect("raised", ownLimit() == initial && realLimit() >= 2 * initial);
      MUST(cudaDeviceSetLimit(cudaLimitStackSize, 3 * initial));
      expect("set", ownLimit() == 3 * initial && realLimit() >= 6 * initial);
      MUST(cudaDeviceSetLimit(cudaLimitStackSize, initial));
    }
    MUST(cudaDeviceReset());
    expect("reset", ownLimit() == realLimit());
  }
  return finish();
}
