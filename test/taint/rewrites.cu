// The optimiser's rewrites add no taint that the kernel would not have as it is written. The same
// expectations hold at every -O level.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 %s -o %t && %run %t
// RUN: %if cuda || slow %{ %emulate -O0 %s -o %t && %run %t %}
// RUN: %if slow %{ %emulate -O1 %s -o %t && %run %t && %emulate -O3 %s -o %t && %run %t %}
#include "check.h"

// Code that is copied into the arms of a branch.

KERNEL(counter_computed_in_both_arms) {
  const bool secret = in[0] & 1;
  unsigned sum = 0;
  for (unsigned i = 0; i < in[1]; ++i) {
    if (secret)
      sum += in[2 + i] / (i + 1);
    else
      sum ^= in[3 + i];
    out[1 + i] = in[2 + i];
  }
  out[0] = sum;
}

// With one thread to a block, AMD's compiler also unswitches loops.
__global__ __launch_bounds__(1) void invariant_condition(const unsigned *in, unsigned *out) {
  const bool secret = in[0] & 1;
  for (unsigned i = 0, count = in[1]; i < count; ++i) {
    if (secret)
      out[0] = i;
    out[1 + i] = i;
  }
}

KERNEL(load_repeated_in_one_arm) {
  if (in[0] & 1)
    out[0] = 1000 / in[2];
  out[1] = in[2];
  const unsigned before = in[3];
  if (in[0] & 2)
    out[2] = before;
  out[3] = in[3];
}

KERNEL(stored_value_reloaded_in_one_arm) {
  const unsigned place = in[1];
  const bool secret = in[0] & 1;
  out[1] = place;
  if (secret)
    out[place] = 1;
  out[2] = out[1];
}

KERNEL(store_between_two_tests) {
  const bool secret = in[0] & 1;
  if (secret)
    out[0] = 1;
  out[1] = 2;
  if (secret)
    out[2] = 3;
}

KERNEL(public_test_repeated) {
  const bool secret = in[0] & 1, wanted = in[1] == 10;
  if (secret) {
    out[0] = 1;
    if (wanted)
      out[1] = 1;
  }
  if (wanted)
    out[2] = 3;
}

// These phis do choose, although their operands look alike.
KERNEL(different_operands) {
  unsigned result = 0;
  if (in[0] & 1) {
    result = in[1] / in[2];
    out[1] = 1;
  } else {
    result = in[2] / in[1];
  }
  out[0] = result;
}

KERNEL(load_before_and_after_store) {
  unsigned result = 0;
  unsigned *cell = out + in[1];
  if (in[0] & 1) {
    result = out[10];
    *cell = 5;
  } else {
    *cell = 5;
    result = out[10];
  }
  out[0] = result;
}

// Comparisons that are merged. Thread 0 fails the public test, and thread 1 passes it.

#define BOTH_TESTS(name, test)                                                                     \
  KERNEL(name) {                                                                                   \
    const int secret = int(in[0]), open = int(out[512] + 1 - tid());                               \
    out[tid()] = test;                                                                             \
  }
BOTH_TESTS(both_below, (open < 1 && secret < 5))
BOTH_TESTS(both_zero, (open == 0 && secret == 0))
BOTH_TESTS(either_not_zero, (open != 0 || secret != 0))
BOTH_TESTS(both_negative, (open - 1 < 0 && secret < 0))
BOTH_TESTS(either_negative, (-open < 0 || secret < 0))
BOTH_TESTS(both_small, (unsigned(open * 16) < 16 && unsigned(secret) < 16))
BOTH_TESTS(both_equal, (open == int(out[513]) && secret == int(out[514])))

struct Header {
  unsigned key : 16, length : 12, flag : 4;
};
KERNEL(two_fields_tested) {
  const Header header = reinterpret_cast<const Header *>(in)[0];
  out[0] = header.flag == 1 && header.key == 3;
}

// Shifts and masks that are folded away.

