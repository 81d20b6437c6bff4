// A clean zero that is known only at run time makes an `and` or an integer product clean, and clean
// ones do the same for an `or`. A zero that is itself secret cleans nothing.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 %s -o %t && %run %t
// RUN: %if cuda || slow %{ %emulate -O0 %s -o %t && %run %t %}
#include "check.h"

// These are 0 and 10. The compiler cannot know, and `out` starts as zeros.
#define ZERO (out[512 + tid()])
#define TEN (in[1])

KERNEL(tail_of_packed_halves) {
  const int valid = min(max((2 * int(TEN)) - 1 - (2 * int(tid())), 0), 2);
  out[tid()] = in[tid()] & unsigned((1ULL << (16 * valid)) - 1);
}
KERNEL(mask_of_one_byte) { out[0] = in[0] & (ZERO + 0x1000); }
KERNEL(ones_in_or) { out[0] = in[0] | (ZERO - 0x100); }
KERNEL(secret_zero_mask) { out[0] = in[2] & (in[0] - 3); }
KERNEL(both_secret_zeros) { out[0] = (in[0] - 3) * (in[1] - 10); }

// The sum mixes all bytes, so one byte of the mask that is not zero is enough.
KERNEL(mask_then_sum) { out[tid()] = ((in[0] * 3) & (ZERO + (tid() << 24))) + TEN; }

KERNEL(product) { out[tid()] = in[0] * (ZERO + (tid() << 16)); }
KERNEL(wide_product) {
  reinterpret_cast<uint64_t *>(out)[tid()] = uint64_t(in[0]) * (ZERO + tid());
}
KERNEL(high_product) { out[tid()] = __umulhi(in[0], ZERO + (tid() << 31)); }
KERNEL(short_product) { out[tid()] = __umul24(in[0], ZERO + tid()); }
KERNEL(addend_stays) { out[0] = (in[2] * ZERO) + in[0]; }
KERNEL(truth_values) { out[tid()] = unsigned(tid() > ZERO) & unsigned(in[0] > 2) ? TEN : 1; }

using Vector = unsigned __attribute__((ext_vector_type(4)));
KERNEL(vector_lanes) {
  const Vector weights = {ZERO, TEN, ZERO, TEN};
  *reinterpret_cast<Vector *>(out) = *reinterpret_cast<const Vector *>(in + 4) * weights;
}

// Thread N gives weight to byte N alone.
__device__ unsigned dotOfBytes(unsigned a, unsigned b, unsigned sum) {
  return BY_VENDOR(__dp4a(a, b, sum), __builtin_amdgcn_udot4(a, b, sum, false));
}
KERNEL(dot_product) { out[tid()] = dotOfBytes(in[0], (ZERO + 1) << (8 * tid()), TEN); }
KERNEL(dot_product_addend) { out[0] = dotOfBytes(in[2], ZERO, in[0]); }
// The secret byte keeps its place when it comes round a loop.
KERNEL(dot_product_in_loop) {
  unsigned word = in[0], sum = 0;
#pragma nounroll
  for (unsigned i = 0; i < TEN; ++i) {
    sum = dotOfBytes(word, (ZERO + 1) << (8 * tid()), sum);
    word = in[2 + i];
  }
  out[tid()] = sum;
}

#ifndef __HIP__
KERNEL(dot_of_halves) { out[tid()] = __dp2a_hi(in[0], (ZERO + 1) << (8 * tid()), 0U); }
KERNEL(inline_ptx) {
  unsigned word = in[0];
  asm("mad.lo.u32 %0, %0, %1, 7;" : "+r"(word) : "r"(ZERO + tid()));
  out[tid()] = word;
}
KERNEL(several_statements) {
  asm("{.reg .b32 mask; not.b32 mask, %2; and.b32 %0, %1, mask;}"
      : "=r"(out[0])
      : "r"(in[0]), "r"(ZERO - 0x100));
}
#endif

// Without --gputaint-zero=finite, the sign of this product shows the secret's.
KERNEL(floating_point) { out[0] = __float_as_uint(float(in[0]) * __uint_as_float(ZERO)); }

int main() {
  CASE(tail_of_packed_halves, 1, 32, bytes(37, 128), bytes(37, 38));
  CASE(mask_of_one_byte, 1, 1, word(0), bytes(1, 2));
  CASE(ones_in_or, 1, 1, word(0), bytes(0, 1));
  CASE(secret_zero_mask, 1, 1, word(0), bytes(0, 1));
  CASE(both_secret_zeros, 1, 1, words(0, 2), word(0));
  CASE(mask_then_sum, 1, 2, word(0), word(1));
  CASE(product, 1, 2, word(0), word(1));
  CASE(wide_product, 1, 2, word(0), words(2, 4));
  CASE(high_product, 1, 2, word(0), word(1));
  CASE(short_product, 1, 2, word(0), word(1));
  CASE(addend_stays, 1, 1, word(0), word(0));
  CASE(truth_values, 1, 2, word(0), word(1));
  CASE(vector_lanes, 1, 1, words(4, 7), word(1));
  CASE(dot_product, 1, 4, bytes(1, 3), words(1, 3));
  CASE(dot_product_addend, 1, 1, word(0), word(0));
  CASE(dot_product_in_loop, 1, 4, bytes(2, 3), word(2));
#ifndef __HIP__
  CASE(dot_of_halves, 1, 4, bytes(2, 4), word(3));
  CASE(inline_ptx, 1, 2, word(0), word(1));
  CASE(several_statements, 1, 1, word(0), bytes(0, 1));
#endif
  CASE(floating_point, 1, 1, word(0), word(0));
  return finish();
}
