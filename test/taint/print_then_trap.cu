// A path that prints and then traps is under the condition that chose it.
//
// RUN: %emulate -O0 %s -o %t && %exits 66 %run %t | FileCheck %s
// RUN: %emulate -O2 %s -o %t && %exits 66 %run %t | FileCheck %s
#include "check.h"

KERNEL(guess) {
  if (*in & 1) {
    // CHECK: leak-to-printf
    // CHECK: print_then_trap.cu:[[@LINE+1]]
    printf("the key is odd\n");
    __builtin_trap();
  }
  *out = 1;
}

int main() {
  // The trap fails the device, so the buffers cannot be freed.
  auto *buffers = new Buffers({word(0)});
  guess<<<1, 1>>>(buffers->in, buffers->out);
  return GPU(DeviceSynchronize)() == GPU(Success);
}