KERNEL(upper_half_tested) {
  const uint64_t both = *reinterpret_cast<const uint64_t *>(in);
  out[0] = (both >> 32) != 0;
  out[1] = (both >> 32) < 77;
  out[2] = (int64_t(both) >> 32) > -5;
  out[3] = (both >> 24) != 0;
}
KERNEL(shift_into_arithmetic) {
  out[0] = (in[0] >> 24) * 2;
  out[1] = (in[0] >> 24) / 5;
  out[2] = ((in[0] >> 24) + in[1]) >> 1;
  out[3] = unsigned(int(in[0]) >> 24) / 4;
  out[4] = (in[0] >> 16) * 3;
}
KERNEL(mask_into_arithmetic) {
  out[0] = (in[0] << 8) * 3;
  out[1] = (in[0] << 8) * in[1];
  out[2] = ((in[0] & 0xff) + (in[1] & 0xff)) & 0xff;
  out[3] = (in[0] << 8) << 1;
}
KERNEL(zeros_shifted_in) {
  out[0] = (in[0] * 2) << 8;
  out[1] = (in[0] >> 3) >> 8;
  out[2] = (in[0] * 3) << 16;
}

KERNEL(field_beside_key) {
  const Header *header = reinterpret_cast<const Header *>(in);
  out[0] = header->flag;
  out[1] = header->length;
  out[2] = header->key;
}

struct Packed {
  int low : 4, key : 8, gap : 4, high : 13;
};
KERNEL(signed_field_beside_key) { out[0] = reinterpret_cast<const Packed *>(in)->high; }
KERNEL(key_stored_beside_field) {
  Packed *packed = reinterpret_cast<Packed *>(out);
  packed->key = int(in[0]);
  out[1] = packed->high;
}

#ifndef __HIP__
struct Table {
  unsigned values[8];
};
__device__ __noinline__ unsigned pick(const Table &table, unsigned index) {
  return table.values[index];
}
__global__ void grid_constant(const __grid_constant__ Table table, unsigned *out) {
  out[tid()] = pick(table, tid());
}
#endif

int main() {
  CASE(counter_computed_in_both_arms, 1, 1, word(0), word(0));
  CASE(invariant_condition, 1, 1, word(0), word(0));
  CASE(load_repeated_in_one_arm, 1, 1, word(0), word(0), word(2));
  CASE(stored_value_reloaded_in_one_arm, 1, 1, word(0), word(10));
  CASE(store_between_two_tests, 1, 1, word(0), word(0), word(2));
  CASE(public_test_repeated, 1, 1, word(0), words(0, 2));
  CASE(different_operands, 1, 1, word(0), words(0, 2));
  CASE(load_before_and_after_store, 1, 1, word(0), word(0), word(10));

  CASE(both_below, 1, 2, word(0), word(1));
  CASE(both_zero, 1, 2, word(0), word(1));
  CASE(either_not_zero, 1, 2, word(0), word(1));
  CASE(both_negative, 1, 2, word(0), word(1));
  CASE(either_negative, 1, 2, word(0), word(1));
  CASE(both_small, 1, 2, word(0), word(1));
  CASE(both_equal, 1, 2, word(0), word(1));
  CASE(two_fields_tested, 1, 1, bytes(0, 2));

  CASE(upper_half_tested, 1, 1, word(0), word(3));
  CASE(shift_into_arithmetic, 1, 1, bytes(0, 3), word(4));
  CASE(mask_into_arithmetic, 1, 1, bytes(3, 4));
  CASE(zeros_shifted_in, 1, 1, word(0), bytes(1, 7), bytes(10, 12));
  CASE(field_beside_key, 1, 1, bytes(0, 2), bytes(8, 10));
  CASE(signed_field_beside_key, 1, 1, bytes(0, 2));
  CASE(key_stored_beside_field, 1, 1, word(0), bytes(0, 2));
#ifndef __HIP__
  const Buffers b({word(0)});
  grid_constant<<<1, 8>>>(Table{}, b.out);
  b.check("grid_constant", {});
#endif
  return finish();
}
