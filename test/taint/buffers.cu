// Taint follows accesses through AMD's buffer descriptors, including those that are dropped for
// being out of range.
//
// TARGETS: hip
// RUN: %emulate -O0 %s -o %t && %exits 0 %t | FileCheck %s --implicit-check-not=gputaint:
// RUN: %emulate -O2 %s -o %t && %exits 0 %t | FileCheck %s --implicit-check-not=gputaint:
// RUN: %cxx -O2 %s -o %t -Rpass-missed=gputaint 2>&1 | count 0 && gputaint verify %t
// CHECK: DONE
#include "check.h"

#ifndef __GFX9__
constexpr int kFlags = 0x31004000;
#else
constexpr int kFlags = 0x00020000;
#endif

using Words = int __attribute__((ext_vector_type(4)));
__device__ int addTo(int value, Words buffer, int offset, int scalarOffset,
                     int policy) __asm("llvm.amdgcn.raw.buffer.atomic.add.i32");

#define BUFFER(pointer, size)                                                                      \
  __builtin_amdgcn_make_buffer_rsrc(const_cast<unsigned *>(pointer), 0, size, kFlags)

KERNEL(wide_copy) {
  auto data = __builtin_amdgcn_raw_buffer_load_b128(BUFFER(in, 256), 16 * tid(), 32, 0);
  __builtin_amdgcn_raw_buffer_store_b128(data, BUFFER(out, 256), 16 * tid(), 0, 0);
}

KERNEL(load_past_the_end) {
  auto data = __builtin_amdgcn_raw_buffer_load_b64(BUFFER(in, 12), 8 * tid(), 0, 0);
  out[2 * tid()] = data[0];
  out[(2 * tid()) + 1] = data[1];
}

// The store that is dropped must not clean what stays.
KERNEL(store_past_the_end) {
  out[tid()] = in[0];
  __threadfence();
  __builtin_amdgcn_raw_buffer_store_b32(7, BUFFER(out, 8), 4 * tid(), 0, 1);
}

KERNEL(one_byte) { __builtin_amdgcn_raw_buffer_store_b8(in[0], BUFFER(out, 64), 7, 0, 0); }

KERNEL(secret_offset) {
  out[tid()] = __builtin_amdgcn_raw_buffer_load_b32(BUFFER(in, 4096), 4 * in[tid()], 0, 0);
}

// The descriptor as a vector, as older code has it.
KERNEL(atomic_add) {
  auto address = reinterpret_cast<uint64_t>(out);
  out[8 + tid()] =
      addTo(in[tid()], Words{int(address), int(address >> 32), 8, kFlags}, 4 * tid(), 0, 0);
}

int main() {
  CASE(wide_copy, 1, 4, bytes(53, 58), bytes(21, 26));
  CASE(load_past_the_end, 1, 4, words(2, 6), word(2));
  CASE(store_past_the_end, 1, 4, word(0), words(2, 4));
  CASE(one_byte, 1, 1, word(0), bytes(7, 8));
  CASE(secret_offset, 1, 4, word(1), word(1));
  CASE(atomic_add, 1, 1, word(1));
  CASE(atomic_add, 1, 4, word(1), word(1), word(9));
  return finish();
}
