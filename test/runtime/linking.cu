// However the runtime is linked, or is not, a run never looks clean by mistake.
//
// DEFINE: %{bare} = %clang -O2 -I%S/.. --offload-arch=sm_90 $(gputaint flags --compile --emulate) %s -L%build/lib -Wl,-rpath,%build/lib
// RUN: %{bare} -lgputaint_emulator -o %t
// RUN: %exits 0 %t | FileCheck %s --check-prefixes=ABSENT,CHECK
// ABSENT: gputaint: warning: this program was built for tracking, but libgputaint_cuda.so is not loaded
// RUN: %exits 66 env LD_PRELOAD=%build/lib/libgputaint_cuda.so %t | FileCheck %s --check-prefixes=TRACKED,CHECK
// TRACKED: leak-to-host: 4 secret bytes
// CHECK: result 38
//
// A static libcudart's hidden symbols bypass the runtime.
// RUN: %clang -O2 -I%S/.. --offload-arch=sm_90 $(gputaint flags --compile) %s -o %t \
// RUN:   -L%cuda/lib -L%cuda/lib64 -lcudart_static -ldl -lrt -lpthread \
// RUN:   -L%build/lib -Wl,-rpath,%build/lib,--no-as-needed -lgputaint_cuda
// RUN: env CUDA_VISIBLE_DEVICES= %exits 1 %t | FileCheck %s --check-prefix=STATIC
// STATIC: untracked: the program's calls bypass this runtime
//
// The driver replaces it by the shared one.
// RUN: %cxx -O2 %s -lcudart_static -o %t
// RUN: env CUDA_VISIBLE_DEVICES= %exits 1 %t | FileCheck %s --check-prefix=NO-DRIVER --implicit-check-not=untracked
// NO-DRIVER: gputaint: error: there is no usable NVIDIA driver or GPU
#include "check.h"

KERNEL(reverse) {
  extern __shared__ unsigned tile[];
  tile[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = tile[7 - threadIdx.x];
}

int main() {
  Buffers b({word(5)});
  reverse<<<1, 8, 32>>>(b.in, b.out);
  unsigned result = 0;
  MUST(cudaMemcpy(&result, b.out + 2, 4, cudaMemcpyDeviceToHost));
  std::printf("result %u\n", result);
}
