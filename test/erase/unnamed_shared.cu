// A kernel also wipes shared memory that it does not declare itself: that of a callee in another
// file, and on NVIDIA that which inline PTX declares.
//
// DEFINE: %{build} = %emulate
// DEFINE: %{mode} = erase
// DEFINE: %{link} = %{build} -O2 --gputaint-mode=%{mode} -fgpu-rdc -DCALLEE -c %s -o %t.callee.o \
// DEFINE:   && %{build} -O2 --gputaint-mode=%{mode} -fgpu-rdc -c %s -o %t.o \
// DEFINE:   && %{build} --gputaint-mode=%{mode} -fgpu-rdc %t.callee.o %t.o -o %t
// RUN: %{link} && %run %t | FileCheck %s
// Tracking has no shadow for such a variable, and reports that.
// REDEFINE: %{mode} = both
// RUN: %{link} && %exits 66 %t | FileCheck %s
// REDEFINE: %{mode} = off
// RUN: %{link} && %run %t | FileCheck %s --check-prefix=LEFT
// REDEFINE: %{build} = %cxx
// REDEFINE: %{mode} = erase
// RUN: %{link} && gputaint verify --release %t
// RUN: %if nvdisasm && cuda %{ %run gputaint-machine %t | FileCheck %s %}
// RUN: %if nvdisasm && cuda %{ %cxx -O2 --gputaint-mode=erase -DIN_PTX %s -o %t && %run gputaint-machine %t | FileCheck %s %}
// RUN: %if nvdisasm && cuda %{ %cxx -O2 --gputaint-mode=off -DIN_PTX %s -o %t && %run gputaint-machine %t | FileCheck %s --check-prefix=LEFT %}
// CHECK: result right, left 0
// LEFT: result right, left {{[1-9][0-9]*}}
#include "check.h"

__device__ unsigned mix(unsigned value);

#if defined(CALLEE)
__device__ unsigned mix(unsigned value) {
  __shared__ unsigned scratch[65];
  scratch[threadIdx.x + 1] = value;
  __syncthreads();
  return scratch[64 - threadIdx.x];
}
#else
constexpr unsigned kPattern = 0xd7c5b3a1;

#ifdef IN_PTX
__device__ unsigned mix(unsigned value) {
  asm volatile("{ .shared .u32 cell; st.volatile.shared.u32 [cell], %0;"
               " ld.volatile.shared.u32 %0, [cell]; }"
               : "+r"(value));
  return value;
}
#endif

KERNEL(with_own_array) {
  __shared__ unsigned own[64];
  own[threadIdx.x] = mix(*in);
  __syncthreads();
  out[0] = own[63 - threadIdx.x];
}

KERNEL(with_none) { out[1] = mix(*in); }

__global__ void scan(unsigned *found) {
  extern __shared__ unsigned cells[];
  for (int i = 0; i < 1024; ++i)
    atomicAdd(found, static_cast<volatile unsigned *>(cells)[i] == kPattern);
}

int main() {
  Buffers b({});
  unsigned host[3] = {kPattern};
  MUST(GPU(Memcpy)(b.in, host, 4, GPU(MemcpyHostToDevice)));
  gputaint_mark(b.in, 4, "key");
  for (auto *kernel : {with_own_array, with_none}) {
    kernel<<<processorCount(), 64>>>(b.in, b.out);
    scan<<<processorCount(), 1, 4096>>>(b.out + 2);
  }
  gputaint_allow(host, sizeof host);
  MUST(GPU(Memcpy)(host, b.out, sizeof host, GPU(MemcpyDeviceToHost)));
  std::printf("result %s, left %u\n",
              host[0] == kPattern && host[1] == kPattern ? "right" : "wrong", host[2]);
}
#endif
