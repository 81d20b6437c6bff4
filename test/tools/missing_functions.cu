// Device functions that nvcc has, and that clang declares and never defines.
//
// TARGETS: cuda
// RUN: %emulate -O0 -g %s -o %t && env GPUTAINT_OPTIONS=strict=1 %exits 0 %t
// RUN: %cxx -O2 --offload-device-only -c %s -o %t.cubin
// RUN: %cxx -O0 --gputaint-mode=off --offload-device-only -c %s -o %t.cubin
#include "check.h"

struct Abstract {
  __device__ __noinline__ Abstract() {} // NOLINT(modernize-use-equals-default): keeps the table.
  __device__ virtual unsigned apply(unsigned x) const = 0;
};
struct Doubler : Abstract {
  __device__ unsigned apply(unsigned x) const override { return 2 * x; }
};

KERNEL(pure_virtual) {
  const Doubler doubler;
  const Abstract *volatile any = &doubler;
  out[tid()] = any->apply(in[tid()]);
}

KERNEL(not_a_number) { out[0] = isnan(nan("")) && isnan(nanf("")) ? in[0] : 0; }

int main() {
  CASE(pure_virtual, 1, 4, word(2), word(2));
  CASE(not_a_number, 1, 1, word(0), word(0));
  return finish();
}
