// The runtime follows the functions that HIP has and CUDA lacks.
//
// TARGETS: gfx942
// RUN: %emulate -O2 %s -o %t && %run %t
#include "check.h"

KERNEL(copy) { out[tid()] = in[tid()]; }

int main() {
  Buffers b({word(1)});
  static unsigned host[8];
  gputaint_allow(host, sizeof host);
  MUST(hipMemcpyDtoH(host, b.in, sizeof host));
  MUST(hipMemcpyHtoD(b.out + 1, host, sizeof host));
  MUST(hipMemcpyDtoDAsync(b.out + 20, b.out, 32, nullptr));
  MUST(hipMemcpyWithStream(b.out + 40, host, 8, hipMemcpyHostToDevice, nullptr));
  expect("copies", taintIs(b.out, {word(2), word(22), word(41)}));

  gputaint_mark(b.out, 64, "key");
  MUST(hipMemsetD8(b.out, 1, 3));
  MUST(hipMemsetD16(b.out + 2, 0x0102, 3));
  MUST(hipMemsetD32Async(b.out + 8, 0x01020304, 40, nullptr));
  expect("fills", taintIs(b.out, {bytes(3, 8), bytes(14, 32)}));
  MUST(hipMemcpyDtoH(host, b.out + 8, sizeof host));
  expect("filled_value", host[7] == 0x01020304);

  // hipFree takes pinned memory too, and it is erased then.
  unsigned *pinned = nullptr;
  MUST(hipHostMalloc(&pinned, 64));
  gputaint_mark(pinned, 64, "key");
  MUST(hipFree(pinned));
  size_t count = 0;
  expect("freed", gputaint_count(pinned, 64, &count) != GPUTAINT_OK || count == 0);

  // Up to ROCm 6, the runtime's own successful calls would overwrite it.
  copy<<<1, 2000>>>(b.in, b.out);
  gputaint_mark(b.in, 4, "key");
  expect("last_error", hipPeekAtLastError() == hipErrorInvalidConfiguration &&
                           hipGetLastError() == hipErrorInvalidConfiguration &&
                           hipGetLastError() == hipSuccess);
  return finish();
}
