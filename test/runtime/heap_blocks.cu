// A block of the device heap is on the taint map from `malloc` to `free`, even if it is older than
// the first secret.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 --gputaint-mode=track %s -o %t
// RUN: %exits 66 %t | FileCheck %s --implicit-check-not=FAIL --implicit-check-not=gputaint:
// RUN: %emulate -O2 %s -o %t
// RUN: env GPUTAINT_OPTIONS=verbosity=1 %exits 0 %t | FileCheck %s --check-prefix=ERASED
#include "check.h"

// The second block spans pages.
constexpr size_t kSizes[] = {20, (3 << 20) + 4};
__device__ unsigned *blocks[2];

__global__ void take(int which, size_t size) {
  blocks[which] = static_cast<unsigned *>(malloc(size));
}
__global__ void fill(const unsigned *in, int which, size_t size) {
  blocks[which][0] = blocks[which][size / 4 - 1] = in[0];
  blocks[which][1] = in[1];
}
__global__ void peek(unsigned *out, int which, size_t size) {
  out[0] = blocks[which][size / 4 - 1];
  out[1] = blocks[which][1];
}
__global__ void release(int which) { free(blocks[which]); }

int main() {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  for (int which : {0, 1})
    take<<<1, 1>>>(which, kSizes[which]);
  MUST(GPU(DeviceSynchronize)());
  Buffers b({word(0)});
  for (int which : {0, 1}) {
    fill<<<1, 1>>>(b.in, which, kSizes[which]);
    peek<<<1, 1>>>(b.out, which, kSizes[which]);
    b.check("block", {word(0)});
  }
  gputaint_declassify(b.in, kBytes);
  // CHECK: gputaint: residue: 8 secret bytes
  // CHECK: release
  // CHECK: may hold: "input"
  // CHECK: stored by fill()
  release<<<1, 1>>>(1);
  MUST(GPU(DeviceSynchronize)());
  // CHECK: gputaint: residue: 8 secret bytes
  // CHECK-NEXT: the device heap
  // CHECK: gputaint: summary: 2 findings
  // ERASED: summary: 0 findings, 0 untracked places, 7 launches, 8 bytes of global memory erased
  return finish();
}
