// A __shared__ cuda::barrier compiles, and its destructor still works when it is called.
//
// TARGETS: cuda
// RUN: %cxx -O2 --gputaint-mode=off --cuda-device-only -S %s -o - | FileCheck %s
#include "portable.h"

#include <cuda/barrier>

using Barrier = cuda::barrier<cuda::thread_scope_block>;

// CHECK-LABEL: .entry kept
// CHECK-NOT: mbarrier.inval
extern "C" __global__ void kept() {
  SHARED_OBJECT Barrier arrived;
  init(&arrived, 1);
}

// CHECK-LABEL: .entry destroyed
// CHECK: mbarrier.inval
extern "C" __global__ void destroyed() {
  SHARED_OBJECT Barrier arrived;
  init(&arrived, 1);
  arrived.~Barrier();
}
