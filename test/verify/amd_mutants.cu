// The verifier rejects each way of spoiling an AMD kernel's wipe, on every chip.
//
// TARGETS: gfx942
// RUN: for chip in $(%python %S/architectures.py amd | tr , ' '); do \
// RUN:   gputaint-clang++ --offload-arch=$chip --gputaint-mode=erase -O2 --offload-device-only \
// RUN:     --no-gpu-bundle-output -c %s -o %t && %python %S/amd_mutate.py %t \
// RUN:   && %build/test/gputaint_verify_fuzzer %t 2000 || exit 1; done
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
