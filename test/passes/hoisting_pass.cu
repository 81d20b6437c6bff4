// The back end's machine-cse costs tracked code many registers, so it is skipped there. The dump
// below appears only if that pass has run and has changed something.
//
// TARGETS: cuda
// DEFINE: %{compile} = %cxx -O2 --cuda-device-only -S %s -o %t \
// DEFINE:   -mllvm -print-changed=quiet -mllvm -filter-passes=machine-cse
// RUN: %{compile} 2> %t.log && not grep machine-cse %t.log
//
// The same tracked code is changed if LLVM's own gate takes the place of ours.
// RUN: %{compile} -mllvm -opt-bisect-limit=-1 2>&1 | FileCheck %s
//
// What ships is compiled like the original.
// RUN: %{compile} --gputaint-mode=erase 2>&1 | FileCheck %s
//
// CHECK: IR Dump After {{.*}} (machine-cse) on rotate

extern "C" __global__ void rotate(unsigned *data, unsigned count) {
  __shared__ unsigned tile[64];
  tile[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  if (threadIdx.x < count)
    data[threadIdx.x] = tile[(threadIdx.x + 1) % 64];
}
