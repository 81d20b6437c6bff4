// The pass tracks a chain of matrix products as if it were one product. That must give the same
// taint as tracking the products one by one.
//
// TARGETS: cuda
// RUN: %emulate -O2 --gputaint-mode=off %s -o %t && %exits 1 %t | grep VALUE > %t.values
// RUN: %emulate -O2 %s -o %t && env GPUTAINT_OPTIONS=strict=1 %exits 0 %t > %t.out
// RUN: grep VALUE %t.out | diff - %t.values
#include "check.h"

#define SHARED(pointer) "r"(unsigned(__cvta_generic_to_shared(pointer)))

// The input holds kSteps matrices of 16 by 16 bytes for each factor, and then the first sums.
constexpr unsigned kSteps = 3, kFactorWords = 64 * kSteps;

enum Form : uint8_t {
  // Both factors come from `ldmatrix`.
  Loaded,
  // The right factor is loaded transposed, so the bytes of one row go to several columns.
  Turned,
  // Each step gets its right factor in another way.
  Mixed,
  // The shared memory is overwritten between the steps.
  Reused,
  // The sums are also stored after the first step.
  Tapped,
};

__device__ static void loadRows(unsigned (&r)[2], const unsigned *matrix, bool transposed) {
  // NOLINTBEGIN(bugprone-branch-clone): it does not read the assembly.
  if (transposed)
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
                 : "=r"(r[0]), "=r"(r[1])
                 : SHARED(matrix + 4 * (tid() % 16))
                 : "memory");
  else
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                 : "=r"(r[0]), "=r"(r[1])
                 : SHARED(matrix + 4 * (tid() % 16))
                 : "memory");
  // NOLINTEND(bugprone-branch-clone)
}

// A loop that is not unrolled has a single product, and so no chain.
template <Form How, unsigned Unrolled> KERNEL(multiply) {
  __shared__ __align__(16) unsigned tile[2 * kFactorWords];
  for (unsigned i = tid(); i < 2 * kFactorWords; i += 32)
    tile[i] = in[i];
  __syncwarp();
  unsigned sums[4];
  for (unsigned i = 0; i < 4; ++i)
    sums[i] = in[2 * kFactorWords + 32 * i + tid()];
#pragma unroll Unrolled
  for (unsigned step = 0; step < kSteps; ++step) {
    if (How == Reused) {
      __syncwarp();
      tile[tid()] = in[64 * step + tid()];
      tile[32 + tid()] = in[64 * step + 32 + tid()];
      __syncwarp();
    }
    unsigned left[2], right[2];
    loadRows(left, tile + (How == Reused ? 0 : 64 * step), false);
    loadRows(right, tile + kFactorWords + 64 * step, How == Turned || (How == Mixed && step == 2));
    if (How == Mixed && step == 1)
      right[1] = in[kFactorWords + 64 + tid()];
    asm("mma.sync.aligned.m16n8k16.row.col.s32.u8.u8.s32 {%0, %1, %2, %3}, {%4, %5}, {%6},"
        "{%0, %1, %2, %3};"
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
        : "r"(left[0]), "r"(left[1]), "r"(right[step % 2]));
    if (How == Tapped && step == 0)
      out[128 + tid()] = sums[2];
  }
  for (unsigned i = 0; i < 4; ++i)
    out[32 * i + tid()] = sums[i];
}

template <Form How> static void check(const char *name) {
  size_t tainted = 0;
  for (size_t secret = 5; secret < 4 * (2 * kFactorWords + 128); secret += 107) {
    Buffers single({bytes(secret, secret + 1)}), chained({bytes(secret, secret + 1)});
    multiply<How, 1><<<1, 32>>>(single.in, single.out);
    multiply<How, kSteps><<<1, 32>>>(chained.in, chained.out);
    std::vector<unsigned char> taint = taintOf(single.out);
    Ranges expected;
    for (size_t i = 0; i < taint.size(); ++i)
      if (taint[i])
        expected.push_back(bytes(i, i + 1));
    tainted += expected.size();
    chained.check(name, expected);
  }
  expect("some are tainted", tainted != 0);
}

int main() {
  check<Loaded>("loaded");
  check<Turned>("turned");
  check<Mixed>("mixed");
  check<Reused>("reused");
  check<Tapped>("tapped");
  return finish();
}
