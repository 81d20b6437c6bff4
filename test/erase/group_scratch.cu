// Tiles of cooperative groups that are wider than a warp keep partial results in shared memory that
// CUDA reserves. That memory is tracked and wiped like any other.
//
// TARGETS: cuda
// RUN: %emulate -O2 --gputaint-mode=off %s -o %t && %run %t | FileCheck %s --check-prefix=LEFT
// RUN: %emulate -O2 --gputaint-mode=erase %s -o %t && %run %t | FileCheck %s
// RUN: %emulate -O2 %s -o %t && %exits 0 %t | FileCheck %s --check-prefixes=CHECK,TAINT --implicit-check-not=gputaint:
// RUN: %cxx -O2 --gputaint-mode=erase --offload-arch=sm_80,sm_90 %s -o %t && gputaint verify --release %t
// RUN: %if nvdisasm %{ %run gputaint-machine %t | FileCheck %s %}
// TAINT: PASS taint
// CHECK: sum right, left 0
// LEFT: sum right, left {{[1-9]}}
//
// The verifier sees the use of the area in code that the pass never saw.
// RUN: %cxx -O2 --gputaint-mode=off --offload-arch=sm_80,sm_89,sm_90,sm_100,sm_120 -c %s -o %t.o
// RUN: %exits 1 gputaint verify %t.o | grep -A5 ' sum(' | grep 'cooperative groups use is not wiped' | count 5
#include "check.h"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;
constexpr unsigned kPattern = 0xd7c5b3a1;

KERNEL(sum) {
  auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  out[threadIdx.x / 64] = cg::reduce(tile, in[threadIdx.x], cg::plus<unsigned>());
}

__global__ void scan(unsigned *found) {
  unsigned offset = 0;
  asm("mov.u32 %0, %%reserved_smem_offset_1;" : "=r"(offset));
  const auto *area = static_cast<volatile unsigned *>(__cvta_shared_to_generic(offset));
  for (int i = 0; i < 72; ++i)
    *found += area[i] == kPattern;
}

int main() {
  Buffers b({});
  unsigned host[128] = {kPattern};
  MUST(cudaMemcpy(b.in, host, sizeof host, cudaMemcpyHostToDevice));
  bool tracked = gputaint_mark(b.in, 4, "key") == GPUTAINT_OK;
  sum<<<1, 128>>>(b.in, b.out);
  if (tracked)
    expect("taint", taintIs(b.out, {word(0)}));
  scan<<<processorCount(), 1>>>(b.out + 2);
  gputaint_allow(host, sizeof host);
  MUST(cudaMemcpy(host, b.out, 12, cudaMemcpyDeviceToHost));
  std::printf("sum %s, left %u\n", host[0] == kPattern && host[1] == 0 ? "right" : "wrong",
              host[2]);
}
