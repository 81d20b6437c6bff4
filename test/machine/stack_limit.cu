// Recursion has to fit in the program's stack limit, and a kernel's own frame does not.
//
// TARGETS: cuda
// REQUIRES: nvdisasm
// RUN: %cxx -O2 --offload-arch=sm_90 --gputaint-mode=off %s -o %t
// RUN: %exits 0 gputaint-machine %t 8 | FileCheck %s -DLIMIT=1024
// RUN: %exits 0 gputaint-machine %t 200 16380 | FileCheck %s -DLIMIT=16384
// CHECK: limit [[LIMIT]], frame 4096
// CHECK-NEXT: cudaSuccess
// RUN: %exits 1 gputaint-machine %t 200 | FileCheck %s --check-prefix=OVERFLOW
// RUN: %cxx -O0 --offload-arch=sm_90 --gputaint-mode=off %s -o %t
// RUN: %exits 1 gputaint-machine %t 200 | FileCheck %s --check-prefix=OVERFLOW
// OVERFLOW: kernel 'recursive({{.*}} overflowed its stack of 1024 bytes
#include "check.h"

__device__ __noinline__ unsigned walk(const unsigned *in, unsigned depth) {
  return depth == 0 ? 0 : (3 * walk(in, depth - 1)) ^ in[depth];
}

__global__ void recursive(unsigned *data, unsigned depth) { *data = walk(data, depth); }

__global__ void wide(unsigned *data) {
  volatile unsigned frame[1024];
  frame[*data] = 1;
  *data = frame[0];
}

int main(int count, char **arguments) {
  if (count > 2)
    MUST(cudaDeviceSetLimit(cudaLimitStackSize, std::strtoul(arguments[2], nullptr, 10)));
  size_t limit = 0;
  cudaFuncAttributes attributes{};
  MUST(cudaDeviceGetLimit(&limit, cudaLimitStackSize));
  MUST(cudaFuncGetAttributes(&attributes, wide));
  std::printf("limit %zu, frame %zu\n", limit, attributes.localSizeBytes);

  unsigned *data = nullptr;
  MUST(cudaMalloc(&data, kBytes));
  MUST(cudaMemset(data, 0, kBytes));
  wide<<<1, 1>>>(data);
  recursive<<<1, 1>>>(data, std::strtoul(arguments[1], nullptr, 10));
  cudaError_t error = cudaDeviceSynchronize();
  std::puts(cudaGetErrorName(error));
  return error != cudaSuccess;
}
