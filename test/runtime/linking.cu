// However the runtime is linked, or is not, a run never looks clean by mistake.
//
// TARGETS: cuda gfx942
// DEFINE: %{bare} = %clang -O2 -I%S/.. --offload-arch=%architecture -x%vendor $(gputaint flags --compile --emulate -x%vendor) %s -L%build/lib -Wl,-rpath,%build/lib
// RUN: %{bare} -l%emulator %if hip %{ -no-hip-rt %} -o %t
// RUN: %exits 0 %t | FileCheck %s --check-prefixes=ABSENT,CHECK
// ABSENT: gputaint: warning: this program was built for tracking, but libgputaint_{{cuda|hip}}.so is not loaded
// RUN: %exits 66 env LD_PRELOAD=%build/lib/libgputaint_%vendor.so %t | FileCheck %s --check-prefixes=TRACKED,CHECK
// TRACKED: leak-to-host: 4 secret bytes
// CHECK: result 38
//
// With the vendor's real library and no GPU, it says that nothing was checked.
// RUN: %cxx -O2 %s -o %t
// RUN: env CUDA_VISIBLE_DEVICES= HIP_VISIBLE_DEVICES=-1 %exits 1 %t \
// RUN:   | FileCheck %s --check-prefix=NO-DRIVER --implicit-check-not=untracked
// NO-DRIVER: gputaint: error: there is no usable {{NVIDIA|AMD}} driver or GPU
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
  MUST(GPU(Memcpy)(&result, b.out + 2, 4, GPU(MemcpyDeviceToHost)));
  std::printf("result %u\n", result);
}
