// A kernel that should only authenticate a message also hides the key in the
// statistics that it writes to mapped host memory. No cudaMemcpy carries the
// key, but gputaint finds the store, and can block it.
//
//   gputaint-clang++ --emulate -O2 smuggled_key.cu -o smuggled_key
//   GPUTAINT_OPTIONS=on_leak=block ./smuggled_key

#include <gputaint.h>

#include <cstdio>

namespace {

constexpr unsigned Mask = 0x5a5a5a5a;

struct Statistics {
  unsigned Messages, Padding;
};

/// Computes a toy authentication tag. The tag depends on the key but may be
/// published, so the function is declared to declassify.
GPUTAINT_DECLASSIFY __device__ unsigned tagOf(unsigned Key, unsigned Message) {
  return ((Key ^ Message) * 2654435761U) >> 16;
}

__global__ void authenticate(GPUTAINT_SECRET unsigned Key, unsigned Message,
                             unsigned *Tag, Statistics *Shared) {
  *Tag = tagOf(Key, Message);
  *Shared = {Shared->Messages + 1, Key ^ Mask};
}

} // namespace

int main() {
  unsigned Key = 0x2b7e1516, Result = 0, *Tag = nullptr;
  Statistics *Shared = nullptr;
  cudaMalloc(&Tag, sizeof Result);
  cudaHostAlloc(&Shared, sizeof *Shared, cudaHostAllocMapped);
  *Shared = {};

  authenticate<<<1, 1>>>(Key, 42, Tag, Shared);
  cudaMemcpy(&Result, Tag, sizeof Result, cudaMemcpyDeviceToHost);
  std::printf("tag %04x, %u message; the key was %s\n", Result,
              Shared->Messages,
              (Shared->Padding ^ Mask) == Key ? "stolen" : "not stolen");
}
