// Arithmetic and atomic operations on bfloat16 round to nearest even, whatever libgcc the host has.
//
// TARGETS: cuda
// RUN: %emulate -O2 --gputaint-mode=off %s -o %t && %run %t
// RUN: env GPUTAINT_EMULATOR=optimize=1 %run %t
// RUN: %emulate -O0 %s -o %t && %run %t
#include "values.h"

#include <cuda_bf16.h>

__device__ __nv_bfloat162 cell;

__device__ __nv_bfloat16 fromBits(unsigned short bits) {
  return __ushort_as_bfloat16(opaque(bits));
}

__global__ void atomics() {
  // Above 256, bfloat16 has only even numbers, so adding 1 is a tie.
  const __nv_bfloat16 one = fromBits(0x3f80), least = fromBits(1);
  cell = __nv_bfloat162(fromBits(0x4380), fromBits(0x4381));
  atomicAdd(&cell, __nv_bfloat162(one, one));
  SAME(__bfloat16_as_ushort(cell.x), 0x4380);
  SAME(__bfloat16_as_ushort(cell.y), 0x4382);
  cell.x = least;
  SAME(__bfloat16_as_ushort(atomicAdd(&cell.x, least)), 1);
  SAME(__bfloat16_as_ushort(cell.x), 2);
}

__global__ void conversions() {
  // Rounding to float first would make a tie of this, and give 1.
  const auto rounded = static_cast<__bf16>(opaque(1 + 0x1p-8 + 0x1p-40));
  SAME(__builtin_bit_cast(unsigned short, rounded), 0x3f81);
}

int main() {
  runTable("atomics", atomics);
  runTable("conversions", conversions);
  return finish();
}
