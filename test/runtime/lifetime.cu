// Secrets are erased at exit and at a device reset. If that fails, the failure is reported.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 %s -o %t
// RUN: env GPUTAINT_OPTIONS=verbosity=1 %exits 0 %t exit | FileCheck %s --check-prefix=ERASED
// RUN: env GPUTAINT_OPTIONS=verbosity=1 %exits 0 %t reset | FileCheck %s --check-prefix=ERASED
// ERASED: summary: 0 findings, 0 untracked places, 1 launch, 12 bytes of global memory erased
// RUN: %exits 66 %t fault | FileCheck %s --check-prefix=FAULT
// FAULT: gputaint: erase-failed: the device has failed
// FAULT-NEXT: may hold: "input"
// FAULT: mark: the device failed
#include "check.h"

#include <cstring>

__device__ unsigned kept;
KERNEL(keep) { out[0] = kept = in[0]; }

int main(int /*argc*/, char **argv) {
  static auto *b = new Buffers({word(0)});
  bool fault = std::strcmp(argv[1], "fault") == 0;
  // Still queued when main returns.
  keep<<<1, 1>>>(b->in, fault ? nullptr : b->out);
  if (fault)
    std::printf("mark: %s\n", gputaint_error_string(gputaint_mark(b->in, 1, "key")));
  if (std::strcmp(argv[1], "reset") == 0)
    MUST(GPU(DeviceReset)());
}
