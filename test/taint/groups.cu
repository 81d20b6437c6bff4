// Loads that share a shadow access keep their own taint.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 %s -o %t && %run %t
// RUN: %cxx -O2 %s --offload-device-only -S -emit-llvm -o - -Xclang -mllvm -Xclang -gputaint-link=false \
// RUN:   | FileCheck %s
#include "check.h"

// CHECK-LABEL: define {{.*}}neighbours
// CHECK: call {{.*}} @__gputaint_load(
// CHECK-NOT: @__gputaint_load
KERNEL(neighbours) {
  const unsigned *own = in + 3 + size_t{8} * tid();
  unsigned a = own[0], b = own[2], c = own[7];
  out[3 * tid()] = a + 1, out[3 * tid() + 1] = b + 1, out[3 * tid() + 2] = c + 1;
}

// CHECK-LABEL: define {{.*}}column_sum
// CHECK: call {{.*}} @__gputaint_load_series(
// CHECK-NOT: @__gputaint_load
KERNEL(column_sum) {
  const unsigned *own = in + tid();
  out[tid()] = own[0] + own[16] + own[32] + own[48];
}

// CHECK-LABEL: define {{.*}}column_apart
KERNEL(column_apart) {
  const unsigned *own = in + tid();
  unsigned a = own[0], b = own[16], c = own[32];
  out[tid()] = a * b, out[16 + tid()] = b * c;
}

KERNEL(store_between) {
  auto *own = const_cast<unsigned *>(in);
  unsigned a = own[0];
  own[1 + tid()] = a;
  out[0] = own[1];
}

int main() {
  CASE(neighbours, 1, 4, words(10, 13), word(2), word(3));
  CASE(neighbours, 1, 4, words(6, 10));
  CASE(column_sum, 1, 16, bytes(4 * 50, 4 * 50 + 1), word(2));
  CASE(column_sum, 1, 16, words(64, 80));
  CASE(column_apart, 1, 16, word(33), word(17));
  CASE(store_between, 1, 1, word(0), word(0));
  return finish();
}
