// The verifier rejects each way of spoiling an AMD kernel's wipe.
//
// TARGETS: hip
// DEFINE: %{mutate} = --gputaint-mode=erase -O2 --offload-device-only --no-gpu-bundle-output -c %s -o %t \
// DEFINE:   && %python %S/amd_mutate.py %t
// RUN: %cxx %{mutate}
// RUN: %build/test/gputaint_verify_fuzzer %t 5000
// RUN: %if gfx942 %{ gputaint-clang++ --offload-arch=gfx90a %{mutate} %}
#include "../portable.h"

extern "C" __global__ void __launch_bounds__(64) victim(float *data) {
  __shared__ float tile[64];
  volatile float array[9];
  array[int(data[0])] = data[threadIdx.x];
  tile[threadIdx.x] = array[int(data[1])];
  __syncthreads();
  if (threadIdx.x > 9)
    return;
  data[threadIdx.x] = tile[63 - threadIdx.x];
#ifdef __GFX9__
  using Sum = float __attribute__((ext_vector_type(4)));
  Sum sum;
  asm volatile("v_mfma_f32_4x4x1f32 %0, %1, %1, 0" : "=a"(sum) : "v"(data[2]));
#endif
}
