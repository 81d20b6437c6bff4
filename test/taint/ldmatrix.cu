// Each form of `ldmatrix` hands a secret byte to the one lane that gets its value.
//
// TARGETS: cuda
// RUN: %emulate -O2 %s -o %t && env GPUTAINT_OPTIONS=strict=1 %exits 0 %t
// RUN: %cxx -O2 --gputaint-native=off --offload-device-only -S %s -o - | FileCheck %s
#include "check.h"

#define LOAD(form, registers)                                                                      \
  asm volatile("ldmatrix.sync.aligned.m8n8." form ".shared.b16 " registers ", [%4];"               \
               : "+r"(r[0]), "+r"(r[1]), "+r"(r[2]), "+r"(r[3])                                    \
               : "r"(row))

// The instruction itself stays.
// CHECK: ldmatrix.sync.aligned.m8n8.x1.shared
template <unsigned Matrices, bool Transposed> KERNEL(load) {
  __shared__ __align__(16) unsigned tile[128];
  for (unsigned i = tid(); i < 128; i += 32)
    tile[i] = in[i];
  __syncwarp();
  // The rows come in reverse, and a lane without one gives a wild address.
  unsigned row =
      tid() < 8 * Matrices ? __cvta_generic_to_shared(tile + 4 * (31 - tid())) : 0x7fff0000;
  unsigned r[4] = {};
  // NOLINTBEGIN(bugprone-branch-clone): it does not read the assembly.
  if constexpr (Matrices == 1)
    LOAD("x1", "{%0}");
  else if constexpr (Matrices == 2)
    LOAD("x2.trans", "{%0, %1}");
  else if constexpr (Transposed)
    LOAD("x4.trans", "{%0, %1, %2, %3}");
  else
    LOAD("x4", "{%0, %1, %2, %3}");
  // NOLINTEND(bugprone-branch-clone)
  for (unsigned i = 0; i < 4; ++i)
    out[32 * i + tid()] = r[i];
}

template <unsigned Matrices, bool Transposed> static void check() {
  for (size_t secret = 3; secret < 512; secret += 29) {
    size_t matrix = (31 - secret / 16) / 8, row = (31 - secret / 16) % 8, column = secret % 16 / 2;
    size_t element = Transposed ? 8 * column + row : 8 * row + column;
    size_t byte = 128 * matrix + 2 * element + secret % 2;
    Buffers b({bytes(secret, secret + 1)});
    load<Matrices, Transposed><<<1, 32>>>(b.in, b.out);
    b.check("ldmatrix", matrix < Matrices ? Ranges{bytes(byte, byte + 1)} : Ranges{});
  }
}

int main() {
  check<1, false>();
  check<2, true>();
  check<4, false>();
  check<4, true>();
  return finish();
}
