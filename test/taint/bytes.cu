// A value that is only moved keeps exactly its taint, byte for byte.
//
// RUN: %emulate -O0 %s -o %t && %run %t
// RUN: %emulate -O2 %s -o %t && %run %t
#include "check.h"

#ifdef __HIP__
#include <hip/hip_fp16.h>
#else
#include <cuda_fp16.h>
#endif

KERNEL(byte_swap) { out[0] = __builtin_bswap32(in[0]); }
KERNEL(whole_byte_shift) { out[0] = in[0] << 16; }
KERNEL(other_shift) { out[0] = in[0] << 3; }
KERNEL(rotation) { out[0] = __builtin_rotateleft32(in[0], 8); }
KERNEL(truncation) { out[0] = static_cast<unsigned char>(in[0] >> 8); }
KERNEL(sign_extension) { out[0] = static_cast<short>(in[0]) * 1; }
KERNEL(bitwise) { out[0] = in[0] ^ in[1]; }
KERNEL(truth_value) { out[0] = in[0] == in[1]; }
KERNEL(permutation) { out[0] = __byte_perm(in[0], in[1], 0x1540); }

KERNEL(packed_halves) {
  const auto *pairs = reinterpret_cast<const __half2 *>(in);
  *reinterpret_cast<__half2 *>(out) = __hfma2(pairs[0], pairs[1], pairs[2]);
}

KERNEL(packing_floats) {
  *reinterpret_cast<__half2 *>(out) = __floats2half2_rn(float(in[0]), float(in[1]));
}

using Vector = unsigned __attribute__((ext_vector_type(4)));
KERNEL(lane_by_index) { out[tid()] = (*reinterpret_cast<const Vector *>(in))[tid() % 4]; }

struct __attribute__((packed)) Unaligned {
  char padding[30];
  unsigned long long value;
};
KERNEL(across_shadow_words) {
  reinterpret_cast<Unaligned *>(out)->value = reinterpret_cast<const Unaligned *>(in)->value;
}

KERNEL(long_overlapping_move) {
  memcpy(out, in, 400);
  __builtin_memmove(reinterpret_cast<char *>(out) + 3, out, in[40]);
}

KERNEL(fill_with_secret) { memset(out, static_cast<int>(in[0]), 100); }

KERNEL(carry_in_atomic_cell) {
  out[0] = in[0];
  atomicAdd(out, 0xffffU);
}

int main() {
  CASE(byte_swap, 1, 1, bytes(0, 1), bytes(3, 4));
  CASE(whole_byte_shift, 1, 1, bytes(1, 3), bytes(3, 4));
  CASE(other_shift, 1, 1, bytes(1, 2), word(0));
  CASE(rotation, 1, 1, bytes(3, 4), bytes(0, 1));
  CASE(truncation, 1, 1, word(0), bytes(0, 1));
  CASE(sign_extension, 1, 1, bytes(0, 2), word(0));
  CASE(bitwise, 1, 1, bytes(6, 7), bytes(2, 3));
  CASE(truth_value, 1, 1, bytes(6, 7), word(0));
#ifdef __OPTIMIZE__ // At -O0 the selector is an argument, not a constant.
  CASE(permutation, 1, 1, bytes(4, 5), bytes(1, 2));
#endif
  CASE(packed_halves, 1, 1, bytes(6, 7), bytes(2, 4));
  CASE(packing_floats, 1, 1, word(0), bytes(0, 2));
  CASE(lane_by_index, 1, 8, word(2), word(2), word(6));
  CASE(across_shadow_words, 1, 1, bytes(31, 34), bytes(31, 34));
  CASE(long_overlapping_move, 1, 1, bytes(62, 66), bytes(65, 69));
  CASE(fill_with_secret, 1, 1, word(0), bytes(0, 100));
  CASE(carry_in_atomic_cell, 1, 1, bytes(0, 1), word(0));
  return finish();
}
